-- Excel Destination.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local file_columns = require "tideway.import.file_columns"
local workbook = require "tideway.import.workbook"

---@param c tideway.ImportedComponent
return function(c)
  local found = workbook.sheet(c)
  if found.range then Script.give_up "it writes into a range of cells" end
  local rows = file_columns.writing(c, select(2, file_columns.mapping(c.inputs[1])))
  local options = code.table { "sheet = " .. found.sheet, not found.has_header and "header = false" }
  c.script:note(c.name .. " writes a new .xlsx workbook, where SSIS added rows to one that was there.")
  c.script:line("%s:write_excel(%s, %s)", rows.code, found.path, options)
  if c:is_read(c.error_output) then -- no cell is ever refused
    c:give_errors(c:input():after ":limit(0):derive('ErrorColumn = \"\"')")
  end
end
