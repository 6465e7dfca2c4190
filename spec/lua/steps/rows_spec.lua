local support = require "spec.support"

describe("rows and collect", function()
  local folder = support.folder(before_each, after_each)

  it(
    "rows takes Lua values, text to parse, and nil",
    function()
      assert.equal(
        "a,b,c,d\n1,True,2.50,2018-05-01\n,False,3.00,\n",
        folder:csv [[
      tw.rows({ "a int", "b bool", "c decimal(5,2)", "d date" },
        { { 1, true, 2.5, "2018-05-01" }, { nil, false, "3" } })]]
      )
    end
  )

  it("rows refuses a value that does not fit, and surplus values", function()
    folder:fails('tw.rows("Qty int", { { 1.5 } }):discard(); tw.run()', "job.lua:1", "Qty", "1.5")
    folder:fails('tw.rows("Qty int", { { 1, 2 } }):discard(); tw.run()', "job.lua:1")
  end)

  it(
    "collect runs at once and gives plain Lua values",
    function()
      folder:succeeds [[
      local rows = tw.rows({ "i int", "s string", "b bool", "d double", "big bigint", "day date" },
        { { 1, "x", false, 0.5, "99999999999999", "2018-05-01" }, { 2 } }):collect()
      local row = rows[1]
      assert(#rows == 2 and row.i == 1 and row.s == "x" and row.b == false and row.d == 0.5)
      assert(type(row.big) == "number" and row.big == 99999999999999 and tostring(row.day) == "2018-05-01")
      assert(rows[2].i == 2 and rows[2].s == nil)]]
    end
  )

  it(
    "collect keeps large numbers exact",
    function()
      assert.equal(
        "9007199254740993\t0.10\n",
        folder:succeeds [[
      local row = tw.rows({ "a bigint", "b decimal(5,2)" }, { { "9007199254740993", "0.1" } }):collect()[1]
      print(row.a, row.b)]]
      )
    end
  )

  it("collect keeps the order of many blocks", function()
    folder:write("in.csv", support.lines("a", 20000, tostring))
    folder:succeeds [[
      tw.settings { block_size = 512, threads = 4 }
      local rows = tw.read_csv("in.csv", { columns = "a int" }):collect()
      assert(#rows == 20000)
      for i, row in ipairs(rows) do assert(row.a == i) end]]
  end)
end)

describe("exact values in literal rows", function()
  local folder = support.folder(before_each, after_each)

  it("mean the same under any locale or pattern", function()
    local columns = '{ "n decimal(9,3)", "d date(dd/MM/yyyy)" }'
    local rows = '{ { tw.decimal "1.234", tw.date(2024, 1, 5) } }'
    assert.equal("n,d\n1.234,2024-01-05\n", folder:csv(("tw.rows(%s, %s, { locale = 'de-DE' })"):format(columns, rows)))
  end)
end)
