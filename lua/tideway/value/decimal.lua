-- tw.decimal: exact numbers of up to 38 digits.
--
-- A decimal is a whole number of units and a scale. Fewer than 2^52 units are held in a double, where arithmetic is
-- exact, needs no boxes and cannot wrap around. More are held in two 64-bit halves, and the double is NaN. So each
-- operator calculates in doubles, makes one test that both NaN and a result too large fail, and only then asks C.
local C = require "tideway.c"
local bit = require "bit"
local errors = require "tideway.errors"
local ffi = require "ffi"
local single = require "tideway.value.single"

local abs, floor, max, istype, arshift = math.abs, math.floor, math.max, ffi.istype, bit.arshift

local decimal = {}

---@class tideway.Decimal
---@field scale integer
---@field package _units number
---@field package _low any
---@field package _high any
---@operator add(any): tideway.Decimal
---@operator sub(any): tideway.Decimal
---@operator mul(any): tideway.Decimal
---@operator div(any): tideway.Decimal
---@operator mod(any): tideway.Decimal
---@operator pow(any): tideway.Decimal
---@operator unm: tideway.Decimal
local methods = {}
local operators = {}
local Decimal ---@type any

local SMALL, WIDE, MOST_DIGITS = 2 ^ 52, 0 / 0, 38
local EXACT_TENS = 22 -- the greatest power of ten that a double holds

local TENS, TYPES, interned = ffi.new("double[?]", MOST_DIGITS + 1), {}, {} ---@type any, table, table
for scale = 0, MOST_DIGITS do
  TENS[scale], interned[scale] = tonumber("1e" .. scale), single.weak()
  TYPES[scale] = { kind = C.TW_DECIMAL, precision = MOST_DIGITS, scale = scale, length = 0 }
end

local left, right = ffi.new "tw_exact", ffi.new "tw_exact" ---@type any, any

local function load(exact, value)
  exact.scale = value.scale
  if abs(value._units) < SMALL then
    exact.low = value._units
    exact.high = arshift(exact.low, 63)
  else
    exact.low, exact.high = value._low, value._high
  end
  return exact
end

local function from_halves(low, high, scale)
  local units = tonumber(low) --[[@as number]]
  if abs(units) < SMALL and high == arshift(low, 63) then return Decimal(units, scale) end
  return Decimal(WIDE, scale, low, high)
end

-- A script gets one decimal for given units and scale, for as long as it holds that. Keys end in a half, because LuaJIT
-- does not compile the search for a whole number in a table that is part array.
local function intern_small(known, units, scale)
  local value = known[units + 0.5]
  if value then return value end
  value = Decimal(units, scale)
  known[units + 0.5] = value
  return value
end

-- Wide decimals are found by 52 of their bits. One whose place is taken is found by all of them, which takes a string.
local by_bits, displaced = single.weak(), nil

local function intern(low, high, scale)
  local units = tonumber(low) --[[@as number]]
  if abs(units) < SMALL and high == arshift(low, 63) then return intern_small(interned[scale], units, scale) end
  local key = tonumber(bit.band(low + high * 1000003 + scale * 1e13, SMALL - 1)) + 0.5
  local holder = by_bits[key]
  if holder and holder._low == low and holder._high == high and holder.scale == scale then return holder end
  local value = Decimal(WIDE, scale, low, high)
  if holder or displaced then
    left.low, left.high, left.scale = low, high, scale
    local name = ffi.string(left, 20)
    displaced = displaced or single.weak()
    local known = displaced[name]
    if known then return known end
    if holder then displaced[name] = value end
  end
  if not holder then by_bits[key] = value end
  return value
end

local parsed = single.weak()

