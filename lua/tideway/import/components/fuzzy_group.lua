-- Fuzzy Grouping. A group's canonical row is its first, and _key_out is that row's number.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local fuzzy = require "tideway.import.fuzzy"
local sets = require "tideway.import.sets"

local OWN_COLUMNS = { ["1"] = "KeyIn", ["2"] = "KeyOut", ["3"] = "Similarity" }
local COLUMN_SIMILARITY, CANONICAL = "4", "6"

---The input columns that are compared fuzzily, and those that must be equal.
local function compared_columns(c)
  local alike, equal = {}, {}
  for _, column in ipairs(sets.columns(c.inputs[1])) do
    if sets.is_set(column, "ToBeCleaned") then
      table.insert(fuzzy.is_exact(column, "ExactFuzzy") and equal or alike, column)
      if (tonumber(column:property "LeadingTrailingNumeralsSignificant") or 0) > 0 then
        Script.give_up("it keeps apart values of %s whose numerals differ", column.attr.cachedName)
      end
    end
  end
  return alike, equal
end

---@param c tideway.ImportedComponent
return function(c)
  local rows, on, exact, clean_name_of = c:input(), {}, {}, {}
  local alike, equal = compared_columns(c)
  fuzzy.make_room(rows, { "KeyIn", "KeyOut", "GroupId", "Similarity" })
  for _, column in ipairs(alike) do
    fuzzy.make_room(rows, { rows:find(column).name .. "_Clean" })
  end
  for i, column in ipairs(alike) do
    local name = rows:find(column).name
    on[i], clean_name_of[name] = code.column(name), name .. "_Clean"
  end
  for i, column in ipairs(equal) do
    exact[i] = code.column(rows:find(column).name)
  end

  local derived, name_of = {}, {}
  for _, column in ipairs(sets.columns(c.outputs[1])) do
    local kind = column:property "ColumnType"
    name_of[column] = OWN_COLUMNS[kind]
    if not name_of[column] then
      local name = rows:find(assert(sets.source(c, column, "InputID").lineage)).name
      local clean_name = clean_name_of[name]
      name_of[column] = kind == COLUMN_SIMILARITY and rows:add(column) or kind == CANONICAL and clean_name or name
      if kind == COLUMN_SIMILARITY then
        local score = clean_name and fuzzy.similarity(name, clean_name) or "1"
        derived[#derived + 1] = code.column(name_of[column]) .. " = " .. score
      end
    end
  end

  rows = c:keep(rows:after(':number("KeyIn"):fuzzy_group(%s)', fuzzy.options(c, on, exact)), c.name .. " groups")
  rows = rows:after(':lookup(%s, { on = "GroupId", add = "KeyOut = KeyIn", duplicates = "first" })', rows.code)
  if derived[1] then rows = rows:after(":derive(%s)", code.strings(derived)) end
  sets.give(c, c.outputs[1], rows.code, function(column) return name_of[column] end)
end
