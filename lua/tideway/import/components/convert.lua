-- Data Conversion: each output column is a cast of an input column.
local Script = require "tideway.import.script"
local computing = require "tideway.import.computing"
local formula = require "tideway.import.formula"
local types = require "tideway.import.types"

---@param c tideway.ImportedComponent
return function(c)
  local input, items = c:input(), {}
  for i, column in ipairs(c.outputs[1]:all "outputColumns/outputColumn") do
    local source = input:source_of(column, "SourceInputColumnLineageID")
    local from, to = source.element and source.element.attr.dataType or "", column.attr.dataType or ""
    if from == "image" and to:find "text$" or from:find "text$" and to == "image" then
      Script.give_up("it takes the bytes of %s as they are between text and binary, where a cast uses hex", source.name)
    end
    items[i] = { element = column, text = types.cast(column) .. formula.column(source.name), reads = {} }
  end
  computing.give(c, items)
end