local function from_text(text)
  local value = parsed[text]
  if value then return value end
  local scale = max(#(text:match "%.(%d*)" or "") - (tonumber(text:match "[eE]([-+]?%d+)") or 0), 0)
  local vector, reason = single.parse(TYPES[math.min(scale, MOST_DIGITS)], text)
  if not vector then return nil, reason end
  value = from_halves(vector.integers[0], vector.integers[1], math.min(scale, MOST_DIGITS))
  parsed[text] = value
  return value
end

local function has_scale(number, ten) return floor(number * ten + 0.5) / ten == number end

-- With a constant, as in `price * 1.19`, the compiler does all this once.
local function from_number(number)
  if number == floor(number) and abs(number) < SMALL then return Decimal(number, 0) end
  if abs(number) < 1e11 and has_scale(number, 1e4) then
    local scale = has_scale(number, 10) and 1 or has_scale(number, 100) and 2 or has_scale(number, 1000) and 3 or 4
    return Decimal(floor(number * TENS[scale] + 0.5), scale)
  end
  return from_text((abs(number) >= SMALL and abs(number) <= 2 ^ 53 and "%.0f" or "%.15g"):format(number))
end

local Signed, Unsigned = ffi.typeof "int64_t", ffi.typeof "uint64_t" ---@type any, any

---@return tideway.Decimal?
---@return string? reason
local function from_any(value)
  if type(value) == "number" then return from_number(value) end
  if istype(Decimal, value) then return value end
  if type(value) == "string" then return from_text(value) end
  if istype(Signed, value) then return from_halves(value, arshift(value, 63), 0) end
  if istype(Unsigned, value) then return from_halves(Signed(value), Signed(0), 0) end
  return nil, "not a number"
end

---@return tideway.Decimal
local function operand(value)
  if istype(Decimal, value) then return value end
  local result, reason = from_any(value)
  return result or errors.raise("a decimal cannot be made of %s, which is %s", single.show(value), reason)
end

local function in_c(operation, a, sign, b)
  if not operation(load(left, a), load(right, b)) then
    errors.raise("%s %s %s needs more than the 38 digits of a decimal", tostring(a), sign, tostring(b))
  end
  return from_halves(left.low, left.high, left.scale)
end

-- The units of both at the finer scale. One that has grown past 2^53 is inexact, and too large to be cancelled.
local function aligned(a, b)
  local p, q = a.scale, b.scale
  if p == q then return a._units, b._units, p end
  if p < q then return a._units * TENS[q - p], b._units, q end
  return a._units, b._units * TENS[p - q], p
end

function operators.__add(a, b)
  a, b = operand(a), operand(b)
  local x, y, scale = aligned(a, b)
  if abs(x + y) < SMALL then return Decimal(x + y, scale) end
  return in_c(C.tw_exact_add, a, "+", b)
end

function operators.__sub(a, b)
  a, b = operand(a), operand(b)
  local x, y, scale = aligned(a, b)
  if abs(x - y) < SMALL then return Decimal(x - y, scale) end
  return in_c(C.tw_exact_subtract, a, "-", b)
end

function operators.__mul(a, b)
  a, b = operand(a), operand(b)
  local units, scale = a._units * b._units, a.scale + b.scale
  if abs(units) < SMALL and scale <= MOST_DIGITS then return Decimal(units, scale) end
  return in_c(C.tw_exact_multiply, a, "*", b)
end

local function divisor(value)
  value = operand(value)
  if value._units == 0 then errors.raise "division by zero" end
  return value
end

function operators.__div(a, b) return in_c(C.tw_exact_divide, operand(a), "/", divisor(b)) end

function operators.__mod(a, b)
  a, b = operand(a), divisor(b)
  local x, y, scale = aligned(a, b)
  if abs(x) + abs(y) < SMALL then return Decimal(x % y, scale) end
  return in_c(C.tw_exact_modulo, a, "%", b)
end

local function power(base, exponent)
  if exponent <= 1 then return exponent == 1 and base or Decimal(1, 0) end
  local half = power(base, floor(exponent / 2))
  return exponent % 2 == 1 and half * half * base or half * half
end

function operators.__pow(a, b)
  a, b = operand(a), operand(b)
  local exponent = b:tonumber()
  if exponent % 1 ~= 0 then return operand(a:tonumber() ^ exponent) end
  return exponent < 0 and 1 / power(a, -exponent) or power(a, exponent)
end

function operators.__unm(a) return 0 - a end

-- Below, at or above zero.
local function order(a, b)
  local x, y = aligned(a, b)
  local difference = x - y
  if difference == difference then return difference end
  return C.tw_exact_compare(load(left, a), load(right, b))
end

local function is_beyond(value) return type(value) == "number" and abs(value) >= 1e38 end

local function compare(a, b)
  if is_beyond(a) then return a end -- a search for the least starts from math.huge
  if is_beyond(b) then return -b end
  return order(operand(a), operand(b))
end

function operators.__lt(a, b) return compare(a, b) < 0 end
function operators.__le(a, b) return compare(a, b) <= 0 end

function operators.__eq(a, b)
  a, b = from_any(a), from_any(b)
  if not (a and b) then return false end
  return order(a, b) == 0
end

function operators.__tostring(a) return single.print(TYPES[a.scale], load(left, a)) end

---@param pattern string such as "#,##0.00"
---@return string
function methods:format(pattern) return single.print(TYPES[self.scale], load(left, self), single.pattern(pattern)) end

---Halves go away from zero.
---@param scale? integer the decimals of the result; 0 by default, and -2 for hundreds
---@return tideway.Decimal
function methods:round(scale)
  scale = scale or 0
  if type(scale) ~= "number" or scale ~= floor(scale) or abs(scale) > MOST_DIGITS then
    errors.raise("round takes a whole number from -38 to 38, not %s", single.show(scale))
  end
  local units, dropped = self._units, self.scale - scale
  if scale >= 0 and dropped >= 0 and abs(units) < SMALL then
    local ten = TENS[dropped]
    local size = floor((abs(units) + floor(ten / 2)) / ten)
    return Decimal(units < 0 and -size or size, scale)
  end
  if not C.tw_exact_round(load(left, self), scale) then
    errors.raise("%s with %d decimals needs more than the 38 digits of a decimal", tostring(self), scale)
  end
  return from_halves(left.low, left.high, left.scale)
end

---@return tideway.Decimal
function methods:floor()
  if abs(self._units) < SMALL then return Decimal(floor(self._units / TENS[self.scale]), 0) end
  local nearest = self:round()
  return nearest > self and nearest - 1 or nearest
end

---@return tideway.Decimal
function methods:abs()
  if abs(self._units) < SMALL then return Decimal(abs(self._units), self.scale) end
  return self._high < 0 and -self or self
end

---The nearest Lua number.
---@return number
function methods:tonumber()
  if abs(self._units) < SMALL and self.scale <= EXACT_TENS then return self._units / TENS[self.scale] + 0 end -- no -0
  return C.tw_exact_to_double(load(left, self))
end

local STRUCT = "struct { const double _units; const int32_t scale; const int64_t _low, _high; }"
Decimal = single.class("decimal", STRUCT, operators, methods, {})

---An exact number.
---@param value string|number|tideway.Decimal
---@return tideway.Decimal
function decimal.decimal(value)
  load(left, operand(value))
  return intern(left.low, left.high, left.scale)
end

---@param value any
---@return boolean
function decimal.is(value) return istype(Decimal, value) end

---@param value any
---@return tideway.Type? type the least that holds the value, if that is a decimal
function decimal.type_of(value)
  if not istype(Decimal, value) then return nil end
  local digits = #tostring(value):gsub("%D", ""):gsub("^0+", "")
  return { kind = C.TW_DECIMAL, precision = max(digits, value.scale, 1), scale = value.scale, length = 0 }
end

local function is_wide(type) return type.kind == C.TW_DECIMAL and type.precision > C.TW_NARROW_DIGITS end

---@param type tideway.Type a decimal or bigint
---@return tideway.Reader
function decimal.reader(type)
  local scale, known = type.scale, interned[type.scale]
  if is_wide(type) then
    return function(vector, row) return intern(vector.integers[2 * row], vector.integers[2 * row + 1], scale) end
  end
  return function(vector, row)
    local units = vector.integers[row]
    if
      abs(tonumber(units) --[[@as number]]) < SMALL
    then
      return intern_small(known, tonumber(units), scale)
    end
    return intern(units, arshift(units, 63), scale)
  end
end

-- Leaves the value in `left` at the scale, if nothing is lost and it is within the bounds.
local function load_within(value, scale, least, most)
  load(left, value)
  if
    value.scale ~= scale and not (C.tw_exact_round(left, scale) and C.tw_exact_compare(left, load(right, value)) == 0)
  then
    return false
  end
  return C.tw_exact_compare(left, least) >= 0 and C.tw_exact_compare(left, most) <= 0
end

---@param column tideway.Type an int, bigint or decimal
---@return tideway.Writer
function decimal.writer(column)
  local scale, wide = column.scale, is_wide(column)
  local top = column.kind == C.TW_INT and "2147483647" or "9223372036854775807"
  if column.kind == C.TW_DECIMAL then top = ("9"):rep(column.precision) .. "e-" .. scale end
  local most = load(ffi.new "tw_exact", operand(top))
  local least = load(ffi.new "tw_exact", column.kind == C.TW_DECIMAL and -operand(top) or -operand(top) - 1)
  local limit = math.min(column.kind == C.TW_DECIMAL and TENS[column.precision] or operand(top):tonumber(), SMALL)
  local ten = TENS[scale]

  local function store(vector, row, low, high)
    if wide then
      vector.integers[2 * row], vector.integers[2 * row + 1] = low, high
    else
      vector.integers[row] = low
    end
    return true
  end

  return function(vector, row, value)
    local units = WIDE
    if type(value) == "number" then
      if abs(value) > 2 ^ 53 then return false end -- it may have been rounded
      -- This near, the two agree to 15 digits, and the text of the number need not be made.
      local nearest = floor(value * ten + 0.5)
      if abs(nearest) < 1e15 and abs(value * ten - nearest) <= abs(nearest) * 2.5e-16 then units = nearest end
    elseif not istype(Decimal, value) then
      return false
    elseif value.scale <= scale then
      units = value._units * TENS[scale - value.scale]
    elseif value._units % TENS[value.scale - scale] == 0 then
      units = value._units / TENS[value.scale - scale]
    end
    if abs(units) < limit then return store(vector, row, units, arshift(Signed(units), 63)) end
    value = from_any(value)
    if not (value and load_within(value, scale, least, most)) then return false end
    return store(vector, row, left.low, left.high)
  end
end

return decimal
