-- tw.files and tw.fs: listing, moving, copying and removing files.
local ffi = require "ffi"
local C = require "tideway.c"
local commit = require "tideway.commit"
local errors = require "tideway.errors"
local glob = require "tideway.glob"
local options = require "tideway.options"
local plan = require "tideway.plan"
local session = require "tideway.session"

local fs = {}

local record = ffi.new "tw_error"

local function check(ok, action)
  if not ok then errors.raise("cannot %s: %s", action, ffi.string(record.reason)) end
end

local function is_folder(path) return C.tw_path_kind(path) == C.TW_PATH_FOLDER end

---Checks a call that changes files, and says whether it is to go ahead.
local function may_change(call, ...)
  for i = 1, select("#", ...) do
    options.value(call .. (i == 1 and ": the name" or ": the new name"), "path", (select(i, ...)))
  end
  plan.refuse_waiting(call)
  if session.rehearsal then session.skipped(call) end
  return not session.rehearsal
end

local function place_for(from, to)
  if not to:find "/$" and not is_folder(to) then return to == "-" and "./-" or to end
  return to:gsub("/*$", "/", 1) .. from:match "([^/]*)/*$"
end

local function transfer(verb, from, to, overwrite)
  local action = ("%s %s to %s"):format(verb, from, to)
  if C.tw_path_same(from, to) then errors.raise("cannot %s: they are the same file", action) end
  -- Replacing a file by its equal loses nothing, and finishes a move that was cut short.
  if not overwrite and fs.exists(from) and fs.exists(to) and not C.tw_file_equal(from, to) then
    errors.raise("cannot %s: a different file has that name. Give { overwrite = true } to replace it.", action)
  end
  check(C["tw_file_" .. verb](from, to, record), action)
end

local function transferring(verb, overwrites)
  local call = "tw.fs." .. verb
  return function(from, to, given)
    local overwrite = options.check(call, { overwrite = "boolean" }, given).overwrite
    local goes_ahead = may_change(call, from, to)
    to = place_for(from, to)
    if goes_ahead then transfer(verb, from, to, overwrite or overwrite == nil and overwrites) end
    return to
  end
end

---Moves a file to a new name or into a folder, and returns its new path. It replaces no other file unless told to.
---@type fun(from: string, to: string, options?: { overwrite: boolean? }): string
fs.move = transferring("move", false)

---Copies a file to a new name or into a folder, and returns the copy's path.
---@type fun(from: string, to: string, options?: { overwrite: boolean? }): string
fs.copy = transferring("copy", true)

---Makes a folder, and any above it that are missing.
---@param path string
function fs.mkdir(path)
  if not may_change("tw.fs.mkdir", path) then return end
  for after in path:gmatch "[^/]+()" do
    check(C.tw_folder_make(path:sub(1, after - 1), record), "make the folder " .. path)
  end
end

---Removes a file or an empty folder.
---@param path string
---@param given? { recursive: boolean? }
function fs.remove(path, given)
  local recursive = options.check("tw.fs.remove", { recursive = "boolean" }, given).recursive or false
  if not may_change("tw.fs.remove", path) then return end
  local last = path:match "([^/]*)/*$"
  if last == "" or last == "." or last == ".." then errors.raise("cannot remove %s: give the folder's name", path) end
  check(C.tw_file_remove(path:match "^(.-)/*$", recursive, record), "remove " .. path)
end

---Whether there is a file or folder of this name.
---@param path string
---@return boolean
function fs.exists(path)
  return C.tw_path_kind(options.value("tw.fs.exists: the name", "path", path)) ~= C.TW_PATH_MISSING
end

---The files that match a pattern such as "drop/*.csv", sorted.
---@param pattern string
---@return string[]
local function files(pattern)
  options.value("tw.files: the pattern", "path", pattern)
  if is_folder(pattern) then
    errors.raise('tw.files: %s is a folder. Write "%s" for its files.', pattern, place_for("*", pattern))
  end
  local present = fs.exists(pattern) and { pattern } or glob.files(pattern)
  local paths = commit.recall(pattern, present)
  for _, path in ipairs(paths ~= present and paths or {}) do
    if not fs.exists(path) then
      errors.raise(
        "cannot resume: this task listed %s, committed a load, and the file has gone since. Check which files were "
          .. "loaded, and run without --resume. To avoid this, move each file in a task of its own.",
        path
      )
    end
  end
  return paths
end

return { files = files, fs = fs }
