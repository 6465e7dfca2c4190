local support = require "spec.support"

describe("write_excel", function()
  local folder = support.folder(before_each, after_each)

  local function part(name)
    local result = folder:shell("unzip -tq out.xlsx >&2 && unzip -p out.xlsx xl/" .. name .. ".xml")
    assert.equal(0, result.status, result.stderr)
    return result.stdout
  end

  local function job(columns, given)
    return ('tw.read_csv("in.csv", { columns = %s }):write_excel("out.xlsx", %s); tw.run()'):format(
      columns,
      given or "{}"
    )
  end

  ---The cells below the header of a column of this type; those of text start with an apostrophe.
  local function cells(type, values, given)
    folder:write("in.csv", support.lines("A", #values, function(i) return '"' .. values[i] .. '"' end))
    folder:succeeds(job(("%q"):format("A " .. type), given))
    local found = {}
    for cell in part("worksheets/sheet1"):gmatch "<c .-</c>" do
      found[#found + 1] = cell:match "<v>(.*)</v>" or "'" .. cell:match "<t[^>]*>(.*)</t>"
    end
    assert.equal("'A", table.remove(found, 1))
    return found
  end

  it("writes typed cells under a bold, frozen header, and no cell for a NULL", function()
    folder:write("in.csv", "Name,Qty,Ok\nA name of twenty-four ch,,true\n x,5,false\n")
    folder:succeeds(job '{ "Qty int", "Ok bool" }')
    support.contains(
      part "worksheets/sheet1",
      '<dimension ref="A1:C3"/>',
      'state="frozen"',
      'max="1" width="29"',
      '<c r="A1" s="1" t="inlineStr">',
      '</c><c r="C2" t="b"><v>1</v>',
      '<t xml:space="preserve"> x</t>',
      '<c r="B3" s="3"><v>5</v>'
    )
    support.contains(part "styles", "<font><b/>", 'formatCode="0"')
    folder:succeeds(job('"Qty int"', "{ header = false }"))
    assert.is_nil(part("worksheets/sheet1"):find "frozen")
    support.contains(part "worksheets/sheet1", '<c r="B2" s="3"><v>5</v>')
  end)

  it(
    "keeps text as text",
    function()
      assert.same({
        "'=1+1",
        "'007",
        "'_x005F_x0041_",
        "'a_x0001_&#13;\n",
        "'&lt;&amp;&gt;",
        "'_x005F_x0041_x0002_",
        "'_xFFFF_é",
        "'",
      }, cells("string", { "=1+1", "007", "_x0041_", "a\1\r\n", "<&>", "_x0041\2", "\239\191\191é", "" }))
    end
  )

  it("writes numbers past 15 digits as text", function()
    assert.same(
      { "-999999999999999", "'1000000000000000" },
      cells("bigint", { "-999999999999999", "1000000000000000" })
    )
    assert.same(
      { "1.5000000000000000", "0.0123456789012345", "'0.1234567890123456", "0.0000000000000000" },
      cells("decimal(38,16)", { "1.5", "0.0123456789012345", "0.1234567890123456", "0" })
    )
    assert.same({ "0.30000000000000004" }, cells("double", { "0.30000000000000004" }))
  end)

  it("writes dates as serial numbers, or as text where none fits", function()
    assert.same(
      { "43221", "61", "'1900-02-28", "'1753-01-01", "2958465" },
      cells("date", { "2018-05-01", "1900-03-01", "1900-02-28", "1753-01-01", "9999-12-31" })
    )
    assert.same({ "0.75", "0" }, cells("time", { "18:00:00", "00:00:00" }))
    local moments = { "2018-05-01 12:00:00", "2018-05-01 12:00:00.000001" }
    assert.same({ "43221.5", "'" .. moments[2] }, cells("timestamp", moments))
    assert.same({ "43221.5", "43221.5" }, cells("timestamp", moments, '{ formats = "A g" }'))
    support.contains(cells("timestamptz", { "2018-05-01 12:00:00+02:00" })[1], "'2018-05-01", "+02:00")
  end)

  it("gives read_excel the same rows back", function()
    local columns = '{ "Id bigint", "Price decimal(9,2)", "Day date", "At timestamp", "Time time", "Ok bool" }'
    local rows = "Text,Id,Price,Day,At,Time,Ok\n"
      .. "=1+1,1234567890123456789,0.30,2018-05-01,2018-05-01 13:30:00.125,23:59:59,true\n"
      .. "_x0041_\1<é>,-5,,1753-01-01,9999-12-31 23:59:59,00:00:00,false\n"
    folder:write("in.csv", rows)
    folder:succeeds(job(columns))
    assert.equal(
      folder:csv(('tw.read_csv("in.csv", { columns = %s })'):format(columns)),
      folder:csv(('tw.read_excel("out.xlsx", { columns = %s })'):format(columns))
    )
  end)

  it("turns patterns into Excel's formats", function()
    for _, case in ipairs {
      { "date", "2018-05-01", "dd/MM/yyyy", [[dd\/mm\/yyyy]] },
      { "timestamp", "2018-05-01", "d MMM 'at' h:mm:ss.ff tt", [[d\ mmm\ \a\t\ h:mm:ss.00\ AM/PM]] },
      { "int", "1", "#,##0.00 €;(0)", [[#,##0.00\ \€;\(0\)]] },
      { "double", "1", "N1", "#,##0.0" },
      { "double", "1", "0.0E+00", "0.0E+00" },
    } do
      cells(case[1], { case[2] }, ("{ formats = { %q } }"):format("A " .. case[3]))
      support.contains(part "styles", ('formatCode="%s"'):format(case[4]))
    end
    folder:fails(job('"A timestamp"', '{ formats = "A HH:mm zzz" }'), 'column "A"', "Excel has no format like")
  end)

  it("puts sheets in the order of the script, however the path is spelled", function()
    folder:write("in.csv", "A\n2\n1\n")
    folder:succeeds [[local rows = tw.read_csv("in.csv", { columns = "A int" })
      rows:sort("A"):write_excel("out.xlsx", { sheet = "R&D" })
      rows:filter("A > 5"):write_excel("./out.xlsx", { sheet = "None" }); tw.run()]]
    support.contains(part "workbook", '<sheet name="R&amp;D" sheetId="1" r:id="rId1"/><sheet name="None"')
    support.contains(part "worksheets/sheet1", '<c r="A2" s="3"><v>1</v>')
    support.contains(part "worksheets/sheet2", '<dimension ref="A1:A1"/>')
    assert.same({ "in.csv", "job.lua", "out.xlsx" }, folder:list())
  end)

  it("refuses a sheet twice, a file that another writer has, and names that Excel refuses", function()
    folder:write("in.csv", "A\n1\n")
    local start = 'local rows = tw.read_csv "in.csv"; '
    folder:fails(start .. 'rows:write_excel "o.xlsx"; rows:write_excel("o.xlsx", { sheet = "SHEET1" })', "already")
    folder:fails(start .. 'rows:write_csv "o.out"; rows:write_excel "o.out"', "is written already")
    folder:fails(start .. 'rows:write_excel "o.xls"', ".xlsx")
    for _, name in ipairs { "", ("x"):rep(32), "a/b", "'a", "History", "\255" } do
      folder:fails(job("nil", ("{ sheet = %q }"):format(name)), "sheet")
    end
  end)

  it("fails on too long a text, and leaves the old file", function()
    assert.same({ "'" .. ("é"):rep(32767) }, cells("string", { ("é"):rep(32767) }))
    local old = folder:read "out.xlsx"
    folder:write("in.csv", "A\nfine\n" .. ("😀"):rep(16384) .. "\n")
    folder:fails(job "nil", "in.csv", "line 3", "32767 characters")
    assert.equal(old, folder:read "out.xlsx")
    assert.same({ "in.csv", "job.lua", "out.xlsx" }, folder:list())
  end)

  it("fills a sheet with the same bytes however the work is cut, and fails one row later", function()
    folder:shell "seq 1048576 > in.csv"
    folder:succeeds(job '"[1] int"', "--quiet --threads 1")
    local first = folder:read "out.xlsx"
    support.contains(part("worksheets/sheet1"):sub(-99), '<c r="A1048576" s="3"><v>1048576</v></c></row></sheetData>')
    folder:succeeds("tw.settings { block_size = 5000 }; " .. job '"[1] int"', "--quiet --threads 4")
    assert.is_true(first == folder:read "out.xlsx")
    folder:shell "echo 0 >> in.csv"
    folder:fails(job '"[1] int"', "line 1048577", "1,048,576 rows")
  end)

  it("names columns up to XFD, and refuses more", function()
    local function wide(count)
      local names = {}
      for i = 1, count - 1 do
        names[i] = "c" .. i
      end
      folder:write("in.csv", (table.concat(names, ",") .. "\n"):rep(2))
      return 'tw.read_csv("in.csv"):derive("Last = 1"):write_excel "out.xlsx"; tw.run()'
    end
    folder:succeeds(wide(16384))
    support.contains(part "worksheets/sheet1", '"Z2"', '"AA2"', '"ZZ2"', '"AAA2"', '"XFD2"')
    folder:fails(wide(16385), "16,384 columns")
  end)

  it("refuses the name of another format", function()
    folder:fails('tw.rows("A", { { "x" } }):write_excel "out.csv"', "would hold .xlsx")
  end)
end)
