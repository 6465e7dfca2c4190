-- What SSIS's variables have beyond tw.vars: expressions that define them, scopes, and more system variables.
local errors = require "tideway.errors"
local tw = require "tideway"
local variables = require "tideway.variables"

local ssis = {}

---Expressions by the full name of the variable that each defines.
---@type table<string, string>
local definitions = {}

---The variables that an expression names, as it writes them.
---@param source string
---@return string[]
function ssis.mentioned(source)
  local names = {}
  source = source:gsub("\\.", ""):gsub('"[^"]*"', "")
  for _, pattern in ipairs { "@%[([^%]]+)%]", "@([%w_\128-\255]+)" } do
    for name in source:gmatch(pattern) do
      names[#names + 1] = name
    end
  end
  return names
end

local function refresh(name, under_way)
  name = name:find "::" and name or "User::" .. name
  local source = definitions[name]
  if not source or under_way[name] == false then return end
  if under_way[name] then errors.raise("the variable %s is defined in terms of itself", name) end
  under_way[name] = true
  for _, other in ipairs(ssis.mentioned(source)) do
    refresh(other, under_way)
  end
  tw.eval(("@[%s] = %s"):format(name, source))
  under_way[name] = false
end

---Makes a variable take the value of an expression whenever ssis.eval or ssis.refresh meets it.
---@param name string with its namespace
---@param source string
function ssis.define(name, source) definitions[name] = source end

---@param name string
function ssis.refresh(name) refresh(name, {}) end

---Like tw.eval, for an expression that names defined variables.
---@param source string
---@return any
function ssis.eval(source)
  local under_way = {}
  for _, name in ipairs(ssis.mentioned(source)) do
    refresh(name, under_way)
  end
  return tw.eval(source)
end

---Sets variables of the System namespace.
---@param given table<string, any>
function ssis.system(given)
  local system, values = variables.fixed.System(), require "tideway.values"
  for name, value in pairs(given) do
    system[name] = { type = values.type_of(value), written = values.to_text(value) }
  end
end

---Calls `action` with these tables' entries of these keys taken out, or all of them, and then puts them back.
local function without(tables, keys, action)
  local saved = {}
  local function move(from, to)
    for key, value in pairs(from) do
      if not keys or keys[key] then to[key], from[key] = value, nil end
    end
  end
  for i, one in ipairs(tables) do
    saved[i] = {}
    move(one, saved[i])
  end
  local ok, problem = xpcall(action, errors.with_traceback)
  for i, one in ipairs(tables) do
    move(one, {})
    move(saved[i], one)
  end
  if not ok then error(problem, 0) end
end

---Calls `action`, which has its own variables of these names.
---@param names string[] with their namespaces
---@param action fun()
function ssis.scope(names, action)
  local keys = {}
  for _, name in ipairs(names) do
    keys[name], keys[name:match "^User::(.*)" or name] = true, true
  end
  without({ variables.user, variables.assigned, definitions }, keys, action)
end

---Calls `action`, which runs a child package, and then undoes what that did to the variables.
---@param action fun()
function ssis.apart(action)
  local tables, copies = { variables.user, variables.assigned, definitions, variables.fixed.System() }, {}
  local function copy(from, to)
    for key, value in pairs(from) do
      to[key] = value
    end
    return to
  end
  for i, one in ipairs(tables) do
    copies[i] = copy(one, {})
  end
  without(tables, nil, function()
    for i, one in ipairs(tables) do
      copy(copies[i], one)
    end
    action()
  end)
end

return ssis
