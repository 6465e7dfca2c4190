-- The layout of a flat file, which SSIS keeps in the file's connection manager.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"

local flat_file = {}

---@class tideway.FlatField
---@field name string
---@field width integer 0 if it runs to a delimiter
---@field is_line_end? boolean it only stands for the end of a fixed-width row

---@class tideway.FlatLayout
---@field path string code
---@field fields tideway.FlatField[]
---@field is_fixed boolean
---@field delimiter? string
---@field line_end string|false
---@field quote? string
---@field encoding string code
---@field locale? string
---@field has_header boolean
---@field title_lines integer above the header
---@field skipped_rows integer below it

local LINE_ENDS = { ["\r\n"] = true, ["\n"] = true, ["\r"] = true }

-- The properties that are spelt out in the script, and so cannot be computed while it runs.
local FIXED_PROPERTIES = {
  "Format",
  "CodePage",
  "Unicode",
  "TextQualifier",
  "ColumnNamesInFirstDataRow",
  "HeaderRowsToSkip",
  "DataRowsToSkip",
}

local function unescaped(text)
  text = require("tideway.import.xml").unescape(text or "")
  return text ~= "" and text ~= "<none>" and text or nil
end

local function is_true(text) return text == "True" or text == "true" or text == "-1" or text == "1" end

local function read_fields(layout, manager)
  local columns = manager:all "FlatFileColumns/FlatFileColumn"
  if not columns[1] then Script.give_up "its connection has no columns" end
  for i, column in ipairs(columns) do
    local attr = column.attr
    local delimiter, width = unescaped(attr.ColumnDelimiter), tonumber(attr.ColumnWidth) or 0
    layout.fields[i] = { name = attr.ObjectName, width = attr.ColumnType == "Delimited" and 0 or width }
    if i == #columns then
      layout.line_end = layout.fields[i].width == 0 and (delimiter or unescaped(manager.attr.RowDelimiter) or "\r\n")
    elseif not layout.is_fixed then
      if delimiter ~= (layout.delimiter or delimiter) then Script.give_up "its columns have different delimiters" end
      layout.delimiter = delimiter
    end
  end
  if layout.line_end and not LINE_ENDS[layout.line_end] then
    Script.give_up("its rows end in %s, which is not a line end", code.string(layout.line_end))
  end
  local last = layout.fields[#columns]
  last.is_line_end = layout.is_fixed and last.width == 0 and last.name == "Row delimiter column"
end

---@param c tideway.ImportedComponent a Flat File Source or Destination
---@return tideway.FlatLayout
function flat_file.layout(c)
  local connection = c:connection()
  local manager = connection.element
    or Script.give_up("the connection %s, with its columns, is missing", connection.name)
  for _, expression in ipairs(manager.parent.parent:all "PropertyExpression") do
    for _, name in ipairs(FIXED_PROPERTIES) do
      if expression.attr.Name == name then Script.give_up("an expression sets the %s of its connection", name) end
    end
  end
  if connection.original:find("|", 1, true) then
    Script.give_up "its connection lists several paths; use one pattern"
  end
  local attr = manager.attr
  local code_page = is_true(attr.Unicode) and "1200" or attr.CodePage or "1252"
  local layout = {
    path = connection:code(),
    fields = {},
    is_fixed = (attr.Format or "Delimited") ~= "Delimited",
    quote = unescaped(attr.TextQualifier),
    encoding = code.string(({ ["1200"] = "utf-16", ["65001"] = "utf-8" })[code_page] or ("cp" .. code_page)),
    locale = require("tideway.import.lcid").name(c.element.attr.localeId or attr.LocaleID),
    has_header = is_true(attr.ColumnNamesInFirstDataRow),
    title_lines = tonumber(attr.HeaderRowsToSkip) or 0,
    skipped_rows = tonumber(attr.DataRowsToSkip) or 0,
  }
  read_fields(layout, manager)
  if layout.quote and #layout.quote > 1 and not layout.is_fixed then
    Script.give_up("its text qualifier, %s, is not one plain character", layout.quote)
  end
  return layout
end

---@param fields tideway.FlatField[]
---@return string code
function flat_file.widths(fields)
  local widths = {}
  for i, field in ipairs(fields) do
    widths[i] = field.width
  end
  return "{ " .. table.concat(widths, ", ") .. " }"
end

return flat_file
