-- Union All: each input's columns under the output's names.
local Rows = require "tideway.import.rows"
local code = require "tideway.import.code"
local types = require "tideway.import.types"

local function selected(input, element, rows, is_mapped)
  local picks = {}
  for _, column in ipairs(element:all "inputColumns/inputColumn") do
    local old, new = input:find(column).name, rows:source_of(column, "OutputColumnLineageID").name
    picks[#picks + 1] = (old == new and "" or code.column(new) .. " = ") .. code.column(old)
    is_mapped[new] = true
  end
  if picks[1] then return ("%s:select(%s)"):format(input.code, code.strings(picks)) end
  local first = rows.columns[1]
  local null = ("%s = NULL%s"):format(code.column(first.name), types.cast(first.element))
  return ("%s:derive(%s):select(%s)"):format(input.code, code.string(null), code.string(code.column(first.name)))
end

---@param c tideway.ImportedComponent
return function(c)
  local rows, streams, is_mapped, nulls = Rows.new(c:input().code), {}, {}, {}
  for _, column in ipairs(c.outputs[1]:all "outputColumns/outputColumn") do
    rows:add(column)
  end
  for i, element in ipairs(c.inputs) do
    streams[i] = rows.columns[1] and selected(c:input(i), element, rows, is_mapped) or c:input(i).code
  end
  rows.code = streams[1]
  if streams[2] then rows = rows:after(":union(%s):named(%s)", table.concat(streams, ", ", 2), code.string(c.name)) end
  for _, column in ipairs(rows.columns) do
    if not is_mapped[column.name] then
      nulls[#nulls + 1] = ("%s = NULL%s"):format(code.column(column.name), types.cast(column.element))
    end
  end
  c:give(c.outputs[1], nulls[1] and rows:after(":derive(%s)", code.strings(nulls)) or rows)
end
