-- The Execute SQL task. What db:execute cannot do alone is left to ssis/sql.lua, so that the SQL stays as written.
local Script = require "tideway.import.script"
local Settings = require "tideway.import.tasks.settings"
local code = require "tideway.import.code"
local statements = require "tideway.ssis.statements"
local variables = require "tideway.import.variables"

local FIXED = "Connection SqlStatementSourceType ResultSetType IsStoredProcedure"

-- By OLE DB's type code.
local OUTPUT_TYPES = {
  ["2"] = "smallint",
  ["3"] = "int",
  ["5"] = "float",
  ["7"] = "datetime2",
  ["11"] = "bit",
  ["20"] = "bigint",
  ["135"] = "datetime2",
}

---@return string code
---@return string? text if it is known now
local function statement_of(settings)
  local name, source = "SqlStatementSource", settings:text "SqlStmtSourceType" or "DirectInput"
  local computed = settings:computed(name)
  if computed and source ~= "DirectInput" then Script.give_up "an expression chooses where its SQL comes from" end
  if computed then return computed end
  local text = settings:text(name) or Script.give_up "it has no SQL"
  if source == "Variable" then return variables.read(settings.script, text) end
  if source == "FileConnection" then return ("ssis.sql_file(%s)"):format(settings:connection(name):path_code()) end
  return code.string(text), text
end

---The bindings in the order of their marks. A number is a position, from 0 for OLE DB and from 1 for ODBC.
local function parameters_of(settings)
  local bindings, is_named = settings.data:all "ParameterBinding", false
  local function position(binding) return tonumber(binding.attr.ParameterName:lower():gsub("^param", ""), 10) end
  for _, binding in ipairs(bindings) do
    is_named = is_named or not position(binding)
  end
  if not is_named then table.sort(bindings, function(a, b) return position(a) < position(b) end) end
  return bindings, is_named
end

---@return string? values code for the list, with the names and outputs if there are any
---@return string[] targets of the output parameters
local function values_of(settings, bindings, is_named)
  local values, names, outputs, targets = {}, {}, {}, {}
  for i, binding in ipairs(bindings) do
    local attr = binding.attr
    values[i], names[i] = variables.read(settings.script, attr.DtsVariableName), attr.ParameterName:gsub("^@?", "@", 1)
    if (attr.ParameterDirection or "Input") ~= "Input" then
      local kind = not is_named and OUTPUT_TYPES[attr.DataType] or "nvarchar(max)"
      outputs[#outputs + 1] = ("{ %d, %s }"):format(i, code.string(kind))
      targets[#targets + 1] = variables.target(settings.script, attr.DtsVariableName)
    end
  end
  values[#values + 1] = is_named and code.entry("names", code.strings(names)) or nil
  values[#values + 1] = outputs[1] and code.entry("outputs", code.table(outputs))
  return values[1] and code.table(values), targets
end

---Code for the statement that calls a procedure, where the task gives only its name.
local function call_of(sql, text, bindings, is_named)
  local arguments = {}
  for i, binding in ipairs(bindings) do
    local name, direction = binding.attr.ParameterName:gsub("^@?", "@", 1), binding.attr.ParameterDirection
    if direction == "ReturnValue" then
      Script.give_up "it takes a procedure's return value; write the EXEC statement"
    end
    arguments[i] = (is_named and " " .. name .. " = " .. name or " ?") .. (direction == "Output" and " OUTPUT" or "")
  end
  local list = table.concat(arguments, ",")
  return text and code.string("EXEC " .. text .. list) or ('"EXEC " .. %s .. %s'):format(sql, code.string(list))
end

return function(script, task)
  local settings = Settings.of(script, task, FIXED)
  local db, sql, text = settings:connection("Connection"):code(), statement_of(settings)
  local bindings, is_named = parameters_of(settings)
  if settings:is "IsStoredProc" then
    sql, text = call_of(sql, text, bindings, is_named), nil
  end
  local values, outputs = values_of(settings, bindings, is_named)
  local kind = (settings:text "ResultType" or "None"):gsub("^ResultSetType_", "")
  local targets, columns = {}, {}
  for i, binding in ipairs(kind ~= "None" and settings.data:all "ResultBinding" or {}) do
    targets[i], columns[i] = variables.target(script, binding.attr.DtsVariableName), binding.attr.ResultName
  end
  local arguments = sql .. (values and ", " .. values or "")
  local function assign(to, call) script:line("%s = ssis.%s", table.concat(to, ", "), call) end
  if outputs[1] and targets[1] then
    Script.give_up "it has both output parameters and a result set"
  elseif outputs[1] then
    assign(outputs, ("output_parameters(%s, %s)"):format(db, arguments))
  elseif targets[1] and kind == "SingleRow" then
    assign(targets, ("single_row(%s, %s, %s)"):format(db, code.strings(columns), arguments))
  elseif targets[1] and kind == "Rowset" then
    assign({ targets[1] }, ("result_set(%s, %s)"):format(db, arguments))
  elseif targets[1] then
    Script.give_up("its result set is %s", kind)
  elseif text and not is_named and statements.batches(text)[1] == text then
    script:line("%s:execute(%s)", db, arguments)
  else
    script:line("ssis.execute_sql(%s, %s)", db, arguments)
  end
end
