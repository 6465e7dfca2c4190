local expression = require "tideway.expression"
local support = require "spec.support"
local types = require "tideway.types"

local function gives(cases)
  for source, expected in pairs(cases) do
    assert.equal(expected, expression.evaluate(source) or "<NULL>", source)
  end
end

describe("mathematics", function()
  local folder = support.folder(before_each, after_each)

  it(
    "carries into a new digit",
    function()
      gives {
        ["CEILING(9.5)"] = "10.0",
        ["FLOOR(-9.5)"] = "-10.0",
        ["ROUND(99.95, 1)"] = "100.00",
        ["CEILING(.5)"] = "1.0",
        ["CEILING(99999999999999999.5)"] = "100000000000000000.0",
        ["ROUND((DT_CY)9.5, 0)"] = "10.0000",
        ["ROUND(-9999999999999999999999.5, 0)"] = "-10000000000000000000000.0",
        ["ROUND(1.25, 99)"] = "1.25",
      }
    end
  )

  it(
    "rounds a double as it is written, and never to a negative zero",
    function()
      gives {
        ["ROUND(1.005e0, 2)"] = "1.01",
        ["ROUND(-2.675e0, 2)"] = "-2.68",
        ["ROUND(1.005f, 2) == 1.01f"] = "True",
        ["ROUND(0.49999999999999994e0, 0)"] = "0",
        ["ROUND(1e300, 20) == 1e300"] = "True",
        ["CEILING(-0.5e0)"] = "0",
        ["ROUND(1.26e-30, 31) == 1.3e-30"] = "True",
        ["ROUND(0.1e0, 2000000000)"] = "0.1",
        ["ROUND(-0.1e0, 0)"] = "0",
      }
    end
  )

  it("rounds doubles and decimals alike", function()
    math.randomseed(3)
    folder:write(
      "in.csv",
      support.lines(
        "x,n",
        20000,
        function() return ("%d.%03d,%d"):format(math.random(-1e6, 1e6), math.random(0, 199) * 5, math.random(0, 4)) end
      )
    )
    assert.equal(
      "x,n\n",
      folder:csv [[tw.read_csv("in.csv", { columns = { "x decimal(10,3)", "n int" } })
      :filter("ROUND((DT_R8)x, n) != (DT_R8)ROUND(x, n) || FLOOR((DT_R8)x) != FLOOR(x)"
        .. " || CEILING((DT_R8)x) != CEILING(x) || SIGN(x) * ABS(x) != x || SIGN((DT_R8)x) != SIGN(x)")]]
    )
  end)

  it("fails where there is no finite result", function()
    for source, reason in pairs {
      ["SQRT(-4)"] = "no square root",
      ["LN(0)"] = "above zero",
      ["LOG(-1)"] = "above zero",
      ["EXP(710)"] = "overflows",
      ["SQUARE(1e200)"] = "overflows",
      ["POWER(10, 309)"] = "overflows",
      ["POWER(0, -1)"] = "no negative power",
      ["POWER(-8, 0.5)"] = "no fractional power",
      ["ABS((DT_I1)-128)"] = "overflows",
      ["ABS(-9223372036854775807L - 1)"] = "overflows",
      ["ROUND(15, -1)"] = "cannot be negative",
      ["CEILING(" .. ("9"):rep(37) .. ".5)"] = "overflows",
    } do
      support.contains(tostring(select(2, pcall(expression.evaluate, source))), reason)
    end
  end)

  it("knows when it can fail", function()
    local columns = { { name = "x", type = types.parse_type "decimal(9,2)" }, { name = "n", type = types.INT } }
    for source, can_fail in pairs { ["ROUND(x, 1)"] = false, ["ROUND(x, n)"] = true, ["ABS(n)"] = true } do
      assert.equal(can_fail, expression.compile(source, columns).can_fail, source)
    end
  end)
end)
