-- OLE DB, ADO NET and ODBC Source.
local Rows = require "tideway.import.rows"
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local sql = require "tideway.import.sql"
local types = require "tideway.import.types"
local variables = require "tideway.import.variables"

-- The mapping is a list of "Parameter0:Input",{DTSID}; in the order of the marks. The designer keeps it when a query
-- loses its marks.
local function values_of(c, text)
  local values, marks = {}, text and require("tideway.adapters.database.statement").count_marks(text)
  for name, variable in (c.element:property "ParameterMapping" or ""):gmatch '"([^"]*)",([^;]+)' do
    if #values == marks then break end
    if name:find ":%a*Output$" then Script.give_up("its parameter %s returns a value", name) end
    values[#values + 1] = variables.read(c.script, variable)
  end
  return values
end

local function origin_of(c)
  local mode = c.element:property "AccessMode" or c.element:property "SqlCommand" and "2" or "0"
  if c.title ~= "OLE DB Source" and mode ~= "0" then mode = "2" end -- the others have only a table or a query
  if mode == "0" then return { table = sql.table_name(c) } end
  if mode == "1" then return { table = sql.variable(c, "OpenRowsetVariable") } end
  local query = mode == "3" and sql.variable(c, "SqlCommandVariable") or c:property_code "SqlCommand"
  local text = c.element:property "SqlCommand"
  local is_fixed = text and query == code.string(text)
  return { query = query or Script.give_up "it has no query", values = values_of(c, is_fixed and text or nil) }
end

---@param c tideway.ImportedComponent
return function(c)
  local output, rows = c.outputs[1], Rows.new ""
  local declared, picks, picked_by_name, is_renamed = {}, {}, {}, false
  for i, column in ipairs(output:all "outputColumns/outputColumn") do
    local external, name = sql.external_name(column), rows:add(column)
    declared[i], picks[i] = code.column(external) .. " " .. types.of(column), sql.renaming(name, external)
    picked_by_name[column.attr.name], is_renamed = name, is_renamed or name ~= external
  end
  local is_whole = not is_renamed and #picks == #output:all "externalMetadataColumns/externalMetadataColumn"
  local on_error, on_truncation = c:dispositions()
  if on_truncation.IgnoreFailure then
    c.script:note(c.name .. ": text that is too long is an error, and is not cut.")
  end
  if on_error.IgnoreFailure and (on_error.FailComponent or on_error.RedirectRow) then
    Script.give_up "it ignores failures in some columns only"
  end
  local options = { "columns = " .. code.strings(declared), on_error.IgnoreFailure and 'on_error = "null"' or nil }
  rows.code = ("%s:named(%s)"):format(sql.read(c, origin_of(c), options), code.string(c.name))
  if sql.redirects(c) or c:is_read(c.error_output) then rows = c:keep(rows) end
  local selected = is_whole and rows or rows:after(":select(%s)", code.strings(picks))
  c:give(output, selected)
  if not sql.redirects(c) and not c:is_read(c.error_output) then return end

  local bad = Rows.new(sql.redirects(c) and rows.code .. ".errors" or selected.code)
  for _, column in ipairs(c.error_output:all "outputColumns/outputColumn") do
    if picked_by_name[column.attr.name] then bad:add(column, picked_by_name[column.attr.name]) end
  end
  if not sql.redirects(c) then return sql.give_none(c, c.error_output, bad) end
  picks[#picks + 1], picks[#picks + 2], picks[#picks + 3] = "ErrorLine", "ErrorColumn", "ErrorReason"
  c:give_errors(is_whole and bad or bad:after(":select(%s)", code.strings(picks)))
end
