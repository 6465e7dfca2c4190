-- count: puts the number of rows in a variable.
local C = require "tideway.c"
local plan = require "tideway.plan"
local variables = require "tideway.variables"

---@class tideway.Stream
local Stream = {}

---Passes all rows on, and sets `tw.vars[name]` to their number when the run has succeeded.
---@param name string
---@return tideway.Stream
function Stream:count(name)
  return plan.add {
    kind = "count",
    inputs = { self },
    schema = self.schema,
    watches = true,
    variable = variables.settable("count", name),
    build = function(step, builder)
      step.wants_it_all = true
      return C.tw_pass_init(step, builder.error)
    end,
  }
end

return Stream
