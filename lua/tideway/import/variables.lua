-- A package's variables and parameters: how a script declares, reads and sets them.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"

local variables = {}

-- By the VARTYPE code of a value: its type, and the cast that gives it where a Lua value would not.
local TYPES = {
  ["2"] = { "int" },
  ["3"] = { "int" },
  ["4"] = { "double", "(DT_R4)" },
  ["5"] = { "double", "(DT_R8)" },
  ["6"] = { "decimal(19,4)" },
  ["7"] = { "timestamp" },
  ["8"] = { "string" },
  ["11"] = { "bool" },
  ["14"] = { "decimal(38,10)" },
  ["16"] = { "int" },
  ["17"] = { "int" },
  ["18"] = { "int" },
  ["19"] = { "bigint", "(DT_I8)" },
  ["20"] = { "bigint", "(DT_I8)" },
  ["21"] = { "bigint", "(DT_I8)" },
}

local function full_name(element)
  return (element.tag == "Variable" and element.attr.Namespace or "$Package") .. "::" .. element.attr.ObjectName
end

local function is_computed(variable)
  return variable.attr.EvaluateAsExpression == "True" and (variable.attr.Expression or ""):find "%S" ~= nil
end

---The package's variables and parameters: `all` in order, `named[name]` those of one name, and `by_id`.
local function index_of(script)
  if script.variables then return script.variables end
  local index = { all = {}, named = {}, by_id = {}, stand_ins = {} }
  local function visit(element)
    if (element.tag == "Variable" or element.tag == "PackageParameter") and element.attr.Namespace ~= "System" then
      local name = full_name(element)
      index.named[name] = index.named[name] or {}
      table.insert(index.named[name], element)
      index.all[#index.all + 1], index.by_id[(element.attr.DTSID or name):upper()] = element, name
    elseif element.tag ~= "ObjectData" then
      for _, child in ipairs(element) do
        visit(child)
      end
    end
  end
  visit(script.root)
  script.variables = index
  return index
end

---A value that the package takes from somewhere else, such as a lost Project.params, becomes a required parameter.
local function stand_in(script, id)
  local index, name = index_of(script), "Value_" .. id:gsub("%W", ""):sub(1, 8)
  local description = ("What SSIS knew as %s, which is not in the package or its project."):format(id)
  table.insert(script.notes, ("Give the parameter %s. %s"):format(name, description))
  local fields = code.table { "required = true", code.entry("description", code.string(description)) }
  table.insert(index.stand_ins, code.entry(name, fields))
  index.by_id[id] = "$Package::" .. name
  return index.by_id[id]
end

---@param script tideway.ImportedScript
---@return string[] # entries for tw.params
function variables.stand_ins(script) return index_of(script).stand_ins end

---The name with its namespace.
local function resolve(script, name)
  local index = index_of(script)
  name = name:match "^@%[(.*)%]$" or name:match "^@(.*)" or name
  if name:find "::" then return name end
  if name:find "^{.*}$" then
    local id = name:upper()
    return index.by_id[id] or script.project.parameter_ids[id] or stand_in(script, id)
  end
  for _, element in ipairs(index.named["User::" .. name] and {} or index.all) do
    if element.attr.ObjectName == name then return full_name(element) end
  end
  return "User::" .. name
end

---The names of the expression-defined variables that a text mentions.
local function computed_in(script, text)
  local found = {}
  for _, name in ipairs(require("tideway.ssis.variables").mentioned(text)) do
    name = resolve(script, name)
    for _, variable in ipairs(not found[name] and index_of(script).named[name] or {}) do
      if is_computed(variable) and not found[name] then
        found[#found + 1], found[name] = name, true
      end
    end
  end
  return found
end

---@param script tideway.ImportedScript
---@param name string
---@return string # its key in tw.vars
function variables.key(script, name)
  name = resolve(script, name)
  if name:find "^%$" or name:find "^System::" then Script.give_up("it sets %s, which is read-only", name) end
  return name:match "^User::(.*)" or name
end

---@param script tideway.ImportedScript
---@param name string
---@return string # code that can be assigned to
function variables.target(script, name) return code.field("tw.vars", variables.key(script, name)) end

---@param script tideway.ImportedScript
---@param text string an SSIS expression
---@return string # code for its value now
function variables.expression(script, text)
  return ("%s.eval(%s)"):format(computed_in(script, text)[1] and "ssis" or "tw", code.string(text))
end

---@param script tideway.ImportedScript
---@param name string a variable's or parameter's name or DTSID
---@return string # code for its value now
function variables.read(script, name)
  name = resolve(script, name)
  local reference = "@[" .. name .. "]"
  if name:find "^%$Package::" then return code.field("params", name:match "::(.*)") end
  if name:find "^%$" or name:find "^System::" or computed_in(script, reference)[1] then
    return variables.expression(script, reference)
  end
  return variables.target(script, name)
end

---Writes what brings up to date the expression-defined variables that a text mentions.
---@param script tideway.ImportedScript
---@param text string
function variables.refresh(script, text)
  for _, name in ipairs(computed_in(script, text)) do
    script:line("ssis.refresh %s", code.string(name))
  end
end

---@param script tideway.ImportedScript
---@param element tideway.Element
---@param name string
---@return string? # code, if an expression gives this property
function variables.property(script, element, name)
  for _, property in ipairs(element:all "PropertyExpression") do
    if property.attr.Name == name and property.text:find "%S" then
      return variables.expression(script, property.text)
    end
  end
end

---SSIS saves dates as "4/11/2016 1:39:10 PM" in every locale.
local function iso_timestamp(text)
  local month, day, year = text:match "^(%d+)/(%d+)/(%d+)"
  if not month then return text:find "^%d+%-" and text or nil end
  local hour, rest = text:match " (%d+)(:%d+:%d+)"
  hour = tonumber(hour) or 0
  if text:find "[AP]M" then hour = hour % 12 + (text:find "PM" and 12 or 0) end
  return ("%04d-%02d-%02d %02d%s"):format(year, month, day, hour, rest or ":00:00")
end

---Code for a saved value. One that Lua has no literal for is text, and the second result is the function that reads it.
---@param type_code string? a VARTYPE
---@param text string
---@return string code
---@return string? reader
function variables.literal(type_code, text)
  local type = (TYPES[type_code] or TYPES["8"])[1]
  if type == "string" then return code.string(text) end
  if type == "bool" then return tostring(text ~= "0" and text ~= "" and text:lower() ~= "false") end
  if type == "timestamp" then return code.string(iso_timestamp(text) or "1899-12-30 00:00:00"), "tw.timestamp" end
  local number = text == "" and "0" or text:gsub(",", "."):match "^%s*(%-?%d[%d.]*[Ee]?[+-]?%d*)%s*$"
  if not tonumber(number) then Script.give_up("its value %s is not a number", text) end
  if type:find "^decimal" then return code.string(number), "tw.decimal" end
  return type == "bigint" and #number > 15 and number .. "LL" or number
end

local function declare(script, variable)
  local name, value = full_name(variable), variable:first "VariableValue"
  local type = value and TYPES[value.attr.DataType]
  script:comment(variable.attr.Description or "")
  if is_computed(variable) then
    return script:line("ssis.define(%s, %s)", code.string(name), code.string(variable.attr.Expression))
  end
  if not type then return script:line("%s = {}", variables.target(script, name)) end
  local literal, reader = variables.literal(value.attr.DataType, value.text)
  if type[2] and not literal:find "LL$" then
    return script:line("tw.eval %s", code.string(("@[%s] = %s%s"):format(name, type[2], literal)))
  end
  script:line("%s = %s", variables.target(script, name), reader and reader .. " " .. literal or literal)
end

---Declares the variables that begin with a container. A name that is used once in the package begins with the package,
---since in SSIS a variable keeps its value from one pass of a loop to the next.
---@param script tideway.ImportedScript
---@param container tideway.Element
function variables.declare(script, container)
  local index = index_of(script)
  for _, variable in ipairs(index.all) do
    local owner = #index.named[full_name(variable)] == 1 and script.root or variable.parent.parent
    if variable.tag == "Variable" and owner == container then
      script:attempt(variable, full_name(variable), function() declare(script, variable) end)
    end
  end
end

---@param script tideway.ImportedScript
---@param container tideway.Element
---@return string[] # the names of its variables that another container has too
function variables.shared_names(script, container)
  local names = {}
  for _, variable in ipairs(container:all "Variables/Variable") do
    names[#names + 1] = #(index_of(script).named[full_name(variable)] or {}) > 1 and full_name(variable) or nil
  end
  return names
end

---@param parameter tideway.Element
---@return string # its entry in tw.params
function variables.parameter(parameter)
  local attr, saved = parameter.attr, parameter:property_element "ParameterValue"
  local type = (TYPES[attr.DataType] or TYPES["8"])[1]
  local is_secret = attr.Sensitive == "True"
  local default = not is_secret and variables.literal(attr.DataType, saved and saved.text or "") or nil
  local description = (attr.Description or ""):find "%S" and code.string(attr.Description) or nil
  -- Outside the catalogue, SSIS runs even a required parameter with its design value.
  local fields = code.table {
    code.entry("type", code.string(type)),
    code.entry("default", default),
    code.entry("required", is_secret and attr.Required == "True" or nil),
    code.entry("secret", is_secret or nil),
    code.entry("description", description),
  }
  local is_plain = default and not description and (type == "string" or type == "int" or type == "bool")
  return code.entry(attr.ObjectName, is_plain and default or fields) --[[@as string]]
end

return variables
