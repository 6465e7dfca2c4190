-- discard: a destination that only counts.
local C = require "tideway.c"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

---Drops the rows on purpose. A side output stays discarded in later runs.
---@return tideway.Destination
function Stream:discard()
  self.discarded = true
  return plan.add_destination {
    kind = "discard",
    inputs = { self },
    build = function(step, builder)
      step.has_enough = self.side ~= false -- dropping a step's bad rows must not keep a source going past a limit
      return C.tw_idle_init(step, false, builder.error)
    end,
  }
end

return Stream
