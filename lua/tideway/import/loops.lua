-- For and Foreach loops. Each pass is a task, named after its item, so that the tasks in it keep their own names.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local variables = require "tideway.import.variables"

local loops = {}

local function has_text(text) return text and text:find "%S" end

---@param script tideway.ImportedScript
---@param loop tideway.Element
---@param write_pass fun(name: string) takes code for the pass's name
function loops.counted(script, loop, write_pass)
  local attr, pass = loop.attr, script:new_local "pass"
  if not has_text(attr.EvalExpression) then Script.give_up "it has no condition" end
  if has_text(attr.InitExpression) then script:line("%s", variables.expression(script, attr.InitExpression)) end
  script:line("local %s = 0", pass)
  script:open("while %s do", variables.expression(script, attr.EvalExpression))
  script:line("%s = %s + 1", pass, pass)
  write_pass('"pass " .. ' .. pass)
  if has_text(attr.AssignExpression) then script:line("%s", variables.expression(script, attr.AssignExpression)) end
  script:close()
end

---The attributes of an element and of all below it.
local function settings_of(element, found)
  for name, value in pairs(element.attr) do
    found[name] = value
  end
  for _, child in ipairs(element) do
    settings_of(child, found)
  end
  return found
end

-- Each gives code for the list of items, and whether an item is a row of values.
local ENUMERATORS = {}

function ENUMERATORS.File(script, enumerator, settings)
  local function property(name, saved) return variables.property(script, enumerator, name) or saved end
  if property "FileNameRetrieval" then Script.give_up "an expression chooses the form of its file names" end
  local form = ({ ["1"] = '"name"', ["2"] = '"stem"' })[settings.FileNameRetrievalType]
  local options = code.table {
    code.entry("recurse", property("Recurse", (settings.Recurse or "0") ~= "0" or nil)),
    code.entry("as", form),
  }
  return ("ssis.files(%s, %s%s)"):format(
    property("Directory", code.string(settings.Folder or "")),
    property("FileSpec", code.string(settings.FileSpec or "*")),
    options == "{}" and "" or ", " .. options
  )
end

function ENUMERATORS.Item(_, enumerator)
  local rows = {}
  for i, item in ipairs(enumerator:all "ObjectData/FEIEItems/FEIEItem") do
    local values = {}
    for j, value in ipairs(item:all "FEIEItemValue") do
      local literal, reader = variables.literal(value.attr.Type, value.attr.Value or "")
      values[j] = reader and reader .. " " .. literal or literal
    end
    rows[i] = code.table(values)
  end
  return code.table(rows), true
end

function ENUMERATORS.ADO(script, _, settings)
  if settings.EnumType == "EnumerateTables" then Script.give_up "it loops over the tables of a data set" end
  return variables.read(script, settings.VarName), true
end

function ENUMERATORS.FromVar(script, _, settings) return variables.read(script, settings.VariableName) end

---@param script tideway.ImportedScript
---@param loop tideway.Element
---@param write_pass fun(name: string) takes code for the pass's name
function loops.each(script, loop, write_pass)
  local enumerator = loop:first "ForEachEnumerator" or Script.give_up "it has no enumerator"
  local class = enumerator.attr.CreationName or ""
  local kind = class:match "ForEach(%a+)Enumerator"
  local items_of = ENUMERATORS[kind] or Script.give_up("Tideway has no enumerator like %s", class)
  local items, is_row = items_of(script, enumerator, settings_of(enumerator, {}))
  local mappings = loop:all "ForEachVariableMappings/ForEachVariableMapping"
  -- A pass over a file is named after it, since a resumed run may find that earlier ones have been moved away.
  local key = script:new_local(kind == "File" and "path" or "number")
  local item = mappings[1] and script:new_local(kind == "File" and "file" or is_row and "row" or "item")
  local iterator = kind == "File" and items or ("ipairs(%s)"):format(items)
  script:open("for %s in %s do", table.concat({ key, item }, ", "), iterator)
  for _, mapping in ipairs(mappings) do
    local index = tonumber(mapping.attr.ValueIndex or "") or 0
    local value = is_row and index >= 0 and ("%s[%d]"):format(item, index + 1) or item
    script:line("%s = %s", variables.target(script, mapping.attr.VariableName), value)
  end
  write_pass(kind == "File" and key or '"item " .. ' .. key)
  script:close()
end

return loops
