-- Makes .xlsx files from the XML of their sheets, so that a spec can spell a cell as any program might.
local bit = require "bit"

local xlsx = {}

local SUMS = {}
for byte = 0, 255 do
  local sum = byte
  for _ = 1, 8 do
    sum = bit.bxor(bit.rshift(sum, 1), bit.band(sum, 1) * 0xEDB88320)
  end
  SUMS[byte] = sum
end

local function checksum(bytes)
  local sum = -1
  for i = 1, #bytes do
    sum = bit.bxor(SUMS[bit.band(bit.bxor(sum, bytes:byte(i)), 255)], bit.rshift(sum, 8))
  end
  return bit.bnot(sum)
end

local function u16(n) return string.char(bit.band(n, 255), bit.band(bit.rshift(n, 8), 255)) end
local function u32(n) return u16(n) .. u16(bit.rshift(n, 16)) end

-- A deflate stream of stored blocks.
local function deflate(bytes)
  local blocks = {}
  for at = 1, #bytes, 65535 do
    local block = bytes:sub(at, at + 65534)
    blocks[#blocks + 1] = (at + 65535 > #bytes and "\1" or "\0") .. u16(#block) .. u16(bit.bnot(#block)) .. block
  end
  return table.concat(blocks)
end

-- `sizes` gives parts a size other than their true one.
function xlsx.zip(parts, sizes)
  local body, list, count = "", "", 0
  for name, bytes in pairs(parts) do
    local packed, size = deflate(bytes), sizes and sizes[name] or #bytes
    local facts = "\20\0\0\0\8\0\0\0\33\0" .. u32(checksum(bytes)) .. u32(#packed) .. u32(size) .. u32(#name)
    list = list .. "PK\1\2\20\0" .. facts .. ("\0"):rep(10) .. u32(#body) .. name
    body, count = body .. "PK\3\4" .. facts .. name .. packed, count + 1
  end
  return body .. list .. "PK\5\6\0\0\0\0" .. u16(count) .. u16(count) .. u32(#list) .. u32(#body) .. "\0\0"
end

-- Rows of values, or of the XML of cells. false is no cell, and {} no row.
function xlsx.rows(rows)
  local xml = {}
  for r, row in ipairs(rows) do
    xml[#xml + 1] = ('<row r="%d">'):format(r)
    for c, value in ipairs(row) do
      local start = ('<c r="%s%d"'):format(string.char(64 + c), r)
      if type(value) == "number" then
        xml[#xml + 1] = ("%s><v>%.17g</v></c>"):format(start, value)
      elseif value and value:find "^<c" then
        xml[#xml + 1] = start .. value:sub(3)
      elseif value then
        xml[#xml + 1] = ('%s t="inlineStr"><is><t>%s</t></is></c>'):format(start, value)
      end
    end
    xml[#xml + 1] = "</row>"
  end
  return table.concat(xml)
end

-- `book` lists the sheets, each { rows or XML, name =, state = }, and may have `strings` (XML), `formats` (ids or
-- codes, for the styles from 1), `date1904` and `sizes`.
function xlsx.book(book)
  local parts, sheets, links, codes, styles = {}, "", "", "", "<xf/>"
  for i, sheet in ipairs(book) do
    local data = type(sheet[1]) == "table" and xlsx.rows(sheet[1]) or sheet[1]
    parts["xl/s" .. i .. ".xml"] = data:find "^<%?xml" and data
      or '<worksheet><dimension ref="A1"/><sheetData>' .. data .. "</sheetData></worksheet>"
    sheets = sheets
      .. ('<sheet name="%s" state="%s" r:id="r%d"/>'):format(sheet.name or "S", sheet.state or "visible", i)
    links = links .. ('<Relationship Id="r%d" Type="x/worksheet" Target="s%d.xml"/>'):format(i, i)
  end
  for i, format in ipairs(book.formats or {}) do
    local is_code = type(format) == "string"
    codes = codes .. (is_code and ("<numFmt numFmtId='%d' formatCode='%s'/>"):format(163 + i, format) or "")
    styles = styles .. ('<xf numFmtId="%d"/>'):format(is_code and 163 + i or format)
  end
  parts["xl/workbook.xml"] = ('<workbook><workbookPr date1904="%d"/>%s</workbook>'):format(book.date1904 or 0, sheets)
  parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" .. links .. "</Relationships>"
  parts["xl/styles.xml"] = ("<styleSheet><numFmts>%s</numFmts><cellXfs>%s</cellXfs></styleSheet>"):format(codes, styles)
  parts["xl/sharedStrings.xml"] = book.strings and "<sst>" .. book.strings .. "</sst>"
  return xlsx.zip(parts, book.sizes)
end

return xlsx
