local support = require "spec.support"

local CLEAN = "Name,Qty,City\nAda,1,Rome\nBo,2,Oslo\n"

describe("read_csv, given a file as people save it,", function()
  local folder = support.folder(before_each, after_each)

  local function read(text, options)
    folder:write("in.csv", text)
    return folder:csv(('tw.read_csv("in.csv", { %s })'):format(options or ""))
  end

  for name, text in pairs {
    semicolons = CLEAN:gsub(",", ";"),
    tabs = CLEAN:gsub(",", "\t"),
    pipes = CLEAN:gsub(",", "|"),
    ["a sep= line"] = "sep=:\r\n" .. CLEAN:gsub(",", ":"),
    ["CR line ends"] = CLEAN:gsub("\n", "\r"),
    ["empty rows"] = "\n,,\nName,Qty,City\n\nAda,1,Rome\n,,\nBo,2,Oslo\n  \n",
    ["a title"] = "Sales report\n" .. CLEAN,
    ["padded titles"] = "Sales;;\nMade on:;2024-01-05;\n;;\n" .. CLEAN:gsub(",", ";"),
    ["a title with a comma"] = "Sales, March\n\n" .. CLEAN:gsub(",", ";"),
    ["empty columns at the right"] = CLEAN:gsub("\n", ",,\n"),
    ["spaces around names"] = CLEAN:gsub("Qty", " Qty "),
  } do
    it("reads " .. name, function() assert.equal(CLEAN, read(text)) end)
  end

  it("trims fields on request", function() assert.equal(CLEAN, read(CLEAN:gsub(",", " , "), "trim = true")) end)

  it("reads delimiters of several characters, wherever a block ends", function()
    for _, delimiter in ipairs { "||", "¦", "~|~" } do
      local function lines(separator)
        return support.lines(
          "a" .. separator .. "b",
          300,
          function(i) return ("x"):rep(i % 70) .. "y" .. separator .. '"q,""|"' end
        )
      end
      assert.equal(lines ",", read(lines(delimiter), ("delimiter = %q"):format(delimiter)))
    end
  end)

  it("tells decimal commas from delimiters, and refuses a real tie", function()
    assert.equal('Column1,Column2\n"1,5",x\n', read("1,5;x\n", "header = false"))
    assert.equal("Tags\n1|2\n3|4\n", read "Tags\n1|2\n3|4\n")
    folder:write("in.csv", "a,b;c\nd,e;f\n")
    folder:fails('tw.read_csv "in.csv"', "in.csv", '","', '";"', "delimiter =")
    assert.equal('"a,b",c\n"d,e",f\n', read("a,b;c\nd,e;f\n", 'columns = "c"'))
  end)

  it("asks for skip where a title could be the header", function()
    folder:write("in.csv", "Name\nSmith, Ann\nJones, Bo\n")
    folder:fails('tw.read_csv "in.csv"', "in.csv", "skip = 0", "skip = 1")
    folder:write("in.csv", "Sales,,\n,2023,2024\nNorth,1,2\n")
    folder:fails('tw.read_csv "in.csv"', "skip = 1")
    folder:write("in.csv", "Notes,,,\nby,,Ann,today\nName,Job,Age,Town\nBo,cook,30,Rome\n")
    folder:fails('tw.read_csv "in.csv"', "skip = 2")
    for _, text in ipairs { ",Report,May\n\nItem,Qty,Price\na,1,2\n", "Report,May,\n\nItem,EU,NA\na,1,2\n" } do
      folder:write("in.csv", text)
      folder:fails('tw.read_csv "in.csv"', "skip = 2")
    end
  end)

  it(
    "keeps a header whose first name is blank, and numbers repeated names",
    function() assert.equal("Column1,a,a_2\n1,2,3\n", read ",a,a\n1,2,3\n") end
  )

  it("keeps a header of figures that are unlike those under them", function()
    for _, names in ipairs { "2019,2020,2021", "2024-01,2024-02,2024-03", "0,1,2", "25%,50%,75%", "0-14,15-64,65+" } do
      assert.equal(names .. "\n5,2.5,1\n", read(names .. "\n5,2.5,1\n"))
    end
    for _, text in ipairs { "1,2,3\n4,5,6\n", "2001,Ann\n17,Bo\n", "2019,7\n2020,9\n", "-1,-5\n3,4\n" } do
      folder:write("in.csv", text)
      folder:fails('tw.read_csv "in.csv"', "line 1 looks like data")
    end
  end)

  it("does not take a row without figures for a better header", function()
    assert.equal("Column1,a,b\ntype,int,real\ncount,3,3\n", read ",a,b\ntype,int,real\ncount,3,3\n")
    assert.equal("Column1,v\nann,NA\nbo,3\n", read ",v\nann,NA\nbo,3\n")
    folder:write("in.csv", ",v\nann,low\nbo,3\n")
    folder:fails('tw.read_csv "in.csv"', "Set skip = 0 or skip = 1")
    assert.equal("Name,Column2,Age\nAnn,Lee,N/A\nBo,Ray,30\n", read "Name,,Age\nAnn,Lee,N/A\nBo,Ray,30\n")
    assert.equal("Item,2019\na,-\nb,3\n", read "Item,2019\n\na,-\nb,3\n")
  end)

  it("does not lose a value that turns up in an empty column", function()
    folder:write("in.csv", "a,b,\n" .. ("1,2,\n"):rep(5000) .. "1,2,3\n")
    folder:fails('tw.read_csv("in.csv"):discard(); tw.run()', "line 5002", "the surplus is: 3")
  end)

  it("reports titles and empty rows", function()
    folder:write("in.csv", "Title\n" .. CLEAN .. "\n")
    local script =
      'tw.read_csv("in.csv"):discard(); local s = tw.run().steps.read_csv; print(s.read, s.skipped, s.notes[1])'
    assert.equal("3\t1\tin.csv: the header is on line 2, below 1 title line\n", folder:succeeds(script))
  end)

  it("refuses a file of another format", function()
    local rows = 'tw.rows("A", { { "x" } })'
    folder:succeeds(rows .. ':write_excel "in.xlsx"; ' .. rows .. ':write_json "in.json"; tw.run()')
    folder:fails('tw.read_csv "in.xlsx"', "tw.read_excel")
    folder:fails('tw.read_csv "in.json"', "tw.read_json")
    folder:write("page.csv", "<!DOCTYPE html>\n<p>Please log in</p>\n")
    folder:fails('tw.read_csv "page.csv"', "a web page")
  end)

  it("passes over a last Ctrl-Z", function()
    folder:write("two.csv", "A,B\r\n1,2\r\n\26")
    folder:write("one.csv", "A\r\n1\r\n\26")
    assert.equal("A,B\n1,2\n", folder:csv 'tw.read_csv "two.csv"')
    assert.equal("A\n1\n", folder:csv 'tw.read_csv "one.csv"')
    assert.equal("A,B\n1,2\n", folder:csv 'tw.read_fixed("two.csv", { header = true, widths = { 1, 1, 1 } }):drop ","')
  end)

  it("takes a delimiter at the end of every record but the header", function()
    folder:write("in.csv", "A|B\nx|1|\ny|2|\n")
    assert.equal("A,B\nx,1\ny,2\n", folder:csv 'tw.read_csv "in.csv"')
    folder:write("in.csv", "Name,Note\nAda,x\nSmith, John,\n")
    folder:fails('tw.read_csv("in.csv"):discard(); tw.run()', "line 3", "too many fields")
  end)
end)

