local Builder = require "tideway.builder"
local C = require "tideway.c"
local expression = require "tideway.expression"
local ffi = require "ffi"
local harness = require "spec.core.value.harness"
local types = require "tideway.types"

-- Evaluates `source` on one column, x. Each row gives its written form, "NULL", or "! value: reason".
local function over(type, texts, source)
  return harness.with(texts, { type }, function(work, vector, rows)
    local compiled = expression.compile(source, { { name = "x", type = types.parse_type(type) } })
    local result, results = ffi.new "tw_vector", {}
    assert(C.tw_expr_evaluate(compiled.build(Builder.new(work.arena)), work, vector, rows, result))
    local options = ffi.new("tw_conversion_options", { from = compiled.type, to = types.STRING })
    assert(C.tw_convert(C.tw_conversion_new(work.arena, options, ffi.new "tw_error"), work, result, rows, result))
    for row = 0, #texts - 1 do
      local is_null = result.nulls ~= nil and result.nulls[row] == 1
      results[row + 1] = is_null and "NULL" or ffi.string(result.texts[row].bytes, result.texts[row].size)
      if work.faults ~= nil and work.faults[row].reason ~= nil then
        local value, reason = work.faults[row].value, work.faults[row].reason
        assert(is_null and compiled.can_fail)
        results[row + 1] = ("! %s: %s"):format(ffi.string(value.bytes, value.size), ffi.string(reason))
      end
    end
    return results
  end)
end

local COLUMNS = {
  { name = "Qty", type = types.INT },
  { name = "Price", type = types.parse_type "decimal(9,2)" },
  { name = "Zip", type = types.STRING, looks = C.TW_LOOKS_LIKE_NUMBERS },
  { name = "Store Name", type = types.STRING },
  { name = "dt_sold", type = types.DATE },
}

local function mistake(source)
  local ok, problem = pcall(expression.compile, source, COLUMNS)
  assert(not ok, source)
  return tostring(problem)
end

