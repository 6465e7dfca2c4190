local support = require "spec.support"

describe("a slip that would give a wrong result", function()
  local folder = support.folder(before_each, after_each)
  before_each(function() folder:write("in.csv", "A,B\n1,2\n10,3\nn/a,4\n9,5\n") end)
  local READ = 'tw.read_csv("in.csv")'

  it("is refused: an argument too many", function()
    folder:fails(READ .. ':select("A", "B")', 'select takes one argument, so "B" is too many', '{ "A", "B" }')
    folder:fails(READ .. ':drop("A", "B")', "too many")
    folder:fails(READ .. ":limit(1, 2)", "2 is too many")
    folder:fails(READ .. ':sort("A", "B")', '{ "A", "B" }')
    folder:fails(READ .. ':select "A, B"', '{ "A", "B" }')
    folder:fails(READ .. ':derive { Total = "A + B" }', "list of phrases")
    folder:fails([[tw.knowledge_base 'domain "D" { rules = { rule("r", contains("a", "b")) } }']], "one operand")
  end)

  it("is refused: text that is mostly numbers, used as numbers", function()
    folder:fails(READ .. ':derive "C = A + B"', "looks like numbers")
    folder:fails(READ .. ':sort "A"', "looks like numbers")
  end)

  it("is refused: numbers as text, from any source", function()
    folder:write("in.json", '[{"A":9,"B":{"C":"10"}}]')
    folder:write("in.txt", "10\n 9\n")
    folder:write("money.csv", "A;B\n$9.00;9,50 €\n(10.00);10,00 €\n")
    folder:succeeds(READ .. ':write_excel "in.xlsx"; tw.run()')
    for _, source in ipairs {
      'tw.read_json "in.json"',
      'tw.read_json("in.json", { columns = "A = B.C" })',
      'tw.read_excel "in.xlsx"',
      'tw.read_fixed("in.txt", { columns = "A", widths = { 2 } })',
      'tw.read_csv "money.csv"',
      'tw.read_csv("money.csv"):select "A = B"',
      READ .. ':derive "A = TRIM(B)"',
    } do
      folder:fails(source .. ':sort "A"', "looks like numbers")
    end
    assert.equal("A\n9\n", folder:csv 'tw.read_json("in.json", { columns = "A string" }):sort "A"')
  end)

  it("is explained: a function of SQL or Excel", function() folder:fails('tw.eval "IIF(TRUE, 1, 2)"', "? a : b") end)

  it("is refused: a file of another format", function()
    folder:fails(READ .. ':write_csv "out.xlsx"', "write_excel")
    folder:fails(READ .. ':write_excel "out.csv"', "would hold .xlsx")
    folder:fails(READ .. ':write_csv("-", { delimiter = "tab" })', [[write "\t"]])
    folder:succeeds(READ .. ':write_excel "in.xlsx"; ' .. READ .. ':write_json "in.json"; tw.run()')
    folder:fails('tw.read_csv "in.xlsx"', "tw.read_excel")
    folder:fails('tw.read_csv "in.json"', "tw.read_json")
    folder:write("page.csv", "<!DOCTYPE html>\n<p>Please log in</p>\n")
    folder:fails('tw.read_csv "page.csv"', "a web page")
  end)
end)

describe("a value", function()
  local folder = support.folder(before_each, after_each)

  it("that is a number keeps its size on its way through a text column, under a locale", function()
    folder:succeeds [[
      local s = tw.rows("P double", { { 1.234 } })
      s:write_excel "p.xlsx"; s:write_json "p.json"; tw.run()
    ]]
    for _, source in ipairs {
      'tw.read_excel "p.xlsx"',
      'tw.read_json "p.json"',
      'tw.rows("P", { { 1.234 } })',
      [[tw.rows("P", { { "1,234" } }):cleanse(tw.knowledge_base 'domain "P" { type = "double" }', "P"):select "P"]],
      'tw.source { columns = "P", rows = function(out) out:add().P = tw.decimal "1.234" end }',
    } do
      assert.equal('P\n"1,234"\n', folder:csv('tw.settings { locale = "de-DE" }; ' .. source .. ':convert "P double"'))
    end
  end)

  it("that is a decimal goes through tonumber", function()
    local printed = folder:succeeds 'print(tonumber(tw.decimal "19.90"), tonumber "x", tonumber("ff", 16))'
    assert.equal("19.9\tnil\t255\n", printed)
    local rules = [[
      domain "D" { type = "decimal(9,2)", rules = { rule("r", function(v) return tonumber(v) > 1 end) } }
    ]]
    assert.equal("Unknown", select(2, require("tideway").knowledge_base(rules):check("D", "10")))
    local source = 'tw.source { columns = "P", rows = function() math.floor(tw.decimal(1)) end }'
    folder:fails(source .. ":discard(); tw.run()", ":tonumber()")
  end)

  it("that is blank matches nothing, as NULL does", function()
    local rows = 'tw.rows("N", { { "" }, { " " }, { "" } })'
    assert.equal("GroupId\n1\n2\n3\n", folder:csv(rows .. ':fuzzy_group({ on = "N" }):select "GroupId"'))
    folder:fails(("%s:fuzzy_lookup(%s, { on = 'N' }):discard(); tw.run()"):format(rows, rows), "unmatched")
  end)

  it("that is equally like two others is not corrected to either", function()
    local kb = require("tideway").knowledge_base [[
      domain "D" { values = { "Iran", "Iraq" }, synonyms = { Oman = { "Omen" } }, auto_correct = 0.7 }
    ]]
    assert.same({ "Irak", "Suggested" }, { unpack({ kb:check("D", "Irak") }, 1, 2) })
    assert.same({ "Oman", "Corrected" }, { unpack({ kb:check("D", "Omin") }, 1, 2) })
  end)
end)

