-- Data Conversion: each output column is a cast of an input column.
local Script = require "tideway.import.script"
local computing = require "tideway.import.computing"
local formula = require "tideway.import.formula"
local types = require "tideway.import.types"

-- FastParse also reads a date with no separators, which a cast refuses.
local FAST_DATE = 'LEN(%s) == 8 ? %sPARSE_DATE(%s, "yyyyMMdd") : %s%s'

---@param c tideway.ImportedComponent
return function(c)
  local input, items = c:input(), {}
  for i, column in ipairs(c.outputs[1]:all "outputColumns/outputColumn") do
    local source = input:source_of(column, "SourceInputColumnLineageID")
    local from, to = source.element and source.element.attr.dataType or "", column.attr.dataType or ""
    if from == "image" and to:find "text$" or from:find "text$" and to == "image" then
      Script.give_up("it takes the bytes of %s as they are between text and binary, where a cast uses hex", source.name)
    end
    local cast, name = types.cast(column), formula.column(source.name)
    local is_fast_date = column:property "FastParse" == "true" and from:find "str$" and to:lower():find "^d?b?date$"
    local text = is_fast_date and FAST_DATE:format(name, cast, name, cast, name) or cast .. name
    items[i] = { element = column, text = text, reads = {} }
  end
  computing.give(c, items)
end
