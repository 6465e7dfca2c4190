local ffi = require "ffi"
local support = require "spec.support"
local tw = require "tideway"
local values = require "tideway.values"

local function is(text, value) assert.equal(text, tostring(value)) end
local function fails(part, action) support.contains(select(2, pcall(action)), part) end

describe("dates and times in Lua", function()
  it("agree with the C library's calendar, and come back from a slot as the same key", function()
    math.randomseed(5)
    local epoch, slots, vector = tw.timestamp(1970, 1, 1), ffi.new "int64_t[2]", ffi.new "tw_vector"
    vector.integers = slots
    for _ = 1, 3000 do
      local seconds = math.floor(math.random() * 2.8e11 - 3e10)
      local model, at = os.date("!*t", seconds), epoch:add { seconds = seconds }
      is(os.date("!%Y-%m-%d %H:%M:%S", seconds), at)
      assert.same(
        { model.year, model.month, model.day, model.wday, model.yday, model.hour, model.min, model.sec, seconds },
        { at.year, at.month, at.day, at.weekday, at.yearday, at.hour, at.minute, at.second, at - epoch }
      )
      assert(rawequal(tw.date(at), tw.date(epoch) + math.floor(seconds / 86400)))
      for _, value in ipairs { at, tw.date(at), tw.time(at), tw.timestamp(at .. ".1234567-05:30") } do
        local type = values.type_of(value)
        assert(values.writer(type)(vector, 0, value) and rawequal(value, values.reader(type)(vector, 0)))
      end
    end
  end)

  it("are made of text, parts and each other", function()
    is("2024-03-01", tw.date("01/03/2024", "dd/MM/yyyy"))
    is("2024-03-01 13:30:00", tw.timestamp(tw.date(2024, 3, 1), tw.time "13:30"))
    assert.equal(0, tw.timestamp "2024-03-01T10:00:00Z".offset)
    assert.is_nil(tw.timestamp "2024-03-01 10:00".offset)
    assert.equal(5e8, tw.time(1, 2, 3.5).nanosecond)
    is("1 Mar 2024", tw.date "2024-03-01":format "d MMM yyyy")
  end)

  it("compare as instants, also with text", function()
    local day = tw.date "2024-03-01"
    assert(day == "2024-03-01" and "2024-02-29" < day and day < "2024-03-01 00:00:01" and tw.time(9, 0) < "10:00")
    assert(tw.timestamp "2024-03-01 02:00+02:00" == day)
    assert(day ~= nil and day ~= "soon" and day ~= 19783 and day ~= tw.time(0, 0) and day ~= tw.decimal(1))
  end)

  it("add spans", function()
    is("2024-02-29", tw.date(2024, 1, 31):add { months = 1 })
    is("2023-02-28", tw.date(2024, 2, 29):add { years = -1 })
    is("23:30:00", tw.time(0, 30):add { hours = -1 })
    is("2024-02-29 23:59:59.5", tw.timestamp(2024, 3, 1):add { seconds = -0.5 })
    assert.equal(29, tw.date(2024, 3, 1) - tw.date(2024, 2, 1))
  end)

  it("say what is wrong", function()
    local day = tw.date(9999, 12, 31)
    fails('Did you mean "year"?', function() return day.yaer end)
    fails('Did you mean "months"?', function() return day:add { month = 1 } end)
    fails("outside the years", function() return day + 1 end)
    fails("whole number", function() return day - 0.5 end)
    fails("cannot be compared", function() return day < "soon" end)
    fails("not a date in the calendar", function() return tw.date(2023, 2, 29) end)
    fails("not a date in the calendar", function() return tw.date "2023-02-29" end)
    assert.has_error(function() day.year = 1 end)
  end)
end)
