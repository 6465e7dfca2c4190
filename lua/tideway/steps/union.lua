-- union and merge: stack the rows of several streams.
local C = require "tideway.c"
local align = require "tideway.align"
local errors = require "tideway.errors"
local plan = require "tideway.plan"
local stream = require "tideway.stream"

---@class tideway.Stream
local Stream = {}

---All rows of this stream, then all of each of the others. Columns go by name, and are NULL where a stream lacks them.
---@param ... tideway.Stream
---@return tideway.Stream
function Stream:union(...)
  local inputs = { self, ... }
  for i = 2, math.max(2, select("#", ...) + 1) do
    stream.check("union: input " .. i, inputs[i])
  end
  local schema, aligned = align.streams("union", inputs)
  return plan.add {
    kind = "union",
    inputs = aligned,
    schema = schema,
    build = function(step, builder) return C.tw_pass_init(step, builder.error) end,
  }
end

---Interleaves streams that are sorted by the keys, and checks that they are: `a:merge(b, c, keys, options)`.
---@param ... tideway.Stream|tideway.Phrases|tideway.SortOptions
---@return tideway.Stream
function Stream:merge(...)
  local arguments, inputs = { ... }, { self, stream.check("merge: input 2", (...)) }
  while stream.is(arguments[#inputs]) do
    inputs[#inputs + 1] = arguments[#inputs] --[[@as tideway.Stream]]
  end
  if arguments[#inputs] == nil then errors.raise 'merge takes the keys after the streams, as in a:merge(b, "Date")' end
  local schema, aligned = align.streams("merge", inputs)
  return require("tideway.steps.sort").node {
    kind = "merge",
    inputs = aligned,
    schema = schema,
    keys = arguments[#inputs],
    options = arguments[#inputs + 1],
    checks_order = true,
  }
end

return Stream
