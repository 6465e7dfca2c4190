-- number: numbers the rows.
local C = require "tideway.c"
local errors = require "tideway.errors"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"
local types = require "tideway.types"

---@class tideway.Stream
local Stream = {}

---Adds a bigint column that counts the rows, from `start` or 1.
---@param name string
---@param given? { start?: integer }
---@return tideway.Stream
function Stream:number(name, given)
  local list
  list, given = options.with_phrases("number", { start = "number" }, name, given)
  local start, schema = given.start or 1, names.copy(self.schema)
  name = phrases.name(list[1])
  if list[2] or name == "" then errors.raise "number takes the name of one column" end
  if start % 1 ~= 0 or math.abs(start) > 2 ^ 53 then
    errors.raise("number: start must be a whole number of at most 15 digits, not %s", start)
  end
  names.append_distinct(schema, { name = name, type = types.BIGINT }, "number")
  return plan.add {
    kind = "number",
    inputs = { self },
    schema = schema,
    build = function(step, builder) return C.tw_number_init(step, start, builder.error) end,
  }
end

return Stream
