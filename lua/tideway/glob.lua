-- Finds the files that a pattern such as "drop/*.csv" names.
local ffi = require "ffi"

ffi.cdef [[
typedef struct { size_t count; char **paths; size_t reserved[8]; } tideway_glob;
int glob(const char *pattern, int flags, void *on_error, tideway_glob *found);
void globfree(tideway_glob *found);
int access(const char *path, int mode);
]]

local glob = {}

local MARK_FOLDERS = 2

---Whether the path is a pattern, and not just the name of a file that has such characters in it.
---@param path string
---@return boolean
function glob.is_pattern(path)
  return path:find "[*?[]" ~= nil and not path:find "^%a[%w+]*://" and ffi.C.access(path, 0) ~= 0
end

---A pattern that matches this path alone.
---@param path string
---@return string
function glob.literal(path) return (path:gsub("[*?[\\]", "\\%0")) end

---The files that match, in the order of their bytes. Folders, hidden files and Excel's lock files (~$name) are left
---out.
---@param pattern string
---@return string[]
function glob.files(pattern)
  local found, paths = ffi.new "tideway_glob", {}
  if ffi.C.glob(pattern, MARK_FOLDERS, nil, found) ~= 0 then return paths end
  for i = 0, tonumber(found.count) - 1 do
    local path = ffi.string(found.paths[i])
    if not path:find "/$" and not path:match("[^/]*$"):find "^~%$" then paths[#paths + 1] = path end
  end
  ffi.C.globfree(found)
  table.sort(paths)
  return paths
end

---Whether any file or folder matches.
---@param pattern string
---@return boolean
function glob.matches(pattern)
  local found = ffi.new "tideway_glob"
  if ffi.C.glob(pattern, 0, nil, found) ~= 0 then return false end
  ffi.C.globfree(found)
  return true
end

return glob
