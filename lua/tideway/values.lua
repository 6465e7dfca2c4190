-- Values as they cross between vectors and Lua.
local C = require "tideway.c"
local errors = require "tideway.errors"
local ffi = require "ffi"
local types = require "tideway.types"

local values = {}

local PRINTS_IN_FULL = 1e14 -- Lua shows 14 digits

---@param work any a tw_work
---@param type tideway.Type
---@param vector any a tw_vector
---@param rows any a tw_rows
---@return any vector of strings
local function written_forms(work, type, vector, rows)
  local options = ffi.new("tw_conversion_options", { from = type, to = types.STRING })
  local texts = ffi.new "tw_vector"
  local conversion = C.tw_conversion_new(work.arena, options, ffi.new "tw_error")
  if conversion == nil or not C.tw_convert(conversion, work, vector, rows, texts) then errors.raise "out of memory" end
  return texts
end

---The selected rows by their place in the selection, with nil for NULL. Whatever no plain Lua value can hold exactly
---is given in its written form.
---@param work any a tw_work
---@param type tideway.Type
---@param vector any a tw_vector
---@param rows any a tw_rows
---@return any[]
function values.to_lua(work, type, vector, rows)
  local kind, list = type.kind, {}
  local texts = (kind == C.TW_STRING or kind == C.TW_BYTES) and vector or nil
  local whole, has_nulls = kind == C.TW_INT or kind == C.TW_BIGINT, vector.nulls ~= nil
  for place = 1, rows.count do
    local row = rows.index[place - 1]
    if has_nulls and vector.nulls[row] ~= 0 then
      list[place] = nil
    elseif kind == C.TW_BOOL then
      list[place] = vector.integers[row] ~= 0
    elseif kind == C.TW_DOUBLE then
      list[place] = vector.doubles[row]
    elseif whole and vector.integers[row] > -PRINTS_IN_FULL and vector.integers[row] < PRINTS_IN_FULL then
      list[place] = tonumber(vector.integers[row])
    else
      texts = texts or written_forms(work, type, vector, rows)
      list[place] = ffi.string(texts.texts[row].bytes, texts.texts[row].size)
    end
  end
  return list
end

---@param number number
---@return string
local function digits_of(number)
  if number == 0 then return "0" end
  if number % 1 == 0 and math.abs(number) <= 2 ^ 63 then return ("%.0f"):format(number) end
  local digits = ffi.new("char[?]", C.TW_DOUBLE_ROOM)
  return ffi.string(digits, C.tw_double_to_digits(digits, number) - digits)
end

---The text that a Lua value stands for, or nil for nil.
---@param value any
---@return string?
function values.to_text(value)
  local kind = type(value)
  if kind == "string" or kind == "nil" then return value end
  if kind == "number" then return digits_of(value) end
  if kind == "boolean" then return value and "True" or "False" end
  if kind == "cdata" then return (tostring(value):gsub("^(%-?%d+)U?LL$", "%1")) end
  local metatable = getmetatable(value)
  if type(metatable) ~= "table" or not metatable.__tostring then
    errors.raise("a %s cannot be the value of a column; give text, a number, a boolean or nil", kind)
  end
  return tostring(value)
end

---The type of column that would hold a Lua value.
---@param value any
---@return tideway.Type
function values.type_of(value)
  if type(value) == "boolean" then return types.BOOL end
  if type(value) == "cdata" then return types.BIGINT end
  if type(value) ~= "number" then return types.STRING end
  if value % 1 ~= 0 or math.abs(value) > 2 ^ 53 then return types.DOUBLE end
  return value >= -2 ^ 31 and value < 2 ^ 31 and types.INT or types.BIGINT
end

return values