describe("expressions", function()
  it("give the values in vectors.tsv", function()
    local lines, wrong = io.lines "spec/core/expr/vectors.tsv", {}
    lines()
    for line in lines do
      local source, expected = line:match "^(.-)\t(.*)$"
      local ok, value = pcall(expression.evaluate, source, { locale = "en-US" })
      local got = ok and (value or "<NULL>") or "<ERROR>"
      if got ~= expected then wrong[#wrong + 1] = line .. " ~ " .. tostring(value) end
    end
    assert.equal("", table.concat(wrong, "\n"))
  end)

  it("read a constant date without a locale only if it has one meaning", function()
    assert.equal("2018-05-13", (expression.evaluate '(DT_DBDATE)"13/05/2018 10:00"'))
    assert.error_matches(function() expression.evaluate '(DT_DBDATE)"01/05/2018"' end, "1 May or 5 January")
  end)

  it("know their type, what they read and whether they can fail", function()
    local total = expression.compile("price * QTY", COLUMNS)
    assert.same({ types.parse_type "decimal(20,2)", { 1, 2 }, false }, { total.type, total.reads, total.can_fail })
    assert.is_false(expression.compile('UPPER([Store Name]) + "-" + LEFT(Zip, 3)', COLUMNS).can_fail)
    for source, type in pairs {
      ["(DT_I1)Qty"] = "int",
      ["(DT_UI4)Qty"] = "bigint",
      ["(DT_UI8)Qty"] = "decimal(20,0)",
      ["(DT_R4)Qty"] = "double",
      ["(DT_CY)Qty"] = "decimal(19,4)",
      ["(DT_WSTR,5)Qty"] = "string(5)",
      ['(DT_WSTR,5)Qty + "x"'] = "string",
      ["(dt_sold)"] = "date",
    } do
      assert.equal(type, types.name(expression.compile(source, COLUMNS).type))
    end
  end)

  it("pass NULLs on, and fail single rows", function()
    assert.same({ "5", "NULL", "! 0: division by zero" }, over("int", { "2", false, "0" }, "10 / x"))
    assert.same({ "! 2147483647: the result overflows int (DT_I4)" }, over("int", { "2147483647" }, "1 + x"))
    assert.same({ "False", "True", "! 0: division by zero" }, over("int", { "2", false, "0" }, "ISNULL(1 / x)"))
    assert.same({ "-3.75", "NULL" }, over("decimal(9,2)", { "-1.25", false }, "3 * x"))
    assert.same({ "ÉTÉ-ét", "NULL", "-" }, over("string", { "été", false, "" }, 'UPPER(x) + "-" + LEFT(x, 2)'))
    assert.same({ "2024", "NULL" }, over("timestamp", { "2024-12-31 23:59:59", false }, "YEAR(x)"))
  end)

  it("cannot fail in a branch that a row does not take", function()
    local values = { "2", false, "0", "20" }
    assert.same({ "5", "NULL", "-1", "0" }, over("int", values, "x == 0 ? -1 : 10 / x"))
    assert.same({ "True", "NULL", "False", "False" }, over("int", values, "x != 0 && 10 / x > 1"))
    assert.same({ "True", "True", "True", "False" }, over("int", values, "ISNULL(x) || x == 0 || 10 / x > 1"))
    assert.same({ "1", "! 300: out of range for int (DT_UI1)" }, over("int", { "1", "2" }, "x == 1 ? 1 : (DT_UI1)300"))
  end)

  it("fail just the rows that take a branch with a failing constant", function()
    local values = {}
    for i = 1, 40 do
      values[i] = tostring(i % 2)
    end
    for _, constant in ipairs { '(DT_I4)"x"', 'YEAR((DT_DBDATE)"x")', '(DT_R8)"x"', '(TRUE ? (DT_I4)"x" : 0)' } do
      local results = over("int", values, "x == 1 ? 7 : " .. constant)
      assert.matches("^! x: ", results[2])
      for i = 1, #values do
        assert.equal(i % 2 == 1 and "7" or results[2], results[i])
      end
    end
  end)

  it("take long flat chains, and refuse deep nesting", function()
    local values, ladder = { "1", false, "299", "3000000" }, {}
    assert.same({ "2000", "NULL", "598000" }, over("int", { "1", false, "299" }, "x" .. (" + x"):rep(1999)))
    assert.matches("overflows", over("int", values, "x" .. (" + x"):rep(1999))[4])
    assert.same({ "False", "NULL", "True", "False" }, over("int", values, ("x == 0 || "):rep(2000) .. "x == 299"))
    assert.same({ ("ab"):rep(2000) }, over("string", { "ab" }, "x" .. (" + x"):rep(1999)))
    for i = 1, 300 do
      ladder[i] = ('x == %d ? "n" + (DT_WSTR,3)x : '):format(i)
    end
    assert.same({ "n1", "NULL", "n299", "none" }, over("int", values, table.concat(ladder) .. '"none"'))
    assert.equal("1", expression.evaluate(("("):rep(256) .. "1" .. (")"):rep(256)))
    for _, opening in ipairs { "(", "-", "(DT_I4)", "UPPER(", "TRUE ? " } do
      assert.matches("nested more than 256 deep", mistake(opening:rep(100000) .. "Qty"))
    end
  end)

  it("point at a mistake and say how to mend it", function()
    assert.matches('did you mean "Qty"?\n  "é" + Qyt\n        ^', mistake '"é" + Qyt', 1, true)
    for source, advice in pairs {
      ["Qty = 5"] = "compared with ==",
      ["Qty <> 5"] = "written !=",
      ["Qty > 1 AND Qty < 5"] = "written &&",
      ["Zip == 'a'"] = "double quotes",
      ["Zip == “a”"] = "curly quotes",
      ["[Store Name] + Qty"] = "string (DT_WSTR) and int (DT_I4): cast",
      ["UPER(Zip)"] = "did you mean UPPER?",
      ["LEFT(Zip)"] = "LEFT(text, count) cannot take 1 argument",
      ["(DT_WSTR)Qty"] = "(DT_WSTR,50)",
      ["(DT_WSRT,5)Qty"] = "did you mean DT_WSTR?",
      ["@[User::x]"] = 'no variable "User::x"',
      ["Sales.Qty"] = "write its name alone",
      ['Qty + (DT_I4)"5kg"'] = '"5kg": ',
      ['Zip < "5"'] = "looks like numbers",
      ["Zip + Zip"] = "looks like numbers",
      ["Zip + 1"] = "looks like numbers",
      [""] = "needs a value",
    } do
      assert.matches(advice, mistake(source), 1, true)
    end
    assert.same({ 3, 4 }, expression.compile('Zip + "-" + Zip == Zip + [Store Name]', COLUMNS).reads)
  end)
end)
