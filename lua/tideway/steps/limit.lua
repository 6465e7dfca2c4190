-- limit: the first rows.
local C = require "tideway.c"
local options = require "tideway.options"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

---Passes the first `count` rows, and stops the source early unless something else reads on. The others are in `.rest`.
---@param count integer
---@return tideway.Stream
function Stream:limit(count)
  options.value("limit: the number of rows", "count", count)
  return plan.add {
    kind = "limit",
    inputs = { self },
    schema = self.schema,
    sides = { { name = "rest", schema = self.schema, optional = true } },
    build = function(step, builder) return C.tw_limit_init(step, math.min(count, 2 ^ 62), builder.error) end,
  }
end

return Stream
