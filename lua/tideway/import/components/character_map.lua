-- Character Map: changes of case.
local Script = require "tideway.import.script"
local computing = require "tideway.import.computing"
local formula = require "tideway.import.formula"

-- MapFlags are those of Windows' LCMapString.
local SHAPES = { [0] = "%s", [0x100] = "LOWER(%s)", [0x200] = "UPPER(%s)" }
local LINGUISTIC_CASING = 0x1000000

---@param c tideway.ImportedComponent
return function(c)
  local input, items = c:input(), {}
  local function add(column, source)
    local flags = tonumber(column:property "MapFlags") or 0
    local shape = SHAPES[bit.band(flags, bit.bnot(LINGUISTIC_CASING))]
      or Script.give_up("it maps %s by byte order, width, kana or Chinese script, and not by case alone", source)
    items[#items + 1] = { element = column, text = shape:format(formula.column(source)), reads = { [source] = true } }
  end
  for _, column in ipairs(c.outputs[1]:all "outputColumns/outputColumn") do
    add(column, input:source_of(column, "InputColumnLineageId").name)
  end
  for _, column in ipairs(c.inputs[1]:all "inputColumns/inputColumn") do
    if column.attr.usageType == "readWrite" then add(column, input:find(column).name) end
  end
  computing.give(c, items)
end
