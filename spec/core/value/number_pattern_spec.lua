local expression = require "tideway.expression"

local function gives(cases)
  for _, case in ipairs(cases) do
    local source = ('FORMAT(%s, "%s"%s)'):format(case[1], case[2], case[4] and (', "%s"'):format(case[4]) or "")
    assert.equal(case[3], expression.evaluate(source), source)
  end
end

describe("number patterns", function()
  it(
    "print the standard forms",
    function()
      gives {
        { "-4321.5", "C", "($4,321.50)" },
        { "-0.001", "C", "$0.00" },
        { "999.995", "N", "1,000.00" },
        { "-0.4", "F0", "0" },
        { "-0.5", "F0", "-1" },
        { "0", "D", "0" },
        { "0", "E2", "0.00E+000" },
        { "9.996", "E2", "1.00E+001" },
        { "1.50", "G", "1.50" },
        { "1.50", "G5", "1.5" },
        { "999.9", "g3", "1e+03" },
        { "-1", "X", "FFFFFFFF" },
        { "-1L", "x", "ffffffffffffffff" },
        { "0", "X", "0" },
      }
    end
  )

  it(
    "print custom forms",
    function()
      gives {
        { "5", "0,000", "0,005" },
        { "12.5", ".00", "12.50" },
        { "5", "#0#", "05" },
        { "1", "0.##", "1" },
        { "1234567", "0,,.0 M", "1.2 M" },
        { "0.0123", "0.0‰", "12.3‰" },
        { "5", [[0\\%]], "5%" },
        { "5", "0';'", "5;" },
        { "-5", "0;;z", "-5" },
        { "-0.2", "0;(0);nil", "nil" },
        { "-5", "$0", "-$5" },
        { "12345", "00.0e0", "12.3e3" },
        { "0.012", "0E-00", "1E-02" },
        { "0.123456", "0.000 000", "0.123 456" },
      }
    end
  )

  it(
    "keep every digit of exact numbers",
    function()
      gives {
        { '(DT_I8)"-9223372036854775808"', "N0", "-9,223,372,036,854,775,808" },
        { ('(DT_NUMERIC,38,2)"%s.95"'):format(("9"):rep(36)), "F1", "1" .. ("0"):rep(36) .. ".0" },
        { '(DT_NUMERIC,38,2)"100000000000000000000000007.05"', "0.0", "100000000000000000000000007.1" },
      }
    end
  )

  it(
    "take a double to 15 digits, unless asked for more",
    function()
      gives {
        { "1.005e0", "F2", "1.01" },
        { "0.1e0 + 0.2e0", "G", "0.3" },
        { "0.1e0 + 0.2e0", "R", "0.30000000000000004" },
        { "0.1e0", "G17", "0.10000000000000001" },
        { "1e15", "G", "1E+15" },
        { "1e-4", "G", "0.0001" },
        { "1e-5", "R", "1E-05" },
        { "1e308", "N0", "100" .. (",000"):rep(102) },
        { "-1e-300", "F1", "0.0" },
      }
    end
  )

  it(
    "follow the culture",
    function()
      gives {
        { "1234567.891", "N2", "1.234.567,89", "de-DE" },
        { "12345678", "#,0", "1,23,45,678", "en-IN" },
        { "1234.5", "C", "£1,234.50", "en-GB" },
      }
    end
  )

  it("are refused when they are bad", function()
    for pattern, cause in pairs {
      [""] = "is empty",
      Q = "not a standard",
      D = "whole numbers",
      R = "for doubles",
      ["0'x"] = "not closed",
      ["0;0;0;0"] = "three sections",
      ["dd/MM/yyyy"] = "no 0 or #",
      [("0"):rep(1001)] = "longer than",
    } do
      assert.error_matches(function() expression.evaluate(('FORMAT(1.5, "%s")'):format(pattern)) end, cause)
    end
  end)
end)
