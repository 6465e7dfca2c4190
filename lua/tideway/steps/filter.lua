-- filter: keeps the rows for which a condition is true.
local C = require "tideway.c"
local compile = require("tideway.condition").compile
local errors = require "tideway.errors"
local options = require "tideway.options"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

local OPTIONS = { on_error = options.ON_ERROR, locale = "string" }

---Drops, and counts, the rows for which the condition is false or NULL.
---@param condition string
---@param given? { on_error?: "reject"|"null", locale?: string }
---@return tideway.Stream
function Stream:filter(condition, given)
  local conditions
  conditions, given = options.with_phrases("filter", OPTIONS, condition, given)
  if conditions[2] then errors.raise "filter takes one condition; join several with && or ||" end
  local reads = {}
  local compiled = compile("filter", conditions[1], self.schema, given.locale, reads)
  return plan.add {
    kind = "filter",
    inputs = { self },
    schema = self.schema,
    sides = { plan.errors_of(self.schema) },
    reads = reads,
    on_error = given.on_error,
    build = function(step, builder) return C.tw_filter_init(step, compiled.build(builder), builder.error) end,
  }
end

return Stream
