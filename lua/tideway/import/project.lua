-- What the packages of one import share, and the tideway.project.lua that it becomes. The entries of a project file
-- that is already there are kept, as earlier scripts need them.
local code = require "tideway.import.code"
local errors = require "tideway.errors"
local originals = require "tideway.import.originals"
local path = require "tideway.ssis.path"

local EMPTY = [[
-- Parameters and connections that the imported packages share.
-- luacheck: ignore 6..
return {
  params = {
  },
  connections = {
  },
}
]]

-- By .NET's TypeCode.
local TYPES = { ["3"] = "bool", ["13"] = "double", ["14"] = "double", ["15"] = "decimal(28,10)", ["16"] = "timestamp" }
for number = 5, 12 do
  TYPES[tostring(number)] = number <= 9 and "int" or "bigint"
end

---@class tideway.ImportedProject
---@field managers tideway.Element[] those of the .conmgr files, the nearest to the package in hand first
---@field parameter_ids table<string, string> the full name of each parameter, by its id
---@field data? string the folder of --data
---@field settings string[] what a person must set before the scripts run
---@field package source string
---@field package taken table<string, true>
---@field package known table<string, string> the key of each connection, by what it is
---@field package params table<string, string>
local Project = {}
Project.__index = Project

local function indented(text) return "    " .. text:gsub("\n", "\n    "):gsub(code.KEPT_BREAK, "\n") .. ",\n" end

---@param data? string
---@param existing? string the text of the project file that is already there
---@return tideway.ImportedProject
function Project.new(data, existing)
  local self = { managers = {}, parameter_ids = {}, data = data, settings = {}, taken = {}, known = {}, params = {} }
  self.source = existing or EMPTY
  setmetatable(self, Project):unique "tideway.project"
  if not self.source:find "\n  params = {\n.-  },\n  connections = {\n.-  },\n}" then
    errors.throw { message = "the tideway.project.lua there is not an import's; name another folder with -o" }
  end
  if data then
    self.source = self.source:gsub("\n    " .. path.DATA .. " = [^\n]*", "")
    self:insert("params", indented(code.entry(path.DATA, code.string(data))))
  end
  return self
end

---A name that differs, in any letter case, from each that was given before.
---@param wanted string
---@return string
function Project:unique(wanted)
  local name, number = wanted, 1
  while self.taken[name:lower()] do
    number = number + 1
    name = wanted .. "_" .. number
  end
  self.taken[name:lower()] = true
  return name
end

---@package
function Project:insert(section, lines)
  local _, start = self.source:find("\n  " .. section .. " = {\n", 1, true)
  local stop = self.source:find(section == "params" and "\n  },\n  connections = {\n" or "\n  },\n}", start, true)
  self.source = self.source:sub(1, stop) .. lines .. self.source:sub(stop + 1)
end

---@param section "params"|"connections"
---@param name string
---@return boolean
function Project:has(section, name)
  local params, connections = self.source:match "^(.*)\n  connections = {(.*)"
  local start = "\n" .. indented(code.entry(name, "") --[[@as string]]):sub(1, -3)
  return (section == "params" and params or connections):find(start, 1, true) ~= nil
end

local function variable_name(name) return code.identifier(name):upper() end

---@param root tideway.Element a Project.params
---@return string[] conflicts the parameters that another project has given another value
function Project:add_params(root)
  local conflicts = {}
  for _, parameter in ipairs(root:all "Parameter") do
    local name, properties = parameter.attr.Name, parameter:first "Properties" or parameter
    local value, kind = properties:property "Value", TYPES[properties:property "DataType"]
    local is_secret = properties:property "Sensitive" == "1"
      or value and not kind and (originals.is_secret(name) or originals.without_passwords(value) ~= value)
    local description = properties:property "Description"
    local entry = code.entry(
      name,
      code.table {
        code.entry("type", kind and code.string(kind)),
        not is_secret and code.entry("default", (value or not kind) and code.string(value or "") or nil),
        is_secret and "secret = true, env = " .. code.string(variable_name(name)),
        code.entry("description", description and code.string(originals.without_passwords(description))),
      }
    )
    self.parameter_ids[(properties:property "ID" or name):upper()] = "$Project::" .. name
    conflicts[#conflicts + 1] = self.params[name] and self.params[name] ~= entry and name or nil
    self.params[name] = self.params[name] or entry
    if not self:has("params", name) then
      self:insert("params", indented(entry))
      if is_secret then
        table.insert(self.settings, ("Set %s to the parameter %s."):format(variable_name(name), name))
      end
    end
  end
  return conflicts
end

---@return string lines
---@return string? setting
---@return string? variable
local function connection_entry(self, connection, key)
  local was = originals.without_passwords(connection.original)
  if connection.kind == "database" then
    local variable = variable_name(key) .. "_URL"
    local comment = code.comment(was:find "%S" and "Was: " .. was or "Its .conmgr file was not found.")
    local entry = code.entry(key, ("{ env = %s }"):format(code.string(variable)))
    return comment .. "\n" .. entry, ("Set %s to the URL of the database %s."):format(variable, key), variable
  end
  local place = path.localize(connection:windows_path(), self.data)
  local setting = (place:find "^%a:" or place:find "^//" or place == "")
    and ("Change the path of %s in tideway.project.lua: it is %q."):format(key, place)
  return assert(code.entry(key, ("{ path = %s }"):format(code.string(place)))), setting or nil
end

---@param connection tideway.ImportedConnection
---@return string key its name, with a number if a different connection has that name or its environment variable
function Project:add_connection(connection)
  local identity = table.concat({ connection.name, connection.kind, connection.original }, "\0")
  local number = 0
  while not self.known[identity] do
    number = number + 1
    local key = number == 1 and connection.name or code.identifier(connection.name):sub(1, 40) .. "_" .. number
    local entry, setting, variable = connection_entry(self, connection, key)
    local lines = indented(entry)
    local is_there = self.source:find("\n" .. lines, 1, true) and not self.taken["\0" .. key]
    local is_free = not self:has("connections", key) and not (variable and self.source:find('"' .. variable .. '"'))
    if is_free then self:insert("connections", lines) end
    if is_there or is_free then
      self.known[identity], self.taken["\0" .. key], self.settings[#self.settings + 1] = key, true, setting
    end
  end
  return self.known[identity]
end

---@return string
function Project:text() return self.source end

return Project
