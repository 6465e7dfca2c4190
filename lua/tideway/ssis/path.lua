-- Windows paths, as imported packages hold them, on this machine.
local glob = require "tideway.glob"

local path = { DATA = "ssis_data_folder" }

---The entry of a folder that has this name, in any letter case as on Windows; or else the name as it is.
local function in_folder(folder, name)
  folder = folder:gsub("/?$", "/", 1)
  local found = folder .. name
  for _, file in ipairs(glob.files(glob.literal(folder) .. "*")) do
    if file == folder .. name then return file end
    if file:lower() == (folder .. name):lower() then found = file end
  end
  return found
end

---@param text string
---@param data? string the folder that holds every file
---@return string
function path.localize(text, data)
  local slashed = text:gsub("\\", "/")
  if not data or slashed:sub(1, #data + 1) == data .. "/" then return slashed end
  return slashed == data and data or in_folder(data, slashed:match "[^/]*$")
end

---A path that a package works out as it runs.
---@param text string
---@return string
function path.path(text)
  local data = require("tideway.package.params").project().params[path.DATA]
  local place = path.localize(text, data and data.value)
  if place:find "^%a:" then
    require("tideway.errors").raise("%s is a Windows path. Change it, or import the package with --data FOLDER", text)
  end
  return place
end

---The file that an Excel connection string names.
---@param text string
---@return string
function path.workbook(text)
  local rest = text:sub(text:lower():match "data source%s*=%s*()" or 1)
  return rest:match '^"(.-)"' or rest:match "^[^;]*"
end

return path
