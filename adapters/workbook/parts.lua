-- The parts of an .xlsx file that hold no rows: its list of sheets, its styles, and what ties them together.
local parts = {}

local SCHEMAS = "http://schemas.openxmlformats.org/"
local MAIN, RELATIONS = SCHEMAS .. "spreadsheetml/2006/main", SCHEMAS .. "officeDocument/2006/relationships"
local FIRST_CUSTOM_FORMAT, TEXT_FORMAT = 164, 49
local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }

local function escape(text) return (text:gsub('[&<>"]', ENTITIES):gsub("_%f[x]x%x%x%x%x%f[_]", "_x005F%0")) end

local function document(root, namespace, content, attributes)
  local template = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n<%s xmlns="%s"%s>%s</%s>'
  return template:format(root, namespace, attributes or "", content, root)
end

local function list(name, items) return ('<%s count="%d">%s</%s>'):format(name, #items, table.concat(items), name) end

local function relationships(links)
  local items = {}
  for i, link in ipairs(links) do
    items[i] = ('<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>'):format(i, RELATIONS, link[1], link[2])
  end
  return document("Relationships", SCHEMAS .. "package/2006/relationships", table.concat(items))
end

local function content_type(part, kind)
  local prefix = "application/vnd.openxmlformats-officedocument.spreadsheetml."
  return ('<Override PartName="/%s" ContentType="%s%s+xml"/>'):format(part, prefix, kind)
end

local function style(format, font)
  local template =
    '<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>'
  return template:format(format, font)
end

local function stylesheet(codes)
  local formats, styles = {}, { style(0, 0), style(0, 1), style(TEXT_FORMAT, 0) }
  for i, code in ipairs(codes) do
    formats[i] = ('<numFmt numFmtId="%d" formatCode="%s"/>'):format(FIRST_CUSTOM_FORMAT + i - 1, escape(code))
    styles[#styles + 1] = style(FIRST_CUSTOM_FORMAT + i - 1, 0)
  end
  local font = '<font>%s<sz val="11"/><name val="Calibri"/><family val="2"/></font>'
  local fill = '<fill><patternFill patternType="%s"/></fill>'
  local content = {
    formats[1] and list("numFmts", formats) or "",
    list("fonts", { font:format "", font:format "<b/>" }),
    list("fills", { fill:format "none", fill:format "gray125" }),
    list("borders", { "<border><left/><right/><top/><bottom/><diagonal/></border>" }),
    list("cellStyleXfs", { '<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>' }),
    list("cellXfs", styles),
    list("cellStyles", { '<cellStyle name="Normal" xfId="0" builtinId="0"/>' }),
  }
  return document("styleSheet", MAIN, table.concat(content))
end

---@param place integer
---@return string
function parts.sheet_name(place) return ("xl/worksheets/sheet%d.xml"):format(place) end

---@param sheet_names string[]
---@param codes string[] the format of each style after TW_STYLE_TEXT
---@return string[][] parts each a name and its XML
function parts.of(sheet_names, codes)
  local sheets, links = {}, {}
  local kinds = {
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
    '<Default Extension="xml" ContentType="application/xml"/>',
    content_type("xl/workbook.xml", "sheet.main"),
    content_type("xl/styles.xml", "styles"),
  }
  for i, name in ipairs(sheet_names) do
    sheets[i] = ('<sheet name="%s" sheetId="%d" r:id="rId%d"/>'):format(escape(name), i, i)
    links[i] = { "worksheet", parts.sheet_name(i):match "/(.*)" }
    kinds[#kinds + 1] = content_type(parts.sheet_name(i), "worksheet")
  end
  links[#links + 1] = { "styles", "styles.xml" }
  local book = "<bookViews><workbookView/></bookViews><sheets>" .. table.concat(sheets) .. "</sheets>"
  return {
    { "[Content_Types].xml", document("Types", SCHEMAS .. "package/2006/content-types", table.concat(kinds)) },
    { "_rels/.rels", relationships { { "officeDocument", "xl/workbook.xml" } } },
    { "xl/workbook.xml", document("workbook", MAIN, book, (' xmlns:r="%s"'):format(RELATIONS)) },
    { "xl/_rels/workbook.xml.rels", relationships(links) },
    { "xl/styles.xml", stylesheet(codes) },
  }
end

return parts
