-- What the converters of the database components share.
local Rows = require "tideway.import.rows"
local Script = require "tideway.import.script"
local code = require "tideway.import.code"

local sql = {}

---The phrase "New = Old", or "Old" where the name stays.
---@param new string
---@param old string
---@return string
function sql.renaming(new, old)
  return new == old and code.column(old) or code.column(new) .. " = " .. code.column(old)
end

---The name that an input or output column has in the database.
---@param column tideway.Element
---@return string
function sql.external_name(column)
  for _, external in ipairs(column.parent.parent:all "externalMetadataColumns/externalMetadataColumn") do
    if external.attr.refId == column.attr.externalMetadataColumnId then return external.attr.name end
  end
  return column.attr.name or column.attr.cachedName
end

---Code for the value of the variable that a property names.
---@param c tideway.ImportedComponent
---@param property string
---@return string
function sql.variable(c, property)
  local name = c.element:property(property) or Script.give_up("its %s is not set", property)
  return require("tideway.import.variables").read(c.script, name)
end

---Code for the table's name, under whichever property the adapter keeps it.
---@param c tideway.ImportedComponent
---@return string
function sql.table_name(c)
  return c:property_code "OpenRowset"
    or c:property_code "TableOrViewName"
    or c:property_code "TableName"
    or Script.give_up "it names no table"
end

---The local that holds the component's connection, declared where the data flow first needs it.
---@param c tideway.ImportedComponent
---@return string
function sql.database(c)
  local connection, script = c:connection(), c.script
  c.flow.databases = c.flow.databases or {}
  local known = c.flow.databases[connection.name]
  if not known or script.lines[known.line] ~= known.text then -- an attempt that gave up takes its lines back
    known = { name = script:new_local "db" }
    script:line("local %s = %s", known.name, connection:code())
    known.line, known.text = #script.lines, script.lines[#script.lines]
    c.flow.databases[connection.name] = known
  end
  return known.name
end

---Code for a statement, whose tables are found though the database may have no schema dbo.
---@param db string code
---@param text string code
---@return string
function sql.statement(db, text)
  local is_plain = text:find "^[\"'%[]" and not text:lower():find "dbo%]?%." and not text:find "^.select %* from %["
  return is_plain and text or ("ssis.sql(%s, %s)"):format(db, text)
end

---Code for a stream of a table's rows or a query's.
---@param c tideway.ImportedComponent
---@param from { table: string?, query: string?, values: string[]? } code
---@param options string[] code for each
---@return string
function sql.read(c, from, options)
  local db = sql.database(c)
  options[#options + 1] = c.flow.writes_table and "snapshot = true" or nil
  if from.table then return ("ssis.read_table(%s, %s, %s)"):format(db, from.table, code.table(options)) end
  local query = sql.statement(db, from.query)
  return ("tw.read_sql(%s, %s, %s, %s)"):format(db, query, code.table(from.values or {}), code.table(options))
end

---Whether the component is set to redirect bad rows. A path from its error output does not make it so.
---@param c tideway.ImportedComponent
---@return boolean
function sql.redirects(c)
  local on_error, on_truncation = c:dispositions()
  return on_error.RedirectRow or on_truncation.RedirectRow or false
end

---Gives the error output rows that come with no ErrorColumn of their own.
---@param c tideway.ImportedComponent
---@param rows tideway.ImportedRows
---@param error_code? integer
function sql.give_as_errors(c, rows, error_code)
  c:give_errors(c:is_read(c.error_output) and rows:after ':derive("ErrorColumn = 0")' or rows, error_code)
end

---Feeds the path, if there is one, from an output that the component's settings leave empty.
---@param c tideway.ImportedComponent
---@param output? tideway.Element
---@param rows tideway.ImportedRows
function sql.give_none(c, output, rows)
  if not output or not c:is_read(output) then return end
  local none = rows:after ':filter("FALSE")'
  if output == c.error_output then return sql.give_as_errors(c, none) end
  c:give(output, none)
end

local REFUSED_BY_DATABASE = -1071607685

---Writes a step that sends rows to a database, with the fate of those that it refuses.
---@param c tideway.ImportedComponent
---@param input tideway.ImportedRows
---@param call string code that gives the destination
function sql.write(c, input, call)
  call = ("%s:named(%s)"):format(call, code.string(c.name))
  if sql.redirects(c) then return c:give_errors(Rows.new(call .. ".errors", input.columns), REFUSED_BY_DATABASE) end
  c.script:line(c:dispositions().IgnoreFailure and "%s.errors:discard()" or "%s", call)
  sql.give_none(c, c.error_output, input)
end

return sql
