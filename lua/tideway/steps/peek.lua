-- peek: shows the first rows on standard error.
local C = require "tideway.c"
local Glimpse = require "tideway.glimpse"
local options = require "tideway.options"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

local USUAL_COUNT = 10

---Prints the first `count` rows, or ten, as a table, and passes all rows on.
---@param count? integer
---@return tideway.Stream
function Stream:peek(count)
  count = options.value("peek: the number of rows", "count", count == nil and USUAL_COUNT or count)
  local schema = self.schema
  local glimpse ---@type any
  local node = { kind = "peek", inputs = { self }, schema = schema, reads = schema, watches = true }
  local function show()
    local title, seen = (node.name or "peek") .. (node.where and " at " .. node.where or ""), glimpse.kept
    io.stderr:write(("%s: %d %s\n%s\n\n"):format(title, seen, seen == 1 and "row" or "rows", glimpse:draw()))
    glimpse = nil
  end
  function node.build(step, builder)
    glimpse = Glimpse.new(schema, count, builder)
    builder:defer(function(ok)
      if glimpse and (ok or glimpse.kept > 0) then show() end
    end)
    return C.tw_idle_init(step, true, builder.error)
  end
  function node.take_turn(call)
    call.outputs[C.TW_MAIN] = call.input
    if not glimpse then return end
    glimpse:take(call)
    if glimpse.kept == count then show() end
  end
  return plan.add(node)
end

return Stream
