-- OLE DB Command. Its parameters are the external columns, in the order of the marks.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local sql = require "tideway.import.sql"

---@param c tideway.ImportedComponent
return function(c)
  local input, bound_to, columns = c:input(), {}, {}
  for _, column in ipairs(c.inputs[1]:all "inputColumns/inputColumn") do
    if column.attr.usageType == "readWrite" then Script.give_up "its statement returns a value into the row" end
    bound_to[column.attr.externalMetadataColumnId or ""] = input:find(column).name
  end
  for _, parameter in ipairs(c.inputs[1]:all "externalMetadataColumns/externalMetadataColumn") do
    local name = bound_to[parameter.attr.refId]
    if not name and parameter.attr.name ~= "@RETURN_VALUE" then
      Script.give_up("no column is mapped to its parameter %s", parameter.attr.name)
    end
    columns[#columns + 1] = name and code.column(name)
  end
  if sql.redirects(c) and c:is_read(c.outputs[1]) then
    Script.give_up "it passes on only the rows that succeeded, which are not known until all are written"
  end
  local statement = c:property_code "SqlCommand" or Script.give_up "it has no statement"
  local db = sql.database(c)
  statement = sql.statement(db, statement)
  sql.write(c, input, ("%s:write_sql(%s, %s, %s)"):format(input.code, db, statement, code.strings(columns)))
  if c:is_read(c.outputs[1]) then c:give(c.outputs[1], input) end
end
