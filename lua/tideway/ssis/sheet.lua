-- Sheets as the Excel driver of SSIS names them: Sales$, 'My sales$' or Sales$A2:F20.
local errors = require "tideway.errors"

local sheet = {}

---@param name string
---@return string sheet
---@return string? range
function sheet.split(name)
  name = name:match "^%[(.*)%]$" or name:match "^`(.*)`$" or name
  local own, range = name:gsub("^'(.*)'", function(inner) return (inner:gsub("''", "'")) end):match "^(.*)%$([%w:]*)$"
  return own or name, range ~= "" and range or nil
end

---@param name string one that the package has computed
---@return string
function sheet.sheet(name)
  local own, range = sheet.split(name)
  if range then errors.raise("%s names cells as well as a sheet; give them as the option range", errors.quote(name)) end
  return own
end

return sheet
