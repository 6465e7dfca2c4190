-- The keys on which two streams are matched.
local C = require "tideway.c"
local errors = require "tideway.errors"
local names = require "tideway.names"
local phrases = require "tideway.phrases"
local types = require "tideway.types"

local keys = {}

---@class tideway.KeyPart
---@field place integer
---@field column tideway.Column
---@field as? tideway.Type
---@field descending? boolean
---@field ignore_case? boolean
---@field trim? boolean
---@field locale? any a tw_locale, for the order of text

-- The type in which the values of both columns can be compared.
local function shared_type(step, left, right)
  local a, b = left.type, right.type
  if types.is_number(a) and types.is_number(b) then
    if a.kind == C.TW_DOUBLE or b.kind == C.TW_DOUBLE then return types.DOUBLE end
    return {
      kind = C.TW_DECIMAL,
      precision = C.TW_MOST_DIGITS,
      scale = math.max(a.scale or 0, b.scale or 0),
      length = 0,
    }
  end
  if a.kind ~= b.kind then
    local format = "%s: the keys %s (%s) and %s (%s) are of different types. Declare or convert one of them to match."
    errors.raise(format, step, left.name, types.name(a), right.name, types.name(b))
  end
  return a
end

---Both sides of the key that phrases such as "Day = Date" describe.
---@param step string
---@param left tideway.Schema
---@param right tideway.Schema
---@param right_name string for messages
---@param given { on: string[], ignore_case: boolean?, trim: boolean? }
---@return tideway.KeyPart[] left
---@return tideway.KeyPart[] right
function keys.pair(step, left, right, right_name, given)
  if not given.on[1] then errors.raise("%s: on must name at least one column", step) end
  local left_key, right_key = {}, {}
  for i, phrase in ipairs(given.on) do
    local left_name, other_name = phrases.pair(phrase)
    local a, b = names.find(left, left_name, step), names.find(right, other_name, step, right_name)
    local as = shared_type(step, left[a], right[b])
    left_key[i] = { place = a, column = left[a], as = as, ignore_case = given.ignore_case, trim = given.trim }
    right_key[i] = { place = b, column = right[b], as = as, ignore_case = given.ignore_case, trim = given.trim }
  end
  return left_key, right_key
end

---Appends the key's columns to a list.
---@param key tideway.KeyPart[]
---@param columns? tideway.Column[]
---@return tideway.Column[]
function keys.columns(key, columns)
  columns = columns or {}
  for _, part in ipairs(key) do
    columns[#columns + 1] = part.column
  end
  return columns
end

---@param key tideway.KeyPart[]
---@return string
function keys.names(key) return table.concat(names.of(keys.columns(key)), ", ") end

---The fields of a tw_key.
---@param builder tideway.Builder
---@param key tideway.KeyPart[]
---@return table
function keys.build(builder, key)
  local parts = builder:array(
    "tw_key_part",
    key,
    function(part)
      return {
        column = part.place - 1,
        type = part.column.type,
        as = part.as or part.column.type,
        descending = part.descending or false,
        ignore_case = part.ignore_case or false,
        trim = part.trim or false,
        locale = part.locale,
      }
    end
  )
  return { parts = parts, count = #key }
end

return keys
