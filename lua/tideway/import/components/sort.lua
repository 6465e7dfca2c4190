-- Sort. Of rows with equal keys, EliminateDuplicates keeps the first.
local Script = require "tideway.import.script"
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
  if sets.is_set(c.element, "EliminateDuplicates") then rows = rows:after(":distinct(%s)", sets.arguments(keys)) end
  rows = rows:after(":sort(%s)", sets.arguments(keys, true))
  sets.give(c, c.outputs[1], rows.code, function(column) return sets.source(c, column, "SortColumnId").name end)
end
