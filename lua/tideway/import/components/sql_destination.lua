-- OLE DB, ADO NET and ODBC Destination.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local sql = require "tideway.import.sql"

-- In SQL command mode the rows go into the table that the query reads.
local function table_of(c, mode)
  if mode == "1" or mode == "4" then return sql.variable(c, "OpenRowsetVariable") end
  if mode ~= "2" then return sql.table_name(c) end
  local query = c.element:property "SqlCommand" or ""
  local name = query:match "^%s*[Ss][Ee][Ll][Ee][Cc][Tt]%s+%*%s+[Ff][Rr][Oo][Mm]%s+([%w_.%[%]]+)[%s;]*$"
  return code.string(name or Script.give_up "it inserts through a query, and only a table can be loaded")
end

---@param c tideway.ImportedComponent
return function(c)
  local input, columns = c:input(), {}
  for _, column in ipairs(c.inputs[1]:all "inputColumns/inputColumn") do
    if column.attr.externalMetadataColumnId then
      columns[#columns + 1] = sql.renaming(sql.external_name(column), input:find(column).name)
    end
  end
  if not columns[1] then Script.give_up "none of its columns is mapped" end
  local mode = c.title == "OLE DB Destination" and c.element:property "AccessMode" or "0"
  local fills_nulls = (mode == "3" or mode == "4") and c.element:property "FastLoadKeepNulls" ~= "true"
  local options = code.table { "columns = " .. code.strings(columns), fills_nulls and "keep_nulls = false" }
  c.flow.writes_table = true
  sql.write(
    c,
    input,
    ("ssis.write_table(%s, %s, %s, %s)"):format(input.code, sql.database(c), table_of(c, mode), options)
  )
end
