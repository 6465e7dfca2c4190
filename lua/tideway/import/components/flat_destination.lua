-- Flat File Destination.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local file_columns = require "tideway.import.file_columns"
local flat_file = require "tideway.import.flat_file"

---@param c tideway.ImportedComponent
return function(c)
  local layout, fields, names = flat_file.layout(c), {}, {}
  for i, field in ipairs(layout.fields) do
    if not field.is_line_end then
      fields[i], names[i] = field, field.name
    end
  end
  local is_delimited = not layout.is_fixed
  local preamble, appends = c:property_code "Header", c.element:property "Overwrite" == "false"
  if preamble and appends then Script.give_up "it appends a Header text to its file" end
  local options = code.table {
    layout.is_fixed and "widths = " .. flat_file.widths(fields),
    layout.has_header ~= is_delimited and code.entry("header", layout.has_header),
    code.entry("preamble", preamble),
    is_delimited and "delimiter = " .. code.string(layout.delimiter or "\31"),
    is_delimited and layout.quote and "quote = " .. code.string(layout.quote),
    is_delimited and (layout.quote and "quote_all = true" or "quote_empty = false"),
    "line_end = " .. (layout.line_end and code.string(layout.line_end) or "false"),
    "encoding = " .. layout.encoding,
    code.entry("locale", layout.locale and code.string(layout.locale)),
    appends and "append = true",
  }
  local rows, writer = file_columns.writing(c, names), is_delimited and "write_csv" or "write_fixed"
  c.script:line("%s:%s(%s, %s)", rows.code, writer, layout.path, options)
end
