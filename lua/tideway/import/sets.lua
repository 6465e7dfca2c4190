-- What the components that sort, group and join have in common: keys, and an output whose columns are all new.
local Rows = require "tideway.import.rows"
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local types = require "tideway.import.types"

local sets = {}

---@class tideway.ImportedKey
---@field name string
---@field column tideway.ImportedColumn
---@field descending boolean
---@field ignore_case? boolean nil unless it is text

---@param element tideway.Element an input or an output
---@return tideway.Element[]
function sets.columns(element) return element:all(("%sColumns/%sColumn"):format(element.tag, element.tag)) end

---`New = Old`, or the one name if they are the same.
---@param new string
---@param old string
---@return string
function sets.renaming(new, old) return (new ~= old and code.column(new) .. " = " or "") .. code.column(old) end

---A text as an expression writes it.
---@param text string
---@return string
function sets.literal(text) return '"' .. text:gsub('[\\"]', "\\%0") .. '"' end

---@param element tideway.Element
---@param property string
---@return boolean
function sets.is_set(element, property)
  local text = (element:property(property) or ""):lower()
  return text == "true" or text == "1" or text == "-1"
end

---The column that a property names, by its lineage id or by the id of an input column. Nil if it names none.
---@param c tideway.ImportedComponent
---@param element tideway.Element
---@param property string
---@return tideway.ImportedColumn?
---@return integer? side the number of its input
function sets.source(c, element, property)
  local text = element:property(property) or "0"
  local id = text:match "^#{(.*)}$" or text
  if id == "0" or id == "-1" then return nil end
  for side, input in ipairs(c.inputs) do
    for _, column in ipairs(sets.columns(input)) do
      if column.attr.refId == id then return c:input(side):find(column), side end
    end
  end
  return c:input():find(id), 1
end

local IGNORE_CASE = 1

---@param column tideway.ImportedColumn
---@param flags? string SSIS's comparison flags
---@param position? number negative for descending
---@return tideway.ImportedKey
function sets.key(column, flags, position)
  local key = { name = column.name, column = column, descending = (position or 0) < 0 }
  if column.element and not types.of(column.element):find "^string" then return key end
  local bits = flags == "IgnoreCase" and IGNORE_CASE or tonumber(flags or 0)
  if not bits or bits > IGNORE_CASE then
    Script.give_up("it compares %s while ignoring more than case (comparison flags %s)", column.name, flags)
  end
  key.ignore_case = bits == IGNORE_CASE
  return key
end

---The keys by which an input is said to be sorted.
---@param c tideway.ImportedComponent
---@param side integer
---@return tideway.ImportedKey[]
function sets.sorted_by(c, side)
  local rows, keys = c:input(side), {}
  local function note(column, position, flags)
    position = tonumber(position) or 0
    if position ~= 0 then keys[math.abs(position)] = sets.key(column, flags, position) end
  end
  for _, column in ipairs(rows.columns) do
    local attr = column.element and column.element.attr or {}
    note(column, attr.sortKeyPosition, attr.comparisonFlags)
  end
  for _, column in ipairs(sets.columns(c.inputs[side])) do
    note(rows:find(column), column.attr.cachedSortKeyPosition, column.attr.cachedComparisonFlags)
  end
  return keys[1] and keys or Script.give_up "one of its inputs is not marked as sorted"
end

---Code for the option that keys need, if any. Tideway ignores case in all of a step's keys or in none.
---@param keys tideway.ImportedKey[]
---@return string?
function sets.case_option(keys)
  local seen = {}
  for _, key in ipairs(keys) do
    seen[tostring(key.ignore_case)] = true
  end
  if seen["true"] and seen["false"] then Script.give_up "it ignores case in some of its keys but not in others" end
  return seen["true"] and "ignore_case = true" or nil
end

---Code for a list of keys.
---@param keys table[] each with a name
---@param directed? boolean whether to say which descend
---@return string
function sets.list(keys, directed)
  local phrases = {}
  for i, key in ipairs(keys) do
    phrases[i] = code.column(key.name) .. (directed and key.descending and " desc" or "")
  end
  return #phrases == 1 and code.string(phrases[1]) or code.strings(phrases)
end

---Code for the keys and options of a sort, merge or distinct.
---@param keys tideway.ImportedKey[]
---@param directed? boolean
---@return string
function sets.arguments(keys, directed)
  local option = sets.case_option(keys)
  return sets.list(keys, directed) .. (option and ", " .. code.table { option } or "")
end

---The columns of an output, under the names that they will have.
---@param output tideway.Element
---@return tideway.ImportedRows # without code
function sets.result(output)
  local result = Rows.new ""
  for _, column in ipairs(sets.columns(output)) do
    result:add(column)
  end
  return result
end

---Gives an output just its own columns.
---@param c tideway.ImportedComponent
---@param output tideway.Element
---@param stream string code
---@param source_of fun(column: tideway.Element, name: string): string the stream's name for one of the output's columns
function sets.give(c, output, stream, source_of)
  local result, phrases = sets.result(output), {}
  for i, column in ipairs(result.columns) do
    phrases[i] = sets.renaming(column.name, source_of(assert(column.element), column.name))
  end
  result.code = stream .. (stream:find "^[%w_]+$" and "" or (":named(%s)"):format(code.string(c.name)))
  c:give(output, phrases[1] and result:after("\n  :select(%s)", code.strings(phrases)) or result)
end

return sets
