-- Copy Column.
local computing = require "tideway.import.computing"
local formula = require "tideway.import.formula"

---@param c tideway.ImportedComponent
return function(c)
  local input, items = c:input(), {}
  for i, column in ipairs(c.outputs[1]:all "outputColumns/outputColumn") do
    local source = input:source_of(column, "copyColumnId").name
    items[i] = { element = column, text = formula.column(source), reads = {}, fits = true }
  end
  computing.give(c, items)
end
