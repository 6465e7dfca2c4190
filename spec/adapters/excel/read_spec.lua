local support = require "spec.support"
local xlsx = require "spec.support.xlsx"

describe("read_excel", function()
  local folder = support.folder(before_each, after_each)

  local function source(book, options)
    folder:write("in.xlsx", type(book) == "table" and xlsx.book(book) or book)
    return ('tw.read_excel("in.xlsx", { %s })'):format(options or "")
  end
  local function read(book, options) return folder:csv(source(book, options)) end
  local function refuses(book, options, ...) folder:fails(source(book, options) .. ":discard(); tw.run()", ...) end
  local function styled(style, value) return ('<c s="%d"><v>%.17g</v></c>'):format(style, value) end

  -- Each case is a cell and the text that it should give.
  local function check_cells(cases, book, options)
    local rows, lines = { { "A" } }, { "A" }
    for i, case in ipairs(cases) do
      rows[i + 1], lines[i + 1] = { case[1] }, case[2]
    end
    book[1] = { rows }
    assert.equal(table.concat(lines, "\n") .. "\n", read(book, options))
  end

  it("gives numbers Excel's 15 digits", function()
    check_cells({
      { 0.1 + 0.2, "0.3" },
      { -1 / 3, "-0.333333333333333" },
      { 1e-7, "0.0000001" },
      { 99.99999999999999, "100" },
      { 1234567890123456, "1234567890123456" },
      { 1.2345678901234567e19, "12345678901234600000" },
      { 1.5e300, "1.5e+300" },
      { "<c><v>1.50</v></c>", "1.5" },
      { "<c><v>-0</v></c>", "0" },
    }, {})
    check_cells({ { 0.1 + 0.2, "0.30" } }, {}, 'columns = "A decimal(9,2)"')
  end)

  it("tells dates, times and durations by their formats", function()
    local formats = { 14, 21, "[h]:mm", "[$MYR] 0.00", '0 "days"', "[Red]d mmm", "mm:ss.0", "h:mm AM/PM" }
    check_cells({
      { styled(1, 43221), "2018-05-01" },
      { styled(1, 43221.5625), "2018-05-01 13:30:00" },
      { styled(1, 43221.9999999), "2018-05-02" },
      { styled(1, 59), "1900-02-28" },
      { styled(1, 61), "1900-03-01" },
      { styled(1, 1e9), "1000000000" },
      { styled(2, 0.25), "06:00:00" },
      { styled(3, 5.5), "132:00:00" },
      { styled(4, 12.5), "12.5" },
      { styled(5, 3), "3" },
      { styled(6, 43221), "2018-05-01" },
      { styled(7, 61.25 / 86400), "00:01:01" },
      { styled(8, 0.75), "18:00:00" },
      { '<c t="d"><v>2018-05-01T13:30:00.000Z</v></c>', "2018-05-01 13:30:00" },
    }, { formats = formats })
    check_cells({ { styled(1, 41759), "2018-05-01" } }, { formats = formats, date1904 = 1 })
    check_cells({ { styled(7, 61.25 / 86400), "00:01:01.25" } }, { formats = formats }, 'columns = "A time"')
  end)

  it("applies a pattern or a locale to text only", function()
    local cases = { { "02-05-2018", "2018-05-02" }, { styled(1, 43221), "2018-05-01" } }
    check_cells(cases, { formats = { 14 } }, 'columns = "A date(dd-MM-yyyy)"')
    check_cells({ { "1.234", "1234" }, { 1.234, "1.234" } }, {}, 'columns = "A double", locale = "de-DE"')
  end)

  it(
    "reads text however it is spelt",
    function()
      check_cells({
        { '<c t="s"><v>1</v></c>', "rich text" },
        { "a &amp; &#x20AC;<!-- </row> -->", "a & €" },
        { "<![CDATA[<row>&amp;]]>", "<row>&amp;" },
        { "_x0041__x005F_x0041__xD83D__xDE00_", "A_x0041_😀" },
        { "a\r\nb", '"a\nb"' },
        { '<c t="str"><f>A1&amp;"x"</f><v>cached</v></c>', "cached" },
        { "<c t='b' ><v>1</v></c>", "True" },
        { '<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', "#DIV/0!" },
      }, { strings = "<si/><si><r><rPr><b/></rPr><t>rich </t></r><r><t>text</t></r><rPh><t>guide</t></rPh></si>" })
    end
  )

  it("numbers rows and cells that have no reference, across pieces and with prefixes", function()
    local rows = support.lines(
      "",
      30000,
      function(i) return ("<x:row><x:c/><x:c><x:v>%d</x:v></x:c></x:row>"):format(i) end
    )
    local book = { { "<?xml version='1.0'?><x:worksheet><x:sheetData>" .. rows .. "</x:sheetData></x:worksheet>" } }
    assert.equal("Column1,Column2\n,29999\n", read(book, 'header = false, range = "29999:29999"'))
    support.same_text(support.lines("1", 29997, function(i) return i + 1 end), read(book, "skip = 0, skip_last = 2"))
    assert.equal("Column1\n7\n", read({ { '<row><c r="A5"><v>7</v></c></row>' } }, 'header = false, range = "A5"'))
  end)

  it("finds a table at B3 below its title, and passes over blank rows", function()
    local book = { { { { "Sales" }, {}, { false, "Id", "Name", "Qty" }, { false, 1, "a", 2 }, {}, { false, 2 } } } }
    assert.equal("Id,Name,Qty\n1,a,2\n2,,\n", read(book))
    assert.equal("Id,Name,Qty\n1,a,2\n", read(book, "skip = 2, skip_last = 1"))
    assert.equal("Name,Qty\na,2\n", read(book, 'range = "C3:D4"'))
    assert.equal(
      "A,B,C,D\n,2,,\n",
      read(book, 'header = false, skip = 4, columns = { "A int", "B int", "C int", "D int" }')
    )
    refuses(book, 'range = "D4:C3"', "range must be like")
  end)

  it("reads the gaps in a single column as NULLs", function()
    local stream = source { { { { "A" }, { 1 }, {}, { 3 }, {} } } } .. ':derive "B = ISNULL(A)"'
    assert.equal("A,B\n1,False\n,True\n3,False\n", folder:csv(stream))
  end)

  it("chooses sheets", function()
    local book = {
      { { { "A" }, { 0 } }, name = "Lists", state = "hidden" },
      { { { "A" }, { 1 } }, name = "May" },
      { "", name = "Empty" },
      { { { "B", "A" }, { 3, 2 } }, name = "June" },
    }
    assert.equal("A\n1\n", read(book))
    assert.equal("A\n0\n", read(book, "sheet = 1"))
    assert.equal("B,A\n3,2\n", read(book, 'sheet = "june"'))
    assert.equal("A,B\n1,\n2,3\n", read(book, 'sheet = "*"'))
    refuses(book, 'sheet = "Jun"', "has no sheet", "June")
    local both = source(book) .. ':union(tw.read_excel("in.xlsx", { sheet = 1 }))'
    assert.equal("A\n1\n0\n", folder:csv(both))
  end)

  it("makes row errors of cells that cannot be trusted", function()
    local function below_header(row) return { { { { "A", "B" }, { 1, 2 }, { 1, 2 }, row } } } end
    refuses(below_header { 1, "<c><f>A1</f><v></v></c>" }, "", "row 4", "formula in B4 has no stored result")
    refuses(below_header { 1, 2, "stray" }, "", "cell C4 is outside", "stray")
    refuses(below_header { 1, '<c t="e"><v>#N/A</v></c>' }, 'columns = "B int"', "sheet S", "row 4", "#N/A")
  end)

  it("comes to the end of a part that has no bytes", function()
    local parts = {
      ["xl/workbook.xml"] = '<workbook><sheet name="S" r:id="r1"/></workbook>',
      ["xl/_rels/workbook.xml.rels"] = '<Relationships><Relationship Id="r1" Type="x/worksheet" Target="s.xml"/>'
        .. "</Relationships>",
      ["xl/sharedStrings.xml"] = "",
      ["xl/s.xml"] = "",
    }
    refuses(xlsx.zip(parts), "", "damaged", "cut short")
    parts["xl/s.xml"] = "<worksheet><sheetData>" .. xlsx.rows { { "A" }, { 1 } } .. "</sheetData></worksheet>"
    folder:write("in.xlsx", xlsx.zip(parts))
    assert.equal("A\n1\n", folder:csv 'tw.read_excel("in.xlsx")')
  end)

  it("names what is not a sound workbook", function()
    local sound = xlsx.book { { { { "A" }, { 12345 } } } }
    refuses("<html><table>", "", "in.xlsx", "it is HTML")
    refuses("a,b\n1,2\n", "", "read_csv")
    refuses("", "", "it is empty")
    refuses(xlsx.zip { ["a.txt"] = "a" }, "", "not a workbook")
    refuses(sound:sub(1, -40), "", "damaged", "cut short")
    refuses((sound:gsub("12345", "12346")), "", "damaged", "checksum")
    refuses({ { '<row r="1"><c t="s"><v>7</v></c></row>' } }, "", "shared string")
    refuses({ { '<row r="2"><c><v>1</v></c></row><row r="1"><c><v>1</v></c></row>' } }, "", "row 1 comes after row 2")
    refuses({ { "<?xml version='1.0'?><worksheet><sheetData><row/>" } }, "", "cut short")
    refuses({ { "<?xml version='1.0'?><!DOCTYPE a><worksheet/>" } }, "", "not well-formed")
    refuses({ { ('<row r="1"><c><v>1</v></c></row>'):rep(2) } }, "", "row 1 is given twice")
    refuses({ { { { "\255" } } } }, "", "not UTF-8")
    refuses({ { "" }, sizes = { ["xl/s1.xml"] = 2e9 } }, "", "limit of 500 times")
  end)

  it("ignores a stray space beside the table", function()
    folder:succeeds [[
      tw.rows({ "A", "B", "C" }, { { "A", "B" }, { "x", "y", " " } }):write_excel("in.xlsx", { header = false })
      tw.run()
    ]]
    assert.equal("A,B\nx,y\n", folder:csv 'tw.read_excel "in.xlsx"')
  end)
end)
