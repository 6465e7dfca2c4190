-- Row Count.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local variables = require "tideway.import.variables"

---@param c tideway.ImportedComponent
return function(c)
  local name = c.element:property "VariableName" or Script.give_up "it names no variable"
  c:give(c.outputs[1], c:input():after(":count(%s)", code.string(variables.key(c.script, name))))
end
