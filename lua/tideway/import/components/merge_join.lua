-- Merge Join. A join keeps the left order, which is that of the keys; only a full join has to be sorted again.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local sets = require "tideway.import.sets"

local KINDS = { ["0"] = "full", ["1"] = "left", ["2"] = "inner" }

---@param c tideway.ImportedComponent
return function(c)
  if not c.inputs[2] then Script.give_up "one of its inputs is not connected" end
  local kind = KINDS[c.element:property "JoinType" or "2"]
  local result, picks, left_name_of = sets.result(c.outputs[1]), { {}, {} }, {}
  for _, column in ipairs(result.columns) do
    local source, side = sets.source(c, assert(column.element), "InputColumnID")
    table.insert(picks[side], sets.renaming(column.name, assert(source).name))
    if side == 1 then left_name_of[assert(source)] = column.name end
  end

  -- Both sides get each key under one name. In a full join that column is filled from either, so it is an extra one.
  local keys, right_keys = sets.sorted_by(c, 1), sets.sorted_by(c, 2)
  keys = { unpack(keys, 1, tonumber(c.element:property "NumKeyColumns") or 1) }
  for i, key in ipairs(keys) do
    local name = kind ~= "full" and left_name_of[key.column] or nil
    if not name then
      name = result:add(nil, result:free_name(key.name .. "_key"))
      table.insert(picks[1], sets.renaming(name, key.name))
    end
    table.insert(picks[2], sets.renaming(name, right_keys[i].name))
    key.name = name
  end

  local left = c:keep(c:input(1):after(":select(%s)", code.strings(picks[1])), c.name .. " left")
  local right = c:keep(c:input(2):after(":select(%s)", code.strings(picks[2])), c.name .. " right")
  local options = {
    "on = " .. sets.list(keys),
    "kind = " .. code.string(kind),
    code.entry("nulls_match", (c.element:property "TreatNullsAsEqual" or ""):lower() ~= "false"),
    sets.case_option(keys),
  }
  local rows = left:after(":join(%s, %s)", right.code, code.table(options))
  if kind == "full" then
    rows = rows:after(":sort(%s)", sets.arguments(keys, true))
  elseif kind == "inner" then
    rows = c:keep(rows:after(":named(%s)", code.string(c.name)), c.name .. " pairs")
    c.script:line("%s.unmatched:discard()", rows.code)
  end
  sets.give(c, c.outputs[1], rows.code, function(_, name) return name end)
end
