-- Flat File Source.
local code = require "tideway.import.code"
local file_columns = require "tideway.import.file_columns"
local flat_file = require "tideway.import.flat_file"

-- SSIS's error output has the row as one text. Here it is put together again from the fields.
local function with_row_text(c, layout, rejected)
  local pieces = {}
  for i, field in ipairs(layout.fields) do
    local text = ('REPLACENULL(%s, "")'):format(code.column(rejected.columns[i].name))
    pieces[i] = field.width > 0 and ('LEFT(%s + REPLICATE(" ", %d), %d)'):format(text, field.width, field.width) or text
  end
  local between = layout.delimiter and (' + "%s" + '):format(layout.delimiter:gsub('[\\"]', "\\%0"):gsub("\t", "\\t"))
  local name = rejected:add(c.error_output:first "outputColumns/outputColumn")
  return rejected:after(
    ":derive(%s)",
    code.string(code.column(name) .. " = " .. table.concat(pieces, between or " + "))
  )
end

local function file_name_column(c, rows)
  local name = c.element:property "FileNameColumnName"
  for _, column in ipairs(name and c.outputs[1]:all "outputColumns/outputColumn" or {}) do
    if column.attr.name == name then return code.string(rows:add(column)) end
  end
end

---@param c tideway.ImportedComponent
return function(c)
  local layout, names = flat_file.layout(c), {}
  for i, field in ipairs(layout.fields) do
    names[i] = field.name
  end
  local reading = file_columns.reading(c, names)
  local locale = c:locale_option(layout.locale)
  local checks_header = layout.has_header and layout.skipped_rows == 0 and not layout.is_fixed
  local skip = layout.title_lines + layout.skipped_rows + (layout.has_header and not checks_header and 1 or 0)
  local options = code.table {
    "columns = " .. code.strings(reading.phrases),
    layout.is_fixed and "widths = " .. flat_file.widths(layout.fields),
    not layout.line_end and "line_end = false",
    checks_header and "by_position = true" or not layout.is_fixed and "header = false",
    (skip > 0 or checks_header) and "skip = " .. skip,
      -- A file of one column has no delimiter, so it is given one that text does not hold.
    not layout.is_fixed and "delimiter = " .. code.string(layout.delimiter or "\31"),
    not layout.is_fixed and "quote = " .. (layout.quote and code.string(layout.quote) or "false"),
    c.element:property "RetainNulls" == "true" and 'empty = "null"' or 'empty = "text"',
    "encoding = " .. layout.encoding,
    locale,
    code.entry("file_column", file_name_column(c, reading.rows)),
  }
  local call = ("tw.%s(%s, %s)"):format(layout.is_fixed and "read_fixed" or "read_csv", layout.path, options)
  file_columns.give(c, reading, call, locale, function(rejected) return with_row_text(c, layout, rejected) end)
end
