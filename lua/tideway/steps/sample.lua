-- sample: a random part of the rows.
local C = require "tideway.c"
local errors = require "tideway.errors"
local options = require "tideway.options"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

local OPTIONS = { rows = "count", percent = "number", seed = "count" }

---Passes exactly `rows` rows, or about `percent` in a hundred, in input order. The others are in `.rest`.
---@param given { rows?: integer, percent?: number, seed?: integer }
---@return tideway.Stream
function Stream:sample(given)
  given = options.check("sample", OPTIONS, given)
  if (given.rows == nil) == (given.percent == nil) then errors.raise "sample takes either rows or percent" end
  local percent = given.percent or 0
  if percent < 0 or percent > 100 then errors.raise("sample: percent must be from 0 to 100, not %s", percent) end
  local inputs = { self, given.rows and self } -- an exact number takes a first pass to count
  local fields = { seed = (given.seed or 0) % 2 ^ 63, rows = math.min(given.rows or 0, 2 ^ 62), share = percent / 100 }
  return plan.add {
    kind = "sample",
    inputs = inputs,
    schema = self.schema,
    sides = { { name = "rest", schema = self.schema, optional = true } },
    feeds = function(input) return input == #inputs end,
    build = function(step, builder)
      local sampling = builder:struct("tw_sampling", fields)
      return C.tw_sample_init(step, sampling, builder.error)
    end,
  }
end

return Stream
