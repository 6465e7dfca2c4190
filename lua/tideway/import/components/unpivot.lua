-- Unpivot. Input columns without a label pass through; the others go to the destination that each names.
local Rows = require "tideway.import.rows"
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local sets = require "tideway.import.sets"
local types = require "tideway.import.types"

---The renamings of the columns that pass through, and the cells, each with its label, source and destination.
local function read_columns(c, result)
  local carried, cells = {}, {}
  for _, column in ipairs(sets.columns(c.inputs[1])) do
    local target, label = column:property "DestinationColumn" or "-1", column:property "PivotKeyValue"
    if target ~= "-1" then
      local source, destination = c:input():find(column).name, result:find(target).name
      if label then
        cells[#cells + 1] = { label = label, source = source, destination = destination }
      else
        carried[#carried + 1] = sets.renaming(destination, source)
      end
    end
  end
  return carried, cells
end

local function to_one_column(c, result, carried, cells, label_name)
  local picks, phrases, taken = { unpack(carried) }, {}, Rows.new("", result.columns)
  for i, cell in ipairs(cells) do
    if cell.label:find "[][]" then Script.give_up("its label %s has brackets", cell.label) end
    local name = taken:add(nil, taken:free_name(cell.source))
    picks[#picks + 1], phrases[i] = sets.renaming(name, cell.source), sets.renaming(cell.label, name)
  end
  local options = {
    "columns = " .. code.strings(phrases),
    "name = " .. code.string(code.column(label_name)),
    "value = " .. code.string(code.column(cells[1].destination)),
  }
  return c:input():after(":select(%s):unpivot(%s)", code.strings(picks), code.table(options))
end

-- With several destinations, each label is a stream of its own, and a row number brings them back into order.
local function to_several_columns(c, result, carried, cells, label_name)
  local number = code.column(c:input():free_name(result:free_name "UnpivotRow"))
  local numbered = c:keep(c:input():after(":number(%s)", code.string(number)), c.name .. " numbered")
  local labels, parts, streams = {}, {}, {}
  for _, cell in ipairs(cells) do
    if not parts[cell.label] then
      labels[#labels + 1], parts[cell.label] = cell.label, { picks = { number, unpack(carried) }, tests = {} }
    end
    table.insert(parts[cell.label].picks, sets.renaming(cell.destination, cell.source))
    table.insert(parts[cell.label].tests, ("!ISNULL(%s)"):format(code.column(cell.source)))
  end
  for i, label in ipairs(labels) do
    local part = numbered:after(
      ":filter(%s):select(%s):derive(%s)",
      code.string(table.concat(parts[label].tests, " || ")),
      code.strings(parts[label].picks),
      code.string(code.column(label_name) .. " = " .. sets.literal(label))
    )
    streams[i] = c:keep(part, label).code
  end
  local union = streams[2] and (":union(%s)"):format(table.concat(streams, ", ", 2)) or ""
  return Rows.new(streams[1] .. union):after(":sort(%s)", code.string(number))
end

---@param c tideway.ImportedComponent
return function(c)
  local result, label = sets.result(c.outputs[1]), nil
  for _, column in ipairs(result.columns) do
    if sets.is_set(assert(column.element), "PivotKey") then label = column end
  end
  local carried, cells = read_columns(c, result)
  if not label or not cells[1] then return Script.give_up "it has no columns to turn into rows" end
  local convert = to_one_column
  for _, cell in ipairs(cells) do
    if cell.destination ~= cells[1].destination then convert = to_several_columns end
  end
  local rows, label_type = convert(c, result, carried, cells, label.name), types.of(assert(label.element))
  if not label_type:find "^string" then
    rows = rows:after(":convert(%s)", code.string(code.column(label.name) .. " " .. label_type))
  end
  sets.give(c, c.outputs[1], rows.code, function(_, name) return name end)
end
