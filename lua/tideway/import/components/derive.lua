-- Derived Column.
local computing = require "tideway.import.computing"
local formula = require "tideway.import.formula"

---@param c tideway.ImportedComponent
return function(c)
  local input, items = c:input(), {}
  local function add(column)
    local text, reads = formula.of(column, input)
    items[#items + 1] = { element = column, text = text, reads = reads }
  end
  for _, column in ipairs(c.outputs[1]:all "outputColumns/outputColumn") do
    add(column)
  end
  for _, column in ipairs(c.inputs[1]:all "inputColumns/inputColumn") do
    if column.attr.usageType == "readWrite" then add(column) end
  end
  computing.give(c, items)
end
