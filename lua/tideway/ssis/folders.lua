-- The operations of the File System task that tw.fs does not have as one call.
local lfs = require "lfs"
local errors = require "tideway.errors"
local session = require "tideway.session"
local tw = require "tideway"

local folders = {}

local function names_in(folder)
  local names = {}
  if lfs.attributes(folder, "mode") ~= "directory" then
    return session.rehearsal and names or errors.raise("there is no folder %s", folder)
  end
  for name in lfs.dir(folder) do
    names[#names + 1] = name ~= "." and name ~= ".." and name or nil
  end
  table.sort(names)
  return names
end

local function identity(path)
  local attributes = lfs.attributes(path)
  return attributes and attributes.dev .. ":" .. attributes.ino
end

local function refuse_nesting(from, to)
  while not identity(to) do
    to = to:match "^(.*/)[^/]+/*$" or "."
  end
  local source, below = identity(from), nil
  while identity(to) ~= below do
    if identity(to) == source then errors.raise("cannot put the folder %s inside itself", from) end
    to, below = to .. "/..", identity(to)
  end
end

local function copy_tree(from, to, given)
  local names = names_in(from)
  tw.fs.mkdir(to)
  for _, name in ipairs(names) do
    local copy = lfs.symlinkattributes(from .. "/" .. name, "mode") == "directory" and copy_tree or tw.fs.copy
    copy(from .. "/" .. name, to .. "/" .. name, given)
  end
end

---Copies what is in one folder into another, which is made if it is missing.
---@param from string
---@param to string
---@param given { overwrite: boolean }
function folders.copy_folder(from, to, given)
  refuse_nesting(from, to)
  copy_tree(from, to, given)
end

---@param from string
---@param to string
---@param given { overwrite: boolean }
function folders.move_folder(from, to, given)
  folders.copy_folder(from, to, given)
  tw.fs.remove(from, { recursive = true })
end

---@param path string
function folders.empty_folder(path)
  for _, name in ipairs(names_in(path)) do
    tw.fs.remove(path .. "/" .. name, { recursive = true })
  end
end

---@param path string
---@param given { may_exist: boolean }
function folders.create_folder(path, given)
  if not given.may_exist and tw.fs.exists(path) then errors.raise("the folder %s is already there", path) end
  tw.fs.mkdir(path)
end

---As in SSIS, a file that is not there is no failure.
---@param path string
function folders.delete_file(path)
  if tw.fs.exists(path) then tw.fs.remove(path) end
end

return folders
