local ffi = require "ffi"
local support = require "spec.support"
local tw = require "tideway"
local types = require "tideway.types"
local values = require "tideway.values"

local D = tw.decimal
local MOST = ("9"):rep(38)

local function is(text, value) assert.equal(text, tostring(value)) end
local function fails(part, action) support.contains(select(2, pcall(action)), part) end

-- The model: units in an int64_t, written with a scale.
local function written(units, scale)
  local digits = values.to_text(units < 0 and -units or units)
  digits = ("0"):rep(scale + 1 - #digits) .. digits
  return (units < 0 and "-" or "") .. digits:sub(1, #digits - scale) .. (scale > 0 and "." .. digits:sub(-scale) or "")
end

local function random_units(digits)
  local units = 0LL
  for _ = 1, math.random(digits) do
    units = units * 10 + math.random(0, 9)
  end
  return math.random(2) == 1 and units or -units
end

describe("tw.decimal", function()
  it("agrees with 64-bit arithmetic, on both sides of what a double holds", function()
    math.randomseed(5)
    for _ = 1, 5000 do
      local x, y, p, q = random_units(16), random_units(16), math.random(0, 2), math.random(0, 2)
      local a, b, scale = D(written(x, p)), D(written(y, q)), math.max(p, q)
      local u, v = x * 10 ^ (scale - p), y * 10 ^ (scale - q)
      is(written(u + v, scale), a + b)
      is(written(u - v, scale), a - b)
      assert.same({ u < v, u <= v, u == v }, { a < b, a <= b, a == b })
      is(written((x + (x < 0 and -1 or 1) * math.floor(10 ^ p / 2)) / 10 ^ p, 0), a:round())
      is(written(x / 10 ^ p - (x % 10 ^ p < 0 and 1 or 0), 0), a:floor())
      if v ~= 0 then
        is(written((u % v + v) % v, scale), a % b)
        assert(a * b / b == a)
      end
      x, y = random_units(9), random_units(9)
      is(written(x * y, p + q), D(written(x, p)) * written(y, q))
    end
  end)

  it("counts a number as its 15 digits, and a whole one in full", function()
    for text, number in pairs {
      ["0.3"] = 0.1 + 0.2,
      ["1.19"] = 1.19,
      ["-0.0005"] = -5e-4,
      ["0.333333333333333"] = 1 / 3,
      ["0.0000001"] = 1e-7,
      ["100000000000000000000"] = 1e20,
      ["9007199254740992"] = 2 ^ 53,
      ["-9223372036854775807"] = -9223372036854775807LL,
      ["18446744073709551615"] = -1ULL,
    } do
      is(text, D(number))
    end
  end)

  it("divides to 28 digits, and rounds off decimals that do not fit", function()
    is("0.6666666666666666666666666667", D(2) / 3)
    is("-2.50", D "10.00" / -4)
    is("0.125", 1 / D(8))
    is(MOST, D(MOST) / 1)
    is("1000000000000.3333333333333333333333333", D(1) / 3 + 1e12)
    is("1.1025", D "1.05" ^ 2)
    is("0.25", D(2) ^ -2)
    is("1.4142135623731", D(2) ^ 0.5)
    is("42476396.41", (D "1.05" ^ 360):round(2))
  end)

  it("rounds, formats and joins", function()
    is("1.50", D "1.5":round(2))
    is("-1300", D(-1250):round(-2))
    is(MOST, (-D(MOST)):abs())
    is("1,234.50", D "1234.5":format "#,##0.00")
    is("a1.501", "a" .. D "1.50" .. 1)
    assert.equal(0.1, D "0.10":tonumber())
  end)

  it("compares with anything for equality", function()
    assert(D "1.50" == 1.5 and D "1.50" == "1.5" and D(MOST) < math.huge)
    for _, other in ipairs { "x", "", true, {}, 0 / 0, tw.date "2024-01-01" } do
      assert(D(1) ~= other)
    end
    assert(D(0) ~= nil)
  end)

  it("says what is wrong", function()
    fails("more than the 38 digits", function() return D(MOST) + 1 end)
    fails("more than the 38 digits", function() return D(MOST) * 10 end)
    fails("more than the 38 digits", function() return D(MOST) / 0.1 end)
    fails("division by zero", function() return D(1) % 0 end)
    fails('"x", which is not a number', function() return D(1) < "x" end)
    fails("made of nil", function() return D(1) + nil end)
    fails('Did you mean "round"?', function() return D(1):rond() end)
  end)

  it("keeps apart the keys that share their low bits", function()
    local first, second = D(bit.lshift(1LL, 60)), D(bit.lshift(1LL, 61))
    assert(first < second)
    first = nil -- luacheck: ignore
    collectgarbage()
    assert(rawequal(second, D(bit.lshift(1LL, 61))))
  end)

  it("is stored only without loss, and read back as one table key", function()
    local slots = ffi.new "int64_t[2]"
    local vector = ffi.new "tw_vector"
    vector.integers = slots
    for _, case in ipairs {
      { "decimal(4,2)", 0.1 + 0.2, "0.30" },
      { "decimal(4,2)", D "-99.990", "-99.99" },
      { "decimal(4,2)", 100 },
      { "decimal(4,2)", 1.005 },
      { "decimal(4,2)", D "0.001" },
      { "decimal(4,2)", 0 / 0 },
      { "decimal(4,2)", true },
      { "decimal(38,0)", -D(MOST), "-" .. MOST },
      { "decimal(38,1)", D(MOST) },
      { "decimal(20,1)", -2, "-2.0" },
      { "bigint", D "-9223372036854775808", "-9223372036854775808" },
      { "bigint", D "9223372036854775808" },
      { "bigint", 1e14, "100000000000000" },
      { "bigint", 2 ^ 63 },
      { "int", 2 ^ 31 },
      { "int", D "1.5" },
    } do
      local type = types.parse_type(case[1])
      assert.equal(case[3] ~= nil, values.writer(type)(vector, 0, case[2]), case[1] .. " " .. tostring(case[2]))
      if case[3] then
        local value = values.reader(type)(vector, 0)
        collectgarbage()
        is(case[3], value)
        assert(rawequal(value, values.reader(type)(vector, 0)) and rawequal(value, D(case[3])))
      end
    end
  end)
end)
