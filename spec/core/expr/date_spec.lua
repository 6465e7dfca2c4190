local expression = require "tideway.expression"
local support = require "spec.support"

local function value(source) return (expression.evaluate(source)) end

describe("date functions", function()
  it("agree with the C library on the parts of seeded dates", function()
    math.randomseed(3)
    for _ = 1, 300 do
      local seconds = math.random(-2e9, 4e9)
      local moment, date = os.date('!(DT_DBTIMESTAMP)"%Y-%m-%d %H:%M:%S"', seconds), os.date("!*t", seconds)
      local new_year_is_sunday = (date.wday - date.yday) % 7 == 0
      local week = tonumber(os.date("!%U", seconds)) + (new_year_is_sunday and 0 or 1)
      local parts = { yy = date.year, mm = date.month, dd = date.day, dy = date.yday, dw = date.wday, wk = week }
      parts.hh, parts.mi, parts.ss, parts.qq = date.hour, date.min, date.sec, math.ceil(date.month / 3)
      for part, expected in pairs(parts) do
        assert.equal(tostring(expected), value(('DATEPART("%s", %s)'):format(part, moment)), part .. moment)
      end
    end
  end)

  it("count boundaries before 1970 as after", function()
    assert.equal(
      "1",
      value 'DATEDIFF("hh", (DT_DBTIMESTAMP)"1969-12-31 22:59:59", (DT_DBTIMESTAMP)"1969-12-31 23:00:00")'
    )
    assert.equal("1", value 'DATEDIFF("wk", (DT_DBDATE)"1969-12-27", (DT_DBDATE)"1969-12-28")')
  end)

  it("fail where the result does not fit", function()
    assert.error_matches(function() value 'DATEADD("yy", 1, (DT_DBDATE)"9999-01-01")' end, "years 1 to 9999")
    assert.error_matches(function() value 'DATEADD("d", 9223372036854775807L, (DT_DBDATE)"2000-01-01")' end, "years 1")
    assert.error_matches(
      function() value 'DATEDIFF("ms", (DT_DBDATE)"2000-01-01", (DT_DBDATE)"2001-01-01")' end,
      "large"
    )
  end)

  it(
    "let a cast drop the clock's fraction",
    function() assert.matches("^%d%d:%d%d:%d%d$", value "(DT_DBTIME)GETDATE()") end
  )
end)

describe("IN and COALESCE", function()
  local folder = support.folder(before_each, after_each)
  local ROWS = 'tw.rows({ "a int", "b int", "s" }, { { 1, 1, "x" }, { 2, nil, "y" }, { nil, 3 }, { 4, 0, "" } })'

  local function column(source) return folder:csv(("%s:derive(%q):select 'r'"):format(ROWS, "r = " .. source)) end

  it("follow SQL's rules for NULL", function()
    assert.equal("r\nTrue\nFalse\n\nTrue\n", column "a IN (1, 4.0, 9L)")
    assert.equal("r\nTrue\n\n\nFalse\n", column "a in (b, 7)")
    assert.equal("r\nFalse\n\n\n\n", column "a NOT IN (1, NULL(DT_I4))")
    assert.equal("r\nTrue\nFalse\n\nTrue\n", column 's IN ("x", "") && TRUE')
  end)

  it("evaluate a replacement only where it is needed", function()
    assert.equal("r\n1\n2\n4\n4\n", column "COALESCE(a, 12 / b)")
    assert.equal('r\nx\ny\nnone\n""\n', column 'REPLACENULL(s, "none")')
  end)

  it(
    "refuse a list of another type",
    function() folder:fails(ROWS .. [[:filter 'a IN (1, "2")']], "IN", "int (DT_I4)", "string (DT_WSTR)", "^") end
  )
end)
