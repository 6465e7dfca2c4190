-- tw.params, and the package that is running: the main script, or a child of it.
local errors = require "tideway.errors"
local events = require "tideway.events"
local names = require "tideway.names"
local project = require "tideway.package.project"
local session = require "tideway.session"

local params = {}

---@class tideway.Package
---@field path string
---@field given table<string, any>
---@field is_child? boolean
---@field declared? table<string, tideway.Parameter>
---@field project? tideway.Project

---@type tideway.Package?
local running

local function parameter() return require "tideway.package.parameter" end

---@return tideway.Package
function params.running()
  running = running or { path = session.script or (errors.where() or ""):match "^(.*):" or "", given = session.given }
  return running
end

---@param package tideway.Package
function params.enter(package) running = package end

---The running package's project, whose parameters have their values.
---@return tideway.Project
function params.project()
  local package = params.running()
  local found = package.project or project.of(package.path)
  package.project = found
  if not found.is_assigned then
    errors.at(found.path, parameter().assign_all, found.params, session.given)
    found.is_assigned = true
  end
  return found
end

---Raises if a value was given for a parameter that is not declared.
---@param package tideway.Package
---@param declared table<string, tideway.Parameter>
local function check_names(package, declared)
  local known = {}
  for _, set in ipairs { declared, not package.is_child and project.of(package.path).params or nil } do
    for name in pairs(set) do
      known[name] = true
    end
  end
  for _, name in ipairs(names.sorted_keys(package.given)) do
    if not known[name] then
      local advice = names.advice(name, names.sorted_keys(known), "parameters")
      parameter().refuse(
        package.is_child,
        ("%s has no parameter %s. %s"):format(package.path, errors.quote(name), advice)
      )
    end
  end
end

---Refuses wrong names before the running package starts, wherever in it tw.params stands, if anywhere.
function params.begin()
  local package = params.running()
  local declared = next(package.given) and require("tideway.package.probe").declared(package.path)
  if declared then check_names(package, declared) end
  if not package.is_child then events.on("script_succeeded", params.finish) end
  params.project()
end

---Refuses wrong names that could not be told before the running package started.
function params.finish()
  local package = params.running()
  if not package.declared and next(package.given) then check_names(package, {}) end
end

---@class tideway
local tw = {}

---Declares the script's parameters, and returns their values along with the project's. Each is a default, or
---`{ type, default, required, description, secret, env }`.
---@param declarations table<string, any>
---@return table<string, any>
function tw.params(declarations)
  local package, values = params.running(), {}
  if package.declared then errors.raise "params: a script declares all its parameters in one call" end
  local declared = parameter().declare_all(declarations)
  check_names(package, declared)
  parameter().assign_all(declared, package.given, package.is_child)
  package.declared = declared
  local noted = {}
  for _, set in ipairs { params.project().params, declared } do
    for name, one in pairs(set) do
      values[name], noted[name] = one.value, one.value
    end
  end
  if not package.is_child then session.params = noted end
  return values
end

params.params = tw.params
params["$Package"] = function() return params.running().declared or {} end
params["$Project"] = function() return params.project().params end

return params
