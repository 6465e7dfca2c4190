-- Connection managers, of a package or of its project. One reaches the project file when a script first uses it.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"

local connections = {}

local KINDS = {
  OLEDB = "database",
  ODBC = "database",
  ADO = "database",
  ["ADO.NET"] = "database",
  ORACLE = "database",
  FLATFILE = "flat",
  MULTIFLATFILE = "flat",
  EXCEL = "excel",
  FILE = "file",
  CACHE = "cache",
}

---@class tideway.ImportedConnection
---@field name string
---@field kind "database"|"flat"|"excel"|"file"|"cache"
---@field manager? tideway.Element nil if its .conmgr is missing
---@field element? tideway.Element the manager's ObjectData/ConnectionManager
---@field original string its connection string
---@field script tideway.ImportedScript
local Connection = {}
Connection.__index = Connection

local function variables() return require "tideway.import.variables" end

---Whether a loop or a query of the package sets a variable that the expression reads.
local function varies(element, expression)
  local name = element.attr.VariableName or element.attr.DtsVariableName
  if name and expression:find("@[" .. name .. "]", 1, true) then return true end
  for _, child in ipairs(element) do
    if varies(child, expression) then return true end
  end
  return false
end

---A file's path as the package has it.
---@return string
function Connection:windows_path()
  return self.kind == "excel" and require("tideway.ssis.path").workbook(self.original) or self.original
end

---@return string? # code for the path, if an expression gives it
function Connection:computed_path()
  if not self.manager then return nil end
  local path = variables().property(self.script, self.manager, "ExcelFilePath")
    or variables().property(self.script, self.manager, "ServerName")
  if path then return ("ssis.path(%s)"):format(path) end
  path = variables().property(self.script, self.manager, "ConnectionString")
  return path and (self.kind == "excel" and "ssis.path(ssis.workbook(%s))" or "ssis.path(%s)"):format(path)
end

---@return string # code for its name in the project file
function Connection:key() return code.string(self.script.project:add_connection(self)) end

---@return string # code that readers, writers and database calls take
function Connection:code()
  if self.kind ~= "database" then return self:computed_path() or ("tw.connection " .. self:key()) end
  for _, expression in ipairs(self.manager and self.manager:all "PropertyExpression" or {}) do
    if varies(self.script.root, expression.text) then
      Script.give_up("its connection %s changes its %s while the package runs", self.name, expression.attr.Name)
    end
  end
  return "tw.connection " .. self:key()
end

---@return string # code for a file's path as a string
function Connection:path_code() return self:computed_path() or ("tw.connection(%s).path"):format(self:key()) end

local function find_manager(script, reference)
  local id = (reference:match "^{.-}" or ""):upper()
  local scope, name = reference:match "^(%a+)%.ConnectionManagers%[(.*)%]$"
  local own = scope == "Project" and {} or script.root:all "ConnectionManagers/ConnectionManager"
  for _, managers in ipairs { own, script.project.managers } do
    for _, manager in ipairs(managers) do
      local attr = manager.attr
      if attr.refId == reference or attr.ObjectName == (name or reference) or (attr.DTSID or "?"):upper() == id then
        return manager
      end
    end
  end
  return nil, name
end

---The name that some component of the package gives to the connection with this id.
local function name_in_use(element, id)
  local attr = element.attr
  if attr.connectionManagerRefId and (attr.connectionManagerID or ""):find(id, 1, true) then
    return attr.connectionManagerRefId:match "%[(.*)%]$"
  end
  for _, child in ipairs(element) do
    local name = name_in_use(child, id)
    if name then return name end
  end
end

---@param script tideway.ImportedScript
---@param reference string? a refId, a DTSID, "{GUID}:external" or a name
---@return tideway.ImportedConnection
function connections.find(script, reference)
  if not reference or reference == "" then return Script.give_up "it has no connection" end
  local manager, name = find_manager(script, reference)
  local self = setmetatable({ script = script, manager = manager, kind = "database", original = "" }, Connection)
  if not manager then
    local id = reference:match "^{.-}"
    self.name = name or id and (name_in_use(script.root, id) or ("Connection " .. id:sub(2, 9))) or reference
    return self
  end
  local class = (manager.attr.CreationName or ""):match "^[^:]*"
  self.name, self.element = manager.attr.ObjectName, manager:first "ObjectData/ConnectionManager"
  self.kind = KINDS[class:upper()]
    or Script.give_up("its connection %s is of the kind %s, which Tideway lacks", self.name, class)
  self.original = self.element and self.element.attr.ConnectionString or ""
  if self.kind == "database" and self.original:lower():find 'extended properties="?excel' then self.kind = "excel" end
  return self
end

return connections