describe("a column's name", function()
  local folder = support.folder(before_each, after_each)

  it("matches a header that is wrapped, or spaced in another way", function()
    folder:write("in.csv", '"Order\r\nNo",Net\194\160Price,Qty\194\160,Unit  Cost\n1,2,3,4\n')
    local sum = [=[
      tw.read_csv("in.csv", { columns = { "[Order No] int", "[Net Price] int", "Qty int", "[Unit Cost] int" } })
        :derive("S = [Order No] + [Net Price] + Qty + [Unit Cost]"):select "S"
    ]=]
    assert.equal("S\n10\n", folder:csv(sum))
  end)
end)

describe("a file", function()
  local folder = support.folder(before_each, after_each)

  it("may end in Ctrl-Z", function()
    folder:write("two.csv", "A,B\r\n1,2\r\n\26")
    folder:write("one.csv", "A\r\n1\r\n\26")
    assert.equal("A,B\n1,2\n", folder:csv 'tw.read_csv "two.csv"')
    assert.equal("A\n1\n", folder:csv 'tw.read_csv "one.csv"')
    assert.equal("A,B\n1,2\n", folder:csv 'tw.read_fixed("two.csv", { header = true, widths = { 1, 1, 1 } }):drop ","')
  end)

  it("is not read with a title of several cells for its header", function()
    for text, line in pairs {
      ["Sales May,,Page 1\nItem,Qty,Price\na,1,2.5\n"] = 2,
      ["Customer,Acme,\nPeriod,May,\n,,\nItem,Qty,Price\na,1,2.5\n"] = 4,
      ["Report for May, 2024\n\nName,Amount\nAda,1\n"] = 3,
      ["Account:,Main\nFrom:,May\n\nDate,Amount\n2024-01-01,5\n"] = 4,
    } do
      folder:write("in.csv", text)
      folder:fails('tw.read_csv "in.csv"', "below a title, on line " .. line)
    end
    folder:write("in.csv", ",A,B\nx,1,n/a\ny,1,2\n")
    assert.equal("Column1,A,B\nx,1,n/a\ny,1,2\n", folder:csv 'tw.read_csv "in.csv"')
  end)

  it("does not lose its first row to a header that it lacks", function()
    folder:write("in.csv", "1001,Ada,2024-05-01\n1002,Bob,2024-05-02\n")
    folder:fails('tw.read_csv "in.csv"', "line 1 looks like data", "header = false")
    assert.equal("1001\n1002\n", folder:csv 'tw.read_csv("in.csv", { skip = 0 }):select "1001"')
    folder:write("in.csv", "Item,2023,2024\na,1,2\n")
    assert.equal("2024\n2\n", folder:csv 'tw.read_csv("in.csv"):select "2024"')
  end)

  it("may end every record but the header with a delimiter", function()
    folder:write("in.csv", "A|B\nx|1|\ny|2|\n")
    assert.equal("A,B\nx,1\ny,2\n", folder:csv 'tw.read_csv "in.csv"')
    folder:write("in.csv", "Name,Note\nAda,x\nSmith, John,\n")
    folder:fails('tw.read_csv("in.csv"):discard(); tw.run()', "line 3", "too many fields")
  end)

  it("may have spaces around a word for NULL, outside text columns", function()
    folder:write("in.csv", "A,B\n $ - , $ - \n")
    assert.equal("A,B\n, $ - \n", folder:csv 'tw.read_csv("in.csv", { columns = "A int", null = "$ -" })')
  end)

  it("is refused with the option that would read it", function()
    folder:write("in.csv", "A\n$5.00\n")
    folder:fails('tw.read_csv("in.csv", { columns = "A double" }):discard(); tw.run()', "need a locale")
    folder:write("in.csv", "A\n1,5\n2,5\n")
    folder:fails('tw.read_csv("in.csv"):discard(); tw.run()', "set a delimiter")
  end)

  it("may have a stray space beside its table", function()
    folder:succeeds [[
      tw.rows({ "A", "B", "C" }, { { "A", "B" }, { "x", "y", " " } }):write_excel("in.xlsx", { header = false })
      tw.run()
    ]]
    assert.equal("A,B\nx,y\n", folder:csv 'tw.read_excel "in.xlsx"')
  end)

  it("may be a JSON array under the name of JSON Lines", function()
    folder:write("in.jsonl", '[\n{"A":1},\n{"A":2}\n]\n')
    assert.equal("A\n1\n2\n", folder:csv 'tw.read_json "in.jsonl"')
  end)
end)
