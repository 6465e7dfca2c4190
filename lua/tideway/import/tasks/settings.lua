-- The settings of one task. Each is written in the package, or computed by a property expression.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local connections = require "tideway.import.connections"
local variables = require "tideway.import.variables"

---@class tideway.TaskSettings
---@field script tideway.ImportedScript
---@field task tideway.Element
---@field data tideway.Element what its ObjectData holds
local Settings = {}
Settings.__index = Settings

---@param script tideway.ImportedScript
---@param task tideway.Element
---@param fixed string the properties whose value must be known in order to convert the task
---@return tideway.TaskSettings
function Settings.of(script, task, fixed)
  local data = (task:first "ObjectData" or {})[1] or Script.give_up "it has no settings"
  for _, expression in ipairs(task:all "PropertyExpression") do
    if (" " .. fixed .. " "):find(" " .. expression.attr.Name .. " ", 1, true) then
      Script.give_up("an expression sets its %s", expression.attr.Name)
    end
  end
  return setmetatable({ script = script, task = task, data = data }, Settings)
end

---An attribute or a child's text, or nil if it is absent or empty.
---@param name string
---@return string?
function Settings:text(name)
  local child = self.data:first(name)
  local text = self.data.attr[name] or child and child.text
  return text ~= "" and text or nil
end

---@param name string
---@return boolean
function Settings:is(name) return (self:text(name) or ""):lower() == "true" or self:text(name) == "-1" end

---@param property string
---@return string? code for its property expression
function Settings:computed(property) return variables.property(self.script, self.task, property) end

---@param property string its name in a property expression
---@param name? string its name in the XML, if that differs
---@return string? code
function Settings:code(property, name)
  local text = self:text(name or property)
  return self:computed(property) or text and code.string(text)
end

---@param name string
---@return table # see import/connections.lua
function Settings:connection(name)
  return connections.find(self.script, self:text(name) or Script.give_up "it has no connection")
end

return Settings
