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
    build = function(step)
      C.tw_rejects_init(step, math.min(limit, 2 ^ 62))
      return true
    end,
  }
end

return tw
