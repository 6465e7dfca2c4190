-- tideway.project.lua: the parameters and connections that all scripts under one folder share.
local errors = require "tideway.errors"
local ffi = require "ffi"
local options = require "tideway.options"

ffi.cdef "char *realpath(const char *path, char *resolved);"

local project = { FILE = "tideway.project.lua" }

---@class tideway.Project
---@field path? string nil if there is no project file
---@field folder string what stands before a path that is relative to the project file
---@field params table<string, tideway.Parameter>
---@field connections table<string, any>
---@field is_assigned? boolean its parameters have their values

local LONGEST_PATH = 4096

---@return string? # ends in a slash
local function real_folder(path)
  local resolved = ffi.new("char[?]", LONGEST_PATH)
  return ffi.C.realpath(path, resolved) ~= nil and (ffi.string(resolved):gsub("/?$", "/", 1)) or nil
end

project.real_folder = real_folder

---@type table<string, tideway.Project>
local loaded = {}

---@param folder string
---@return tideway.Project
local function load(folder)
  local here = real_folder "."
  if here and folder:sub(1, #here) == here then folder = folder:sub(#here + 1) end -- shorter in messages
  local path = folder .. project.FILE
  local chunk, mistake = loadfile(path)
  if not chunk then error(mistake, 0) end
  local returned = chunk()
  return errors.at(path, function()
    if type(returned) ~= "table" then
      errors.raise "it must return a table: return { params = {}, connections = {} }"
    end
    local given = options.check("project", { params = "table", connections = "table" }, returned)
    local params = require("tideway.package.parameter").declare_all(given.params or {})
    return { path = path, folder = folder, params = params, connections = given.connections or {} }
  end)
end

---The project whose file is in the script's folder or nearest above it, or else an empty one.
---@param script string
---@return tideway.Project
function project.of(script)
  local folder = real_folder(script:match "^.*/" or ".")
  while folder do
    if loaded[folder] then return loaded[folder] end
    if real_folder(folder .. project.FILE) then
      loaded[folder] = load(folder)
      return loaded[folder]
    end
    folder = folder:match "^(.*/)[^/]+/$"
  end
  return { folder = "", params = {}, connections = {}, is_assigned = true }
end

return project
