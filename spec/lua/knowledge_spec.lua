local support = require "spec.support"
local tw = require "tideway"

local function mistake(source, ...)
  local ok, problem = pcall(tw.knowledge_base, source)
  assert.is_false(ok)
  support.contains(tostring(problem), ...)
end

local function judged(kb, name, value)
  local out, status, reason = kb:check(name, value)
  return ("%s|%s|%s"):format(tostring(out), status, reason)
end

describe("a knowledge base", function()
  local folder = support.folder(before_each, after_each)

  it("decides by stored values, then rules, then similarity", function()
    local kb = tw.knowledge_base [[domain "Country" {
      values = { "India", "Australia", "España", "Peru" }, corrections = { England = "UK1", UK1 = "United Kingdom" },
      synonyms = { Germany = { "Deutschland" } }, invalid = { "Atlantis" }, errors = { "Indya" }, nulls = { "N/A" },
      rules = { rule("Long", length_at_least(5)), rule("No dot", does_not_contain ".") } }]]
    for value, expected in pairs {
      [" ESPAÑA\194\160"] = "España|Correct|Domain value",
      Peru = "Peru|Correct|Domain value",
      england = "United Kingdom|Corrected|Domain value",
      Deutschland = "Germany|Corrected|Corrected to leading value",
      Atlantis = "Atlantis|Invalid|Domain value",
      Indya = "Indya|Invalid|Domain value",
      ["n/a"] = "nil|Corrected|Null word",
      [" "] = "nil|Corrected|Empty value",
      ["éééé"] = "éééé|Invalid|Failed rule 'Long'",
      ["U.S.A."] = "U.S.A.|Invalid|Failed rule 'No dot'",
      ["Vatican City"] = "Vatican City|Unknown|New value",
      Austrlia = "Austrlia|Suggested|Similar value",
    } do
      assert.equal(expected, judged(kb, "country", value))
    end
    assert.equal("Australia", select(5, kb:check("Country", "Austrlia")))
    assert.equal("Austria", (kb:check("Country", "Austria")))
    assert.not_equal("Correct", (select(2, kb:check("Country", "India\0x"))))
    assert.equal("nil|Correct|Domain value", judged(kb, "Country", nil))
  end)

  it("applies a similar value only when asked", function()
    local kb = tw.knowledge_base [[domain "A" { values = { "Australia" }, auto_correct = 0.8 }
      domain "B" { values = { "Australia" }, suggest = false, required = true }]]
    assert.equal("Australia|Corrected|Similar value", judged(kb, "A", "Austrlia"))
    assert.equal("Austrlia|Unknown|New value", judged(kb, "B", "Austrlia"))
    assert.equal("nil|Invalid|A value is required", judged(kb, "B", nil))
  end)

  it("rewrites whole terms, normalizes and formats", function()
    local kb =
      tw.knowledge_base [[domain "A" { values = { "Acme Incorporated" }, terms = { ["Inc."] = "Incorporated" } }
      domain "B" { values = { "St. John's" }, normalize = true, format = "upper" } domain "C" { format = "proper" }]]
    assert.equal("Acme Incorporated|Corrected|Term based relation", judged(kb, "A", "acme INC."))
    assert.equal("Zinc. Incorporated x|Unknown|Term based relation", judged(kb, "A", "Zinc. inc. x"))
    assert.equal("ST. JOHN'S|Correct|Domain value", judged(kb, "B", "st-johns"))
    assert.equal("Émile O'Neil", (kb:check("C", "éMILE o'neil")))
  end)

  it("reads and formats typed values", function()
    local kb = tw.knowledge_base [[
      domain "Day" { type = "date(dd/MM/yyyy)", nulls = { "never", "1900-01-01" }, format = "yyyy.MM.dd",
        rules = { rule("Recent", at_least "2020-01-01") } }
      domain "Qty" { type = "int", values = { 1 }, corrections = { one = 1, [-1] = 1 } }
      domain "Price" { type = "decimal(9,2)", format = "#,##0.00", rules = { rule("Range", between(0.5, 5000)) } }
      domain "Flag" { type = "bool", values = { false } }]]
    assert.equal("2024.02.01", (kb:check("Day", "01/02/2024")))
    assert.equal("2024.02.01", (kb:check("Day", tw.date(2024, 2, 1))))
    assert.equal("01/02/2019|Invalid|Failed rule 'Recent'", judged(kb, "Day", "01/02/2019"))
    assert.equal("nil|Corrected|Null word", judged(kb, "Day", "01/01/1900"))
    assert.equal("nil|Corrected|Null word", judged(kb, "Day", "Never"))
    assert.same(
      { 1, 1, 1, 7 },
      { kb:check("Qty", "01"), kb:check("Qty", "One"), kb:check("Qty", -1), (kb:check("Qty", "7")) }
    )
    assert.equal("x|Invalid|Not a whole number", judged(kb, "Qty", "x"))
    assert.equal("1,234.50", (kb:check("Price", "1234.5")))
    assert.equal("0.4|Invalid|Failed rule 'Range'", judged(kb, "Price", 0.4))
    assert.equal("false|Correct|Domain value", judged(kb, "Flag", false))
  end)

  for condition, values in pairs {
    ["length_equal_to(2)"] = { "éa", "a" },
    ["length_at_most(2)"] = { "éa", "abc" },
    ['equal_to "a"'] = { "A", "b" },
    ['not_equal_to "a"'] = { "b", "A" },
    ['in_list { "a", "b" }'] = { "B", "c" },
    ['not_in_list("a", "b")'] = { "c", "b" },
    ['contains "É"'] = { "aéb", "aeb" },
    ['does_not_contain " "'] = { "ab", "a b" },
    ['begins_with "a"'] = { "Ab", "ba" },
    ['ends_with "a"'] = { "bA", "ab" },
    is_numeric = { "-1.5", "0x10" },
    ["is_date()"] = { "2024-02-29", "2023-02-29" },
    ['matches_pattern "AA:000[-0]"'] = { "dé:257-1", "df:25" },
    ['does_not_match_pattern "0.0"'] = { "1x2", "1.2" },
    ['contains_pattern "00"'] = { "a12", "a1" },
    ['does_not_contain_pattern "0"'] = { "a", "a1" },
    ['matches_regex "a|ab"'] = { "ab", "abc" },
    ['does_not_match_regex "[1-5]+"'] = { "123456", "123" },
    ['contains_regex "b+"'] = { "abc", "ac" },
    ["greater_than(9)"] = { "10", "9" },
    ["less_than(9)"] = { "8", "x" },
    ['any_of(contains "a", all_of { contains "b", contains "c" })'] = { "cb", "b" },
    ['function(value) return not value:find "%d" end'] = { "a", "a1" },
  } do
    it("has the condition " .. condition, function()
      local kb = tw.knowledge_base(('domain "A" { rules = { rule("R", %s) } }'):format(condition))
      assert.equal("Unknown", (select(2, kb:check("A", values[1]))))
      assert.equal("Invalid", (select(2, kb:check("A", values[2]))))
    end)
  end

  it("validates and corrects across domains", function()
    local kb = tw.knowledge_base [[
      composite "Place" { domains = { "City", "Country" }, rules = {
        rule("London", { when = { City = "London" }, set = { Country = "United Kingdom" } }),
        rule("Paris", { when = { City = "Paris" }, expect = { Country = in_list { "France", "USA" } } }),
        rule("Differ", function(row) return row.City ~= row.Country end) } }
      domain "City" { synonyms = { London = { "Londres" } }, leading_values = false }
      domain "Country" { format = "upper" }]]
    local values, statuses, reasons = kb:check("Place", { City = "londres", Country = "France" })
    assert.same({ City = "Londres", Country = "UNITED KINGDOM" }, values)
    assert.same({ City = "Correct", Country = "Corrected" }, statuses)
    assert.equal("Corrected by rule 'London'", reasons.Country)
    assert.equal("Failed rule 'Paris'", select(3, kb:check("Place", { City = "Paris", Country = "Peru" })).Country)
    assert.equal("Invalid", select(2, kb:check("Place", { City = "X", Country = "X" })).City)
    assert.same({ "City", "Country" }, kb:composites()[1].members)
  end)

  it("includes files once, and reads values from a CSV beside them", function()
    folder:write("list.csv", 'Code,Name\nKR,"Korea, South"\n')
    folder:write("b.lua", 'domain "B" { values_from = { "list.csv", column = "name" } }')
    folder:write("a.lua", '\239\187\191version(1)\r\ninclude "b.lua"\r\ninclude "./b.lua"')
    assert.equal("Korea, South", (tw.knowledge_base(folder.path .. "/a.lua"):check("B", "korea, south")))
    folder:write("b.lua", '\ninclude "a.lua"')
    mistake(folder.path .. "/a.lua", "b.lua:2:", "loop")
  end)

  it("reports mistakes at load, with the line", function()
    mistake('domain "A" {\ninvalid = { "x" },\ncorrections = { y = "x" } }', "rules:3:", "which is invalid")
    mistake('domain "A" {\ncorrections = { a = "b", b = "a" } }', "rules:2:", '"a" to "b" to "a"')
    mistake('domain "A" {\nvalus = {} }', "rules:2:", 'Did you mean "values"')
    mistake('domain "A" {\nrules = { rule("R", contans "x") } }', "rules:2:", 'Did you mean "contains"')
    mistake('domain "A" {\nrules = { rule("R", contains) } }', "rules:2:", "needs its operand")
    mistake('domain "A" {\nrules = { rule("R", matches_regex "(") } }', "rules:2:", "not a regular expression")
    mistake('domain "A" { type = "int",\nvalues = { "x" } }', "rules:2:", "not a whole number")
    mistake('domain "A" { values = { "x" }, invalid = { "X" } }', "both values and invalid")
    mistake('domain "A" {}\ndomain "a" {}', "rules:2:", "already defined")
    mistake('domain "A" {}\ncomposite "C" { domains = { "A", "Z" } }', "rules:2:", 'no domain "Z"')
    mistake('\ndomain "A" {,}', "rules:2:")
    mistake("version(2)\n", "rules:1:", "version 2")
  end)

  it("keeps a rule file to itself", function()
    for _, name in ipairs { "io", "os", "ffi", "require", "load", "debug", "getmetatable" } do
      mistake("\nlocal x = " .. name, "rules:2:", "unknown name")
    end
    mistake { text = string.dump(function() end) }
    tw.knowledge_base 'string.upper = nil domain "A" {}'
    assert.equal("A", ("a"):upper())
  end)

  it("names the line of an error in a Lua rule", function()
    local kb = tw.knowledge_base 'domain "A" { rules = { rule("R", function(value)\nreturn value.x.y end) } }'
    support.contains(tostring(select(2, pcall(kb.check, kb, "A", "v"))), "rules:2:", '"v"')
  end)

  it("does not correct a value that is equally like two others", function()
    local kb = tw.knowledge_base [[
      domain "D" { values = { "Iran", "Iraq" }, synonyms = { Oman = { "Omen" } }, auto_correct = 0.7 }
    ]]
    assert.same({ "Irak", "Suggested" }, { unpack({ kb:check("D", "Irak") }, 1, 2) })
    assert.same({ "Oman", "Corrected" }, { unpack({ kb:check("D", "Omin") }, 1, 2) })
  end)
end)
