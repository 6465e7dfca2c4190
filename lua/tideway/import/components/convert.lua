-- Data Conversion: each output column is a cast of an input column.
local computing = require "tideway.import.computing"
local formula = require "tideway.import.formula"
local types = require "tideway.import.types"

---@param c tideway.ImportedComponent
return function(c)
  local input, items = c:input(), {}
  for i, column in ipairs(c.outputs[1]:all "outputColumns/outputColumn") do
    local source = input:source_of(column, "SourceInputColumnLineageID").name
    items[i] = { element = column, text = types.cast(column) .. formula.column(source), reads = {} }
  end
  computing.give(c, items)
end
