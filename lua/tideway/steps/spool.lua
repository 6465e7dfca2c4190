-- The spool, which only the planner adds.
local C = require "tideway.c"
local plan = require "tideway.plan"

local spool = {}

---@param input tideway.Stream
---@param reader tideway.Node the step that the rows wait for
---@return tideway.Node
function spool.node(input, reader)
  local node = plan.add {
    kind = "spool",
    inputs = { input },
    schema = input.schema,
    internal = true,
    produces = true,
    feeds = function() return false end,
    build = function(step, builder) return C.tw_spool_init(step, builder.error) end,
  }.node
  node.where = reader.where
  return node
end

return spool
