-- Excel Source.
local code = require "tideway.import.code"
local file_columns = require "tideway.import.file_columns"
local workbook = require "tideway.import.workbook"

-- The driver calls a column with no name F3, and changes . ! ` [ ] in names and cuts them at 64 characters.
local function is_made_up(name) return name:find "^F%d+$" or name:find "[#(]" or #name >= 64 or name:find "^%s" end

-- The error output repeats the columns. A bad cell is in it as its text.
local function with_cells(c, reading, rejected)
  for _, column in ipairs(c.error_output:all "outputColumns/outputColumn") do
    for i, read in ipairs(reading.rows.columns) do
      if read.element and read.element.attr.name == column.attr.name then
        rejected.columns[i].lineage = column.attr.lineageId
      end
    end
  end
  return rejected
end

---@param c tideway.ImportedComponent
return function(c)
  local found = workbook.sheet(c)
  local mapped, names = file_columns.mapping(c.outputs[1])
  local by_position = not found.has_header
  for _, name in ipairs(names) do
    by_position = by_position or not found.is_query and is_made_up(name)
  end
  local used = {}
  for _, name in ipairs(names) do
    used[#used + 1] = (by_position or mapped[name]) and name or nil
  end
  local reading = file_columns.reading(c, used, not by_position)
  local options = code.table {
    "sheet = " .. found.sheet,
    code.entry("range", found.range),
    not found.has_header and "header = false" or by_position and "by_position = true",
    "columns = " .. code.strings(reading.phrases),
  }
  local call = ("tw.read_excel(%s, %s)"):format(found.path, options)
  file_columns.give(c, reading, call, nil, function(rejected) return with_cells(c, reading, rejected) end)
end