describe("a pattern", function()
  local folder = support.folder(before_each, after_each)

  before_each(function()
    folder:write("a.csv", "Id,Name\n1,x\n")
    folder:write("b.csv", "Id,Name\n")
    folder:write("c.csv", "")
    folder:write("d.csv", "extra;name;ID\ne;y;2\n")
  end)

  it("stacks its files by column name", function()
    local output = folder:csv 'tw.read_csv("*.csv", { columns = "Id int", file_column = "From" })'
    assert.equal("Id,Name,extra,From\n1,x,,a.csv\n2,y,e,d.csv\n", output)
  end)

  it("names the file of a bad row, and the one that lacks a declared column", function()
    folder:fails('tw.read_csv("[ad].csv", { columns = "Name int" }):limit(9):discard(); tw.run()', "a.csv, line 2")
    folder:fails('tw.read_csv("*.csv", { columns = "extra" })', 'no column "extra" in a.csv')
  end)

  it("must match, unless it is optional", function()
    folder:fails('tw.read_csv "*.txt"', "no file matches *.txt", "optional = true")
    assert.equal("Id\n", folder:csv 'tw.read_csv("*.txt", { columns = "Id int", optional = true })')
  end)

  it("holds one file open at a time", function()
    for i = 1, 300 do
      folder:write(("many/%03d.csv"):format(i), "n\n" .. i .. "\n")
    end
    folder:script 'tw.read_csv("many/*"):write_csv "-"; tw.run()'
    assert.equal(support.lines("n", 300, tostring), folder:shell("ulimit -n 40; tideway run job.lua").stdout)
  end)
end)
