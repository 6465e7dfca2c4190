local support = require "spec.support"

local function union(a, x, b, y)
  return ('local u = tw.rows("V %s", { { %q } }):union(tw.rows("V %s", { { %q } }));'):format(a, x, b, y)
end

describe("union", function()
  local folder = support.folder(before_each, after_each)

  it(
    "goes by name, with NULL for what an input lacks",
    function()
      assert.equal(
        "A,B,C\n1,x,\n2,,True\n",
        folder:csv 'tw.rows({ "A int", "B" }, { { 1, "x" } }):union(tw.rows({ "C bool", "a int" }, { { true, 2 } }))'
      )
    end
  )

  for _, case in ipairs {
    { "int", "1", "bigint", "9007199254740993", "bigint\nV\n1\n9007199254740993\n" },
    { "decimal(4,3)", "1.125", "int", "2000000000", "decimal(13,3)\nV\n1.125\n2000000000.000\n" },
    { "bigint", "7", "double", "0.5", "double\nV\n7\n0.5\n" },
    { "string(1)", "a", "string(3)", "abc", "string(3)\nV\na\nabc\n" },
    {
      "date",
      "2020-01-02",
      "timestamp",
      "2020-01-02 03:04:05",
      "timestamp\nV\n2020-01-02 00:00:00\n2020-01-02 03:04:05\n",
    },
  } do
    it(
      ("widens %s and %s"):format(case[1], case[3]),
      function()
        assert.equal(case[5], folder:csv(union(unpack(case, 1, 4)) .. "print(u:columns()[1].type); io.flush(); u"))
      end
    )
  end

  it("never changes a value", function()
    local run = "u:write_csv 'out.csv'; tw.run()"
    folder:fails(union("bigint", "9007199254740993", "double", "1") .. run, "union: ", "row 1, column V", "more digits")
    folder:fails(union("decimal(38,0)", ("9"):rep(38), "decimal(9,2)", "1") .. run, "row 1, column V")
    folder:fails(union("int", "1", "string", "1"), '"V" is string in input 2, but int before that')
  end)

  it(
    "has one entry in the report",
    function()
      assert.equal(
        "rows;rows 2;union;discard;",
        folder:succeeds(
          union("int", "1", "int", "2")
            .. 'u:discard(); for _, step in ipairs(tw.run().steps) do io.write(step.name, ";") end'
        )
      )
    end
  )
end)

describe("merge", function()
  local folder = support.folder(before_each, after_each)

  it(
    "says which input is out of order, and where",
    function()
      folder:fails(
        'tw.rows("N int", { { 1 } }):merge(tw.rows("N bigint", { { 3 }, { 2 } }), "N"):collect()',
        "merge",
        "row 2"
      )
    end
  )
end)
