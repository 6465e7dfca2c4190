-- tw.connection: a database or a file that the project names.
local errors = require "tideway.errors"
local names = require "tideway.names"
local options = require "tideway.options"
local parameter = require "tideway.package.parameter"
local params = require "tideway.package.params"
local project = require "tideway.package.project"
local url = require "tideway.adapters.database.url"

local PLACE = { env = "string", default = "path", url = "path", path = "path" }

---@param place string
---@return boolean
local function is_database(place) return place:find "^%a[%w+]+:" ~= nil and not place:lower():find "^https?://" end

---A place as the project file means it, wherever the command was started.
local function anchored(place, folder)
  local scheme, path = place:match "^(sqlite:)(.*)"
  path = scheme and path:gsub("^//", "") or place
  if path == "-" or path == "" or path:find "^[/:]" or path:find "^%a[%w+]+:" then return place end
  return (scheme or "") .. folder .. path
end

---@return table<string, string> where
---@return table<string, any> file_options
local function split(what, entry)
  local where, rest = {}, {}
  entry = type(entry) == "string" and { default = entry } or options.value(what, "table", entry)
  for key, value in pairs(entry) do
    (PLACE[key] and where or rest)[key] = value
  end
  return options.check(what, PLACE, where), rest
end

---@class tideway
local tw = {}

---A connection of the nearest tideway.project.lua: a database, or a file to give a reader or writer as its path.
---@param name string
---@return tideway.Database|tideway.File|any
function tw.connection(name)
  local what = "connection " .. errors.quote(options.value("connection: the name", "string", name))
  local shared = params.project()
  if not shared.path then errors.raise("%s: there is no %s in the script's folder or above it", what, project.FILE) end
  what = what .. " of " .. shared.path
  if shared.connections[name] == nil then
    errors.raise("there is no %s. %s", what, names.advice(name, names.sorted_keys(shared.connections), "connections"))
  end
  local where, file_options = split(what, shared.connections[name])
  local stated = where.path or where.url or where.default
  local place = parameter.environment(where.env) or stated and anchored(stated, shared.folder)
  if not place and where.env then
    errors.raise("%s: the environment variable %s is not set, and there is no default", what, where.env)
  elseif not place then
    options.check(what, PLACE, file_options)
    errors.raise("%s needs a url, a path or an env", what)
  end
  url.guard(place)
  if where.path or not is_database(place) then return options.file(what, place, file_options) end
  options.check(what, PLACE, file_options)
  return require("tideway").connect(place)
end

return tw
