local C = require "tideway.c"
local harness = require "spec.core.value.harness"
local convert = harness.convert

-- A case is a text and what it comes to; of a reason, a part is enough.
local function check(cases, ...)
  for text, expected in pairs(cases) do
    local got = convert({ text }, ...)[1]
    if expected:find "^!" and got:find "^!" and got:find(expected:sub(2), 1, true) then got = expected end
    assert.equal(expected, got, text)
  end
end

local function generate(make)
  math.randomseed(2018)
  local list = {}
  for i = 1, 4000 do list[i] = make() end
  return list
end

local function pick(alphabet, count)
  return (("x"):rep(count):gsub(".", function()
    local at = math.random(#alphabet)
    return alphabet:sub(at, at)
  end))
end

describe("parsing", function()
  it("reads whole numbers", function()
    check({ [" +5 "] = "5", ["1.5E+03"] = "1500", ["5.00"] = "5", ["-0"] = "0", ["-2147483648"] = "-2147483648",
      ["2147483648"] = "!out of range", ["1.5"] = "!decimals", ["1,234"] = "!comma", ["0x10"] = "!not a whole",
      ["-"] = "!not a whole", [""] = "NULL", [" \194\160"] = "NULL", ["1e99999999999999999999"] = "!range" }, "int")
    check({ ["-9223372036854775808"] = "-9223372036854775808", ["9223372036854775808"] = "!range" }, "bigint")
  end)

  it("reads decimals exactly", function()
    check({ ["1.500"] = "1.50", [".5"] = "0.50", ["-7"] = "-7.00", ["9999999.99"] = "9999999.99", ["."] = "!not a",
      ["10000000"] = "!7 digits", ["1.005"] = "!more than 2 decimals, which decimal(9,2) would drop" }, "decimal(9,2)")
    local nines = ("9"):rep(38)
    check({ [nines] = nines, [nines .. "9"] = "!range", ["1e38"] = "!range", ["1." .. ("0"):rep(99)] = "1" },
      "decimal(38,0)")
    check({ ["-." .. nines] = "-0." .. nines, ["0"] = "0." .. ("0"):rep(38), ["1"] = "!range" }, "decimal(38,38)")
  end)

  it("reads the other plain types", function()
    check({ ["1e5"] = "100000", ["0.1"] = "0.1", ["1e300"] = "1e+300", ["5e-324"] = "5e-324", nan = "!not a number",
      inf = "!not a number", ["1e999"] = "!range" }, "double")
    check({ TRUE = "True", yes = "True", ["0"] = "False", ["2"] = "!not true" }, "bool")
    check({ ["0x00ff"] = "00FF", [""] = "", abc = "!hex" }, "bytes")
    local guid = "6f9619ff-8b86-d011-b42d-00c04fc964ff"
    check({ ["{" .. guid:upper() .. "}"] = guid, [guid:gsub("-", "")] = guid, ["{" .. guid] = "!GUID" }, "guid")
    check({ ["äöü"] = "äöü", abcd = "!longer than 3" }, "string(3)")
  end)

  it("reads dates that have one meaning", function()
    for _, text in ipairs { "2018/5/1", "1 May 2018", "May 1, 2018", "01-MAY-2018", "20180501", "01May2018",
      "Tuesday, May 1st, 2018", "2018-05-01 00:00:00" } do
      check({ [text] = "2018-05-01" }, "date")
    end
    check({ ["01/05/2018"] = "!pattern", ["13/05/2018"] = "!pattern", ["01-May-18"] = "!two-digit",
      ["1900-02-29"] = "!calendar", ["2000-02-29"] = "2000-02-29", ["0000-01-01"] = "!calendar",
      ["2018-05-01 13:30"] = "!time of day", ["Mon 1 May 2018"] = "!calendar" }, "date")
  end)

  it("reads times and offsets", function()
    check({ ["1:30 PM"] = "13:30:00", ["12 am"] = "00:00:00", ["24:00:00"] = "!clock", ["13"] = "!not a time",
      ["1:02:03.123456789"] = "!7 decimals", ["1:02:03.250000000"] = "01:02:03.25" }, "time")
    check({ ["2018-05-01T13:30"] = "2018-05-01 13:30:00", ["1969-12-31T23:59:59.5Z"] = "1969-12-31 23:59:59.5",
      ["2018-05-01 13:30+02"] = "!offset" }, "timestamp")
    check({ ["2018-05-01T01:30-0330"] = "2018-05-01 01:30:00-03:30", ["2018-05-01"] = "2018-05-01 00:00:00+00:00",
      ["0001-01-01 00:00+01:00"] = "!years" }, "timestamptz")
  end)

  it("refuses NULL only where it is declared away", function()
    assert.same({ "NULL", "1", "NULL" }, convert({ false, "1", " " }, "int"))
    local reason = "! empty, but declared not null"
    assert.same({ reason, "1", reason }, convert({ false, "1", " " }, "int not null"))
  end)
end)

describe("patterns", function()
  it("parse", function()
    check({ ["01-05-2018"] = "2018-05-01", ["1-5-2018"] = "2018-05-01", ["01-05-18"] = "!of the form dd-MM-yyyy" },
      "date(dd-MM-yyyy)")
    check({ ["1-may-49"] = "2049-05-01", ["1-May-50"] = "1950-05-01" }, "date(d-MMM-yy)")
    check({ ["2018111"] = "!form" }, "date(yyyyMMdd)")
    check({ ["5/1/2018 12:30:00 AM"] = "2018-05-01 00:30:00" }, "timestamp(G)")
  end)

  it("print", function()
    for pattern, expected in pairs { D = "Tuesday, May 1, 2018", o = "2018-05-01T13:30:07.0500000+02:00",
      R = "Tue, 01 May 2018 11:30:07 GMT", ["%d"] = "1", ["ss.F"] = "07", ["h 'h' t z \\y"] = "1 h P +2 y" } do
      check({ ["2018-05-01 13:30:07.05+02:00"] = expected }, "timestamptz", { type = "string", pattern = pattern })
    end
  end)

  it("are refused when they would misread", function()
    for pattern, hint in pairs { ["dd/mm/yyyy"] = "month is MM", ["DD/MM/YYYY"] = "capital", ["dd/MM"] = "no year",
      ["yyyy-MM-dd hh:mm"] = "no AM or PM", ["yyyy 'x"] = "quote" } do
      assert.error_matches(function() convert({ "" }, "timestamp(" .. pattern .. ")") end, hint)
    end
  end)
end)

describe("converting between types", function()
  it("loses nothing", function()
    check({ ["5.00"] = "5", ["5.01"] = "!decimals" }, "decimal(9,2)", "int")
    check({ ["3000000000"] = "!range" }, "bigint", "int")
    check({ ["-12"] = "-12.0000" }, "int", "decimal(30,4)")
    check({ ["0.1"] = "0.10", ["0.30000000000000004"] = "!decimals" }, "double", "decimal(9,2)")
    check({ ["1"] = "True", ["-1"] = "!1 or 0" }, "int", "bool")
    check({ ["1234"] = "!longer" }, "int", "string(3)")
    check({ ["1960-05-01"] = "1960-05-01 00:00:00" }, "date", "timestamp")
    check({ ["1960-05-01 00:00"] = "1960-05-01", ["1960-05-01 00:01"] = "!time of day" }, "timestamp", "date")
    assert.error_matches(function() convert({ "" }, "guid", "int") end, "guid cannot be converted to int")
  end)
end)

describe("any value", function()
  local function same_on_both_paths(texts, phrase)
    local padded = {} -- no fast path takes a space
    for i, text in ipairs(texts) do padded[i] = " " .. text end
    assert.same(convert(padded, phrase), convert(texts, phrase))
  end

  it("reads the same on the fast path as on the general one", function()
    local numbers = generate(function()
      return pick("-", math.random(0, 1)) .. pick(("0123456789"):rep(6) .. "000......-/:e\250", math.random(0, 18))
    end)
    for phrase in ("int bigint double decimal(9,2) decimal(18,7) decimal(5,0) decimal(38,20)"):gmatch "%S+" do
      same_on_both_paths(numbers, phrase)
    end
    for phrase, shape in pairs { date = "xxxx-0x-xx", ["date(dd.MM.yyyy)"] = "xx.xx.xxxx", time = "xx:xx:xx",
      timestamp = "20xx-0x-xx xx:xx:xx" } do
      same_on_both_paths(generate(function()
        return (shape:gsub(".", function(c)
          return math.random(60) == 1 and pick("/:,a", 1) or c == "x" and pick("00011122369", 1) or c
        end))
      end), phrase)
    end
  end)

  it("prints as it was written", function()
    for _, size in ipairs { { 18, 0 }, { 9, 2 }, { 18, 7 }, { 18, 8 }, { 38, 2 }, { 38, 19 } } do
      local precision, scale = unpack(size)
      local texts = generate(function()
        local whole = pick("123456789", 1) .. pick("0123456789", math.random(0, precision - scale - 1))
        return pick("-", math.random(0, 1)) .. whole .. (scale > 0 and "." or "") .. pick("0123456789", scale)
      end)
      assert.same(texts, convert(texts, ("decimal(%d,%d)"):format(precision, scale)))
    end
    local dates = generate(function() return os.date("!%Y-%m-%d", math.random(-300000, 2900000) * 86400) end)
    local pattern = "dd/MM/yyyy"
    assert.same(dates, convert(dates, "date", { type = "string", pattern = pattern }, "date(" .. pattern .. ")"))
    local doubles = generate(function() return ("%.17g"):format(math.random() * 10 ^ math.random(-30, 30)) end)
    for i, text in ipairs(convert(doubles, "double")) do assert.equal(tonumber(doubles[i]), tonumber(text)) end
  end)
end)

it("tells what an undeclared column looks like", function()
  local function looks(...)
    return harness.with({ ... }, {}, function(_, vector, rows) return tonumber(C.tw_looks_of(vector, rows)) end)
  end
  assert.equal(C.TW_LOOKS_LIKE_NUMBERS, looks("10", false, "9.5", ""))
  assert.equal(C.TW_LOOKS_LIKE_DATES, looks("01/05/2018", "2 May 2018"))
  assert.equal(C.TW_LOOKS_LIKE_TEXT, looks "2018-05-01")
  assert.equal(C.TW_LOOKS_LIKE_TEXT, looks("10", "ten"))
  assert.equal(C.TW_LOOKS_LIKE_TEXT, looks(false))
end)
