-- The part of a workbook that an Excel Source or Destination names.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"

local workbook = {}

local BY_NAME, BY_VARIABLE, BY_QUERY = "0", "1", "2"

---@class tideway.ImportedSheet
---@field path string code
---@field sheet string code
---@field range? string code
---@field has_header boolean
---@field is_query boolean so the component may know only some of the sheet's columns

-- The driver's SQL is taken only where it does no more than pick a sheet and some of its columns.
local function table_of(query)
  local list, name = query:match "^%s*[Ss][Ee][Ll][Ee][Cc][Tt]%s(.-)%s[Ff][Rr][Oo][Mm]%s+[[`]([^]`]+)[]`][%s;]*$"
  for item in ((list or "?") .. ","):gsub("%b[]", "x"):gsub("`.-`", "x"):gmatch "(.-)," do
    if not item:find "^%s*[%w_*]+%s*$" then Script.give_up "its query of the workbook does more than pick columns" end
  end
  return name
end

---@param c tideway.ImportedComponent
---@return tideway.ImportedSheet
function workbook.sheet(c)
  local connection, mode = c:connection(), c.element:property "AccessMode" or BY_NAME
  local variables = require "tideway.import.variables"
  local found = { path = connection:code(), is_query = mode == BY_QUERY }
  found.has_header = not connection.original:upper():find "HDR%s*=%s*NO"
  local computed = mode == BY_VARIABLE and variables.read(c.script, c.element:property "OpenRowsetVariable" or "")
    or mode == BY_NAME and variables.property(c.script, c.task, ("[%s].[OpenRowset]"):format(c.name))
  if computed then
    found.sheet = ("ssis.sheet(%s)"):format(computed)
    return found
  end
  if mode ~= BY_NAME and mode ~= BY_QUERY then Script.give_up "its query of the workbook is in a variable" end
  local name = found.is_query and table_of(c.element:property "SqlCommand" or "") or c.element:property "OpenRowset"
  local sheet, range = require("tideway.ssis.sheet").split(name or "")
  found.sheet, found.range = code.string(sheet), range and code.string(range)
  return found
end

return workbook
