-- The rows on one path of a data flow: the Lua code that gives their stream, and its columns.
--
-- SSIS knows a column by its lineage id and lets names repeat. Here each column has a name of its own.
local Script = require "tideway.import.script"

---@class tideway.ImportedColumn
---@field name string in the stream
---@field lineage? string
---@field element? tideway.Element the outputColumn that made it, with its type

---@class tideway.ImportedRows
---@field code string
---@field columns tideway.ImportedColumn[] all that the stream has
local Rows = {}
Rows.__index = Rows

---@param code string
---@param columns? tideway.ImportedColumn[] which are copied
---@return tideway.ImportedRows
function Rows.new(code, columns) return setmetatable({ code = code, columns = { unpack(columns or {}) } }, Rows) end

---The same columns after one more step.
---@param format string code such as ":filter(%s)" or ".errors"
---@param ... any
---@return tideway.ImportedRows
function Rows:after(format, ...) return Rows.new(self.code .. format:format(...), self.columns) end

---@param name string
---@return boolean
function Rows:has(name)
  for _, column in ipairs(self.columns) do
    if column.name:lower() == name:lower() then return true end
  end
  return false
end

---A name like this that no column has, and that brackets can hold.
---@param wanted string
---@return string
function Rows:free_name(wanted)
  wanted = wanted:gsub("%[", "("):gsub("%]", ")")
  local name, number = wanted, 1
  while self:has(name) do
    number = number + 1
    name = wanted .. " " .. number
  end
  return name
end

---Notes a new column, and returns the name that the step must give it.
---@param element? tideway.Element an outputColumn; nil for a column that only Tideway has
---@param name? string if the step chooses it
---@return string
function Rows:add(element, name)
  name = name or self:free_name(assert(element).attr.name)
  self.columns[#self.columns + 1] = { name = name, lineage = element and element.attr.lineageId, element = element }
  return name
end

---@param wanted tideway.Element|string an inputColumn, a lineage id, or a property that holds one as #{id}
---@return tideway.ImportedColumn
function Rows:find(wanted)
  local lineage = type(wanted) == "string" and (wanted:match "^#{(.*)};?$" or wanted:match "^#(%d+)$" or wanted)
    or wanted.attr.lineageId
  for _, column in ipairs(self.columns) do
    if column.lineage == lineage then return column end
  end
  return Script.give_up("it uses the column %s, which does not reach it", lineage:match "%[([^[]*)%]$" or lineage)
end

---The column whose lineage id is in one of an element's properties.
---@param element tideway.Element
---@param name string in any case, for versions differ
---@return tideway.ImportedColumn
function Rows:source_of(element, name)
  for _, property in ipairs(element:all "properties/property") do
    if property.attr.name:lower() == name:lower() and property.text ~= "" then return self:find(property.text) end
  end
  return Script.give_up("the column %s is not mapped", element.attr.name or element.attr.cachedName)
end

---Notes that a column is gone.
---@param name string
function Rows:remove(name)
  for i = #self.columns, 1, -1 do
    if self.columns[i].name == name then table.remove(self.columns, i) end
  end
end

return Rows
