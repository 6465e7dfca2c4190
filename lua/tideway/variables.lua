-- The variables that expressions see: the script's own, in tw.vars, and the system's.
local catalog = require "tideway.catalog"
local errors = require "tideway.errors"

local variables = {}

---@class tideway.Variable
---@field name string with its namespace: "User::Age"
---@field type tideway.Type
---@field written? string its value in written form

---tw.vars, a plain table. A key is in the User namespace unless it names another: "Audit::Count".
---@type table<string, any>
variables.user = {}

-- What assignments gave. A Lua value may not show its exact type, so that holds for as long as the value does.
---@type table<string, { value: any, type: tideway.Type, written: string? }>
local assigned = {}
variables.assigned = assigned

---Namespaces that a script cannot assign to, each with its variables by name.
---@type table<string, fun(): table<string, { type: tideway.Type, written: string? }>>
variables.fixed = { System = function() return require "tideway.system" end }
for namespace, module in pairs(catalog.namespaces) do
  variables.fixed[namespace] = function() return require(module)[namespace]() end
end

---@param name string as in tw.vars
---@param value any
---@param type tideway.Type
---@param written string?
function variables.assign(name, value, type, written)
  variables.user[name], assigned[name] = value, { value = value, type = type, written = written }
end

---All variables that an expression may name, as they are now.
---@param source string
---@return tideway.Variable[]
function variables.snapshot(source)
  local list, values = {}, require "tideway.values"
  if not source:find("@", 1, true) then return list end
  local function add(name, variable)
    list[#list + 1] =
      { name = name:find "::" and name or "User::" .. name, type = variable.type, written = variable.written }
  end
  for name, variable in pairs(assigned) do
    if variables.user[name] == variable.value then
      add(name, variable)
    else
      assigned[name] = nil
    end
  end
  for name, value in pairs(variables.user) do
    if type(name) == "string" and not assigned[name] then -- one that is not named only serves as a suggestion
      local is_named = source:find(name:match "[^:]*$", 1, true)
      add(name, { type = values.type_of(value), written = is_named and values.to_text(value) or nil })
    end
  end
  for namespace, members in pairs(variables.fixed) do
    for name, variable in pairs(members()) do
      add(namespace .. "::" .. name, variable)
    end
  end
  table.sort(list, function(a, b) return a.name < b.name end)
  return list
end

---The key in tw.vars of a variable that a step is to set.
---@param step string
---@param name any
---@return string
function variables.settable(step, name)
  name = require("tideway.options").value(step .. ": the name of the variable", "string", name):gsub("^User::", "")
  if name == "" or variables.fixed[name:match "^(.*)::"] then
    errors.raise("%s: %s is not a variable that a script can set", step, errors.quote(name))
  end
  return name
end

return variables
