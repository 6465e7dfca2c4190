-- Recordset Destination.
local code = require "tideway.import.code"
local variables = require "tideway.import.variables"

---@param c tideway.ImportedComponent
return function(c)
  local rows, names = c:input(), {}
  for i, column in ipairs(c.inputs[1]:all "inputColumns/inputColumn") do
    names[i] = code.column(rows:find(column).name)
  end
  local key = variables.key(c.script, c.element:property "VariableName" or "")
  c.script:line("%s:select(%s):store(%s)", rows.code, code.strings(names), code.string(key))
end
