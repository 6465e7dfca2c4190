-- Merge. Where SSIS trusts that the inputs are sorted, Tideway checks it.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local sets = require "tideway.import.sets"

---@param c tideway.ImportedComponent
return function(c)
  if not c.inputs[2] then Script.give_up "one of its inputs is not connected" end
  local result, streams, name_of, is_mapped = sets.result(c.outputs[1]), {}, {}, {}
  for side, input in ipairs(c.inputs) do
    local rows, picks = c:input(side), {}
    for _, column in ipairs(sets.columns(input)) do
      local target = column:property "OutputColumnLineageID"
      if target and target ~= "0" then
        local source, name = rows:find(column), result:find(target).name
        picks[#picks + 1], name_of[source], is_mapped[name] = sets.renaming(name, source.name), name, true
      end
    end
    streams[side] = c:keep(rows:after(":select(%s)", code.strings(picks)), input.attr.name).code
  end
  for _, column in ipairs(result.columns) do
    if not is_mapped[column.name] then Script.give_up("neither input fills its column %s", column.name) end
  end
  local keys, other_keys = sets.sorted_by(c, 1), sets.sorted_by(c, 2)
  keys = { unpack(keys, 1, math.min(#keys, #other_keys)) }
  for _, key in ipairs(keys) do
    key.name = name_of[key.column] or Script.give_up("its key %s is not in its output", key.name)
  end
  result.code = ("%s:merge(%s, %s)"):format(streams[1], streams[2], sets.arguments(keys, true))
  c:give(c.outputs[1], result)
end
