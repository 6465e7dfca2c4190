-- tw.rejects: every row that would otherwise fail the run.
local C = require "tideway.c"
local options = require "tideway.options"
local plan = require "tideway.plan"
local types = require "tideway.types"

---@class tideway
local tw = {}

---The rows that reach a side output which nothing reads, from all steps of the run. Past `limit` of them the run fails,
---but the destinations of this stream are still published.
---@param given? { limit?: integer }
---@return tideway.Stream
function tw.rejects(given)
  local limit = options.check("rejects", { limit = "count" }, given).limit or math.huge
  local schema = {}
  for i, name in ipairs { "Step", "Source", "Line", "Column", "Value", "Reason", "Row" } do
    schema[i] = { name = name, type = name == "Line" and types.BIGINT or types.STRING }
  end
  return plan.add {
    kind = "rejects",
    schema = schema,
    produces = true,
    build = function(step, builder)
      step.run.rejects, step.run.reject_limit = step, math.min(limit, 2 ^ 62)
      return C.tw_spool_init(step, builder.error)
    end,
  }
end

return tw
