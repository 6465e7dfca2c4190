-- split: sends each row to the first branch whose condition is true.
local C = require "tideway.c"
local compile = require("tideway.condition").compile
local errors = require "tideway.errors"
local options = require "tideway.options"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

local OPTIONS = { on_error = options.ON_ERROR, on_null = { "next", "error" }, locale = "string" }
local FIRST_BRANCH = 3 -- after the main output, which stays empty, and the errors

-- Discarded side outputs do not keep a source going, but a split that has no others is there to check or count rows.
local function leads_nowhere(step, outputs)
  for i = FIRST_BRANCH, #outputs do
    if step.outputs[i - 1].fate == C.TW_READ and not outputs[i].discarded then return false end
  end
  return true
end

---Returns a stream for each condition, and one for the rest. A row that reaches one that nothing reads fails the run.
---@param conditions tideway.Phrases
---@param given? { on_error?: "reject"|"null", on_null?: "next"|"error", locale?: string }
---@return tideway.Stream ...
function Stream:split(conditions, given)
  conditions, given = options.with_phrases("split", OPTIONS, conditions, given)
  local sides, branches, reads = { plan.errors_of(self.schema) }, {}, {}
  for i, condition in ipairs(conditions) do
    local compiled = compile("split", condition, self.schema, given.locale, reads)
    sides[i + 1] = { name = "branch " .. i, schema = self.schema, branch = "branch " .. i }
    branches[i] =
      { compiled = compiled, reason = ("meets %s, whose branch nothing reads"):format(errors.quote(condition)) }
    branches[i].null_reason = given.on_null == "error"
      and ("makes the condition %s NULL"):format(errors.quote(condition))
  end
  sides[#sides + 1] = { name = "rest", schema = self.schema, branch = "last branch, the rest," }
  branches[#branches + 1] = { reason = "meets none of the conditions, and nothing reads the rest" }
  local node = { kind = "split", inputs = { self }, schema = self.schema, sides = sides, reads = reads }
  node.on_error = given.on_error
  function node.build(step, builder)
    step.wants_it_all = leads_nowhere(step, node.outputs)
    local list = builder:array("tw_branch", branches, function(branch)
      local condition = branch.compiled and branch.compiled.build(builder)
      local null_reason = branch.null_reason and builder:string(branch.null_reason) or nil
      return { condition = condition, reason = builder:string(branch.reason), null_reason = null_reason }
    end)
    return C.tw_split_init(step, list, builder.error)
  end
  return unpack(plan.add(node).node.outputs, FIRST_BRANCH)
end

return Stream
