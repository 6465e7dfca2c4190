-- Values as they cross between vectors and Lua.
local C = require "tideway.c"
local errors = require "tideway.errors"
local ffi = require "ffi"
local types = require "tideway.types"

local values = {}

local PRINTS_IN_FULL = 1e14 -- Lua shows 14 digits

---@alias tideway.Reader fun(vector: any, row: integer): any
---@alias tideway.Writer fun(vector: any, row: integer, value: any): boolean

local function read_text(vector, row) return ffi.string(vector.texts[row].bytes, vector.texts[row].size) end
local function read_int(vector, row) return tonumber(vector.integers[row]) end

local read_large ---@type tideway.Reader?

---@type table<integer, tideway.Reader>
local READERS = {
  [C.TW_STRING] = read_text,
  [C.TW_BYTES] = read_text,
  [C.TW_INT] = read_int,
  [C.TW_BOOL] = function(vector, row) return vector.integers[row] ~= 0 end,
  [C.TW_DOUBLE] = function(vector, row) return vector.doubles[row] end,
  [C.TW_BIGINT] = function(vector, row)
    local number = tonumber(vector.integers[row]) --[[@as number]]
    if math.abs(number) < PRINTS_IN_FULL then return number end
    read_large = read_large or require("tideway.value.decimal").reader(types.BIGINT)
    return read_large(vector, row)
  end,
  [C.TW_GUID] = function(vector, row) return require("tideway.value.single").print(types.GUID, vector.guids + row) end,
}

local function module_of(type)
  return require(type.kind == C.TW_DECIMAL and "tideway.value.decimal" or "tideway.value.moment")
end

---A function that gives the Lua value of a slot that is not NULL.
---@param type tideway.Type
---@return tideway.Reader
function values.reader(type) return READERS[type.kind] or module_of(type).reader(type) end

local function whole_writer(column, limit)
  local write_exact
  return function(vector, row, value)
    if type(value) == "number" then
      if value ~= math.floor(value) or value < -limit or value >= limit then return false end
      vector.integers[row] = value
      return true
    end
    if type(value) ~= "cdata" then return false end
    write_exact = write_exact or require("tideway.value.decimal").writer(column)
    return write_exact(vector, row, value)
  end
end

local function write_nothing() return false end

---@type table<integer, tideway.Writer>
local WRITERS = {
  [C.TW_STRING] = write_nothing,
  [C.TW_BYTES] = write_nothing,
  [C.TW_GUID] = write_nothing,
  [C.TW_INT] = whole_writer(types.INT, 2 ^ 31),
  [C.TW_BIGINT] = whole_writer(types.BIGINT, 2 ^ 53),
  [C.TW_BOOL] = function(vector, row, value)
    if type(value) ~= "boolean" then return false end
    vector.integers[row] = value and 1 or 0
    return true
  end,
  [C.TW_DOUBLE] = function(vector, row, value)
    if type(value) == "cdata" and require("tideway.value.decimal").is(value) then value = value:tonumber() end
    if type(value) ~= "number" or value - value ~= 0 then return false end -- a column's doubles are finite
    vector.doubles[row] = value
    return true
  end,
}

---A function that stores a value, which is neither nil nor text, and leaves `nulls` alone. If it returns false, then
---parsing the value's text gives the result or the reason.
---@param type tideway.Type
---@return tideway.Writer
function values.writer(type) return WRITERS[type.kind] or module_of(type).writer(type) end

---The selected rows by their place in the selection, with nil for NULL.
---@param _ any a tw_work
---@param type tideway.Type
---@param vector any a tw_vector
---@param rows any a tw_rows
---@return any[]
function values.to_lua(_, type, vector, rows)
  local read, list, has_nulls = values.reader(type), {}, vector.nulls ~= nil
  for place = 1, rows.count do
    local row = rows.index[place - 1]
    if not has_nulls or vector.nulls[row] == 0 then list[place] = read(vector, row) end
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

---Like `to_text`, but a number has the locale's decimal mark, so that the same locale reads it back.
---@param value any
---@param locale? any a tw_locale
---@return string?
function values.to_local_text(value, locale)
  local text = values.to_text(value)
  if not text or locale == nil or not types.is_number(values.type_of(value)) then return text end
  local point = text:find(".", 1, true)
  if not point then return text end
  return text:sub(1, point - 1) .. string.char(C.tw_locale_decimal_mark(locale)) .. text:sub(point + 1)
end

---The type of column that would hold a Lua value.
---@param value any
---@return tideway.Type
function values.type_of(value)
  if type(value) == "boolean" then return types.BOOL end
  if type(value) == "cdata" then
    local exact = require("tideway.value.decimal").type_of(value)
    return exact or require("tideway.value.moment").type_of(value) or types.BIGINT
  end
  if type(value) ~= "number" then return types.STRING end
  if value % 1 ~= 0 or math.abs(value) > 2 ^ 53 then return types.DOUBLE end
  return value >= -2 ^ 31 and value < 2 ^ 31 and types.INT or types.BIGINT
end

return values
