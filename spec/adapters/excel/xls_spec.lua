local support = require "spec.support"
local xls = require "spec.support.xls"

local cell, record, label, number, formula = xls.cell, xls.record, xls.label, xls.number, xls.formula
local u16, u32, f64 = xls.u16, xls.u32, xls.f64

describe("read_excel on .xls", function()
  local folder = support.folder(before_each, after_each)

  ---The rows of a file as CSV, in `width` text columns and without a header.
  local function rows(bytes, width, options)
    folder:write("in.xls", bytes)
    local columns = {}
    for i = 1, width or 1 do
      columns[i] = ('"C%d string"'):format(i)
    end
    local source = 'tw.read_excel("in.xls", { header = false, columns = { %s }, %s })'
    return (folder:csv(source:format(table.concat(columns, ", "), options or "")):gsub("^.-\n", ""))
  end

  local function refused(bytes, ...)
    folder:write("in.xls", bytes)
    folder:fails('tw.read_excel("in.xls"):write_csv "-"; tw.run()', "in.xls", ...)
  end

  local function result(kind, value) return string.char(kind, 0, value or 0, 0, 0, 0, 255, 255) end
  local function shared(row, index) return cell(0xFD, row, 0, 0, u32(index)) end

  it("reads each way of storing a number", function()
    local run = record(0xBD, u16(0, 1, 0), u32(-7 * 4 + 2 + 2 ^ 32), u16(0), u32(1234 * 4 + 3), u16(2))
    local sheet = { number(0, 0, 0.1 + 0.2), run, cell(0x27E, 0, 3, 0, u32(0x3FF80000)) }
    assert.equal("0.3,-7,12.34,1.5\n", rows(xls.file { sheet }, 4))
  end)

  it("tells booleans from errors and from numbers", function()
    local sheet = { cell(0x205, 0, 0, 0, "\1\0"), cell(0x205, 0, 1, 0, "\0\0"), cell(0x205, 0, 2, 0, "\7\1") }
    assert.equal("True,False,#DIV/0!\n", rows(xls.file { sheet }, 3))
  end)

  it("gives the stored result of a formula", function()
    local sheet = {
      formula(0, 0, f64(2.5)),
      formula(0, 1, result(0)) .. record(0x4BC, ("\0"):rep(10)) .. record(0x207, xls.text "joined"),
      formula(0, 2, result(3)),
      formula(0, 3, result(1, 1)),
      formula(0, 4, result(2, 0x2A)),
    }
    assert.equal("2.5,joined,,True,#N/A\n", rows(xls.file { sheet }, 5))
  end)

  it("follows text through continuations that change its width or part a character", function()
    local strings = record(0xFC, u32(3, 3), u16(20003), "\0", ("\233"):rep(8000))
      .. record(0x3C, "\1", u16(0x416):rep(4000), u16(0xD83D))
      .. record(0x3C, "\1", u16(0xDE00))
      .. record(0x3C, "\0", ("z"):rep(8001), u16(4), "\12", u16(2), u32(3), "rich", u32(0))
      .. record(0x3C, u32(0), "???", xls.text "last")
    local book = { globals = { strings }, { shared(0, 0), shared(1, 1), shared(2, 2) } }
    local long = ("é"):rep(8000) .. ("Ж"):rep(4000) .. "😀" .. ("z"):rep(8001)
    assert.equal(long .. "\nrich\nlast\n", rows(xls.file(book)))
  end)

  it("knows dates by their format, in both date systems", function()
    local formats = record(0x41E, u16(164), xls.text "[$MYR] 0.00") .. record(0x41E, u16(165), xls.text "dd/mm/yyyy")
    local globals = { formats, xls.style(14), xls.style(164), xls.style(165) }
    local sheet = { number(0, 0, 2958465, 1), number(0, 1, 12.5, 2), number(0, 2, 43221.5, 3) }
    assert.equal("9999-12-31,12.5,2018-05-01 12:00:00\n", rows(xls.file { globals = globals, sheet }, 3))
    globals[#globals + 1] = record(0x22, u16(1))
    assert.equal("1904-01-02\n", rows(xls.file { globals = globals, { number(0, 0, 1, 1) } }))
  end)

  it("orders the cells, and keeps the later of two in one place", function()
    local sheet = { label(1, 1, "d"), label(0, 0, "old"), label(1, 0, "c"), label(0, 1, "b"), label(0, 0, "a") }
    assert.equal("a,b\nc,d\n", rows(xls.file { sheet }, 2))
  end)

  it("keeps rows whole in a long sheet", function()
    local sheet, lines = {}, {}
    for i = 1, 6000 do
      sheet[i] = number(i - 1, 0, i) .. label(i - 1, 1, "n" .. i) .. number(i - 1, 2, -i)
      lines[i] = ("%d,n%d,%d\n"):format(i, i, -i)
    end
    support.same_text(table.concat(lines), rows(xls.file { sheet }, 3), "rows")
  end)

  it("passes over charts, on a sheet or as one", function()
    local data = { name = "Donn\233es", label(0, 0, "a"), xls.substream(0x20, { number(0, 0, 9) }), label(1, 0, "b") }
    local file = xls.file { { chart = true, number(0, 0, 8) }, data, { label(0, 0, "other") } }
    assert.equal("a\nb\n", rows(file))
    assert.equal("a\nb\n", rows(file, 1, 'sheet = "Données"'))
    assert.equal("other\n", rows(file, 1, "sheet = 2"))
  end)

  it("decodes Excel 95 text by the workbook's code page", function()
    for page, case in pairs { [1251] = { "\196\224", "Да" }, [932] = { "\147\250", "日" }, [10000] = { "\142", "é" } } do
      local sheet = { cell(0x204, 0, 0, 0, u16(#case[1]), case[1]) }
      assert.equal(case[2] .. "\n", rows(xls.file { version = 5, globals = { record(0x42, u16(page)) }, sheet }))
    end
  end)

  it("reads the bare sheets of Excel 2 and 4, and of simple exporters", function()
    local excel2 = record(0x09, u16(2, 0x10))
      .. record(0x1E, "\7General")
      .. record(0x1E, "\6d-m-yy")
      .. record(0x04, u16(0, 0), "\0\0\0\2hi")
      .. record(0x02, u16(0, 1), "\0\1\0", u16(43221))
    assert.equal("hi,2018-05-01\n", rows(excel2 .. record(0x0A), 2))
    local excel4 = record(0x409, u16(0, 0x10, 0)) .. record(0x41E, u16(0), "\6d-m-yy") .. record(0x443, u32(0, 0, 0))
    assert.equal("2018-05-01\n", rows(excel4 .. number(0, 0, 43221) .. record(0x0A)))
    assert.equal("hi\n", rows(xls.substream(0x10, { cell(0x204, 0, 0, 0, u16(2), "hi") }, 5)))
  end)

  it("names an encrypted workbook, and a document that is no workbook", function()
    refused(xls.file { globals = { record(0x2F, u16(1, 1, 1)) }, {} }, "encrypted", "password")
    refused(xls.compound("secret", "EncryptedPackage"), "encrypted", "password")
    refused(xls.compound("letter", "WordDocument"), "holds no workbook")
  end)

  it("names damage, and never takes part of a sheet for the whole", function()
    local book = { { label(0, 0, ("a"):rep(5000)), label(1, 0, "b") } }
    local file = xls.file(book)
    refused(file:sub(1, 3000), "damaged", "cut short")
    refused(xls.compound(xls.stream(book):sub(1, -5)), "damaged", "cut short")
    refused(xls.file { { shared(0, 0) } }, "damaged", "text is missing")
    refused(xls.file { { cell(0x203, 0, 0, 0, "\0\0") } }, "damaged", "cell is cut short")
    for _, sector in ipairs { 0, 2 } do
      local link = #file - 512 + 4 * sector
      refused(file:sub(1, link) .. u32(sector) .. file:sub(link + 5), "damaged", "loop")
    end
  end)
end)
