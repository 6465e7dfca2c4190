-- The files of a Foreach loop.
local glob = require "tideway.glob"

local ssis = {}

---A Windows mask as a pattern for glob: in any letter case, and with only * and ? special.
local function pattern_of(mask)
  mask = (mask == "" or mask == "*.*") and "*" or mask
  return (mask:gsub("[%a[]", function(character) return "[" .. character:lower() .. character:upper() .. "]" end))
end

---Iterates over the files in a folder that match a mask. Gives each one's path, and its name in the form asked for.
---@param folder string
---@param mask string
---@param given? { recurse: boolean?, as: "name"|"stem"? }
---@return fun(): string?, string?
function ssis.files(folder, mask, given)
  given = given or {}
  local level = require("tideway.ssis.path").path((folder == "" and "." or folder:gsub("[\\/]+$", "")) .. "/*")
  level = level:sub(1, -2):gsub("[*?[\\]", "\\%0")
  local paths = {}
  repeat
    for _, path in ipairs(glob.files(level .. pattern_of(mask))) do
      paths[#paths + 1] = path
    end
    level = level .. "*/"
  until not (given.recurse and glob.matches(level))
  local at = 0
  return function()
    at = at + 1
    local path = paths[at]
    if not (path and given.as) then return path, path end
    local name = path:match "[^/]*$"
    return path, given.as == "stem" and name:match "^(.+)%." or name
  end
end

return ssis
