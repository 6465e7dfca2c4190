-- Sort. Of rows with equal keys, EliminateDuplicates keeps the first.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local sets = require "tideway.import.sets"

---@param c tideway.ImportedComponent
return function(c)
  local rows, keys = c:input(), {}
  for _, column in ipairs(sets.columns(c.inputs[1])) do
    local position = tonumber(column:property "NewSortKeyPosition") or 0
    if position ~= 0 then
      keys[math.abs(position)] = sets.key(rows:find(column), column:property "NewComparisonFlags", position)
    end
  end
  if not keys[1] then Script.give_up "it has no sort key" end
  if (c.element:property "EliminateDuplicates" or ""):lower() == "true" then
    local option = sets.case_option(keys)
    rows = rows:after(":distinct(%s%s)", sets.list(keys), option and ", " .. code.table { option } or "")
  end
  rows = rows:after(":sort(%s)", sets.order(c, keys))
  sets.give(c, c.outputs[1], rows.code, function(column) return sets.source(c, column, "SortColumnId").name end)
end
