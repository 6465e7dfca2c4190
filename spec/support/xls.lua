-- Builds small .xls files, record by record.
local ffi = require "ffi"

local xls = {}

local function packer(ctype)
  return function(...)
    local array = ffi.new(ctype .. "[?]", select("#", ...), { ... })
    return ffi.string(array, ffi.sizeof(array))
  end
end
local u16, u32, f64 = packer "uint16_t", packer "uint32_t", packer "double"
xls.u16, xls.u32, xls.f64 = u16, u32, f64

local function padded(bytes, size) return bytes .. ("\0"):rep(-#bytes % size) end

function xls.record(type, ...)
  local body = table.concat { ... }
  return u16(type, #body) .. body
end
local record = xls.record

---ASCII or Latin-1 as UTF-16.
function xls.wide(text) return (text:gsub(".", "%0\0")) end

---Latin-1 as BIFF8 text.
function xls.text(text) return u16(#text) .. "\0" .. text end

---A cell's record. Rows and columns count from 0.
function xls.cell(type, row, column, style, ...) return record(type, u16(row, column, style), ...) end
function xls.label(row, column, text) return xls.cell(0x204, row, column, 0, xls.text(text)) end
function xls.number(row, column, value, style) return xls.cell(0x203, row, column, style or 0, f64(value)) end
function xls.formula(row, column, result) return xls.cell(0x06, row, column, 0, result, ("\0"):rep(8)) end
function xls.style(format) return record(0xE0, u16(0, format), ("\0"):rep(16)) end

---Records between a BOF and an EOF. Kind 5 is the workbook's own, 0x10 a sheet's and 0x20 a chart's.
function xls.substream(kind, records, version)
  return record(0x809, u16(version == 5 and 0x500 or 0x600, kind, 0, 0)) .. table.concat(records) .. record(0x0A)
end

---A workbook stream. Each sheet is a list of records, with an optional `name` and `chart`; `book.globals` are further
---records of the workbook's own, and `book.version` may be 5.
function xls.stream(book)
  local function globals(offsets)
    local records = { xls.style(0), table.concat(book.globals or {}) }
    for i, sheet in ipairs(book) do
      local name = sheet.name or "Sheet" .. i
      local flags = book.version == 5 and "" or "\0"
      records[#records + 1] =
        record(0x85, u32(offsets[i] or 0), string.char(0, sheet.chart and 2 or 0, #name), flags, name)
    end
    return xls.substream(5, records, book.version)
  end
  local offsets, sheets = { #globals {} }, {}
  for i, sheet in ipairs(book) do
    sheets[i] = xls.substream(sheet.chart and 0x20 or 0x10, sheet, book.version)
    offsets[i + 1] = offsets[i] + #sheets[i]
  end
  return globals(offsets) .. table.concat(sheets)
end

local LAST, NONE = 0xFFFFFFFE, 0xFFFFFFFF

local function chain(links, count)
  for i = 1, count do
    links[#links + 1] = u32(i < count and #links + 1 or LAST)
  end
  return links
end

local function entry(name, kind, child, start, size)
  return padded(xls.wide(name), 64)
    .. u16(2 * #name + 2, kind)
    .. u32(NONE, NONE, child)
    .. ("\0"):rep(36)
    .. u32(start, size, 0)
end

---A compound file of one stream: the directory in sector 0, the small table in 1, then the stream, then the table.
function xls.compound(stream, name)
  local small, data = #stream < 4096, padded(stream, 512)
  local links = table.concat(chain({ u32(LAST), u32(LAST) }, #data / 512))
  local table_count, index = math.ceil(#links / 508), {}
  for i = 1, 109 do
    index[i] = u32(i <= table_count and #links / 4 + i - 1 or NONE)
  end
  return table.concat {
    "\208\207\17\224\161\177\26\225" .. ("\0"):rep(16) .. u16(0x3E, 3, 0xFFFE, 9, 6, 0, 0, 0),
    u32(0, table_count, 0, 0, 4096, 1, 1, LAST, 0) .. table.concat(index),
    entry("Root Entry", 5, 1, small and 2 or LAST, small and #data or 0),
    padded(entry(name or "Workbook", 2, NONE, small and 0 or 2, #stream), 384),
    padded(table.concat(chain({}, small and #data / 64 or 1)), 512),
    data,
    padded(links .. u32(0xFFFFFFFD):rep(table_count), 512),
  }
end

function xls.file(book) return xls.compound(xls.stream(book), book.version == 5 and "Book" or "Workbook") end

return xls
