-- Audit: columns that say which package, task and run a row came through.
local Script = require "tideway.import.script"
local computing = require "tideway.import.computing"

local function literal(text) return '"' .. (text or ""):gsub('[\\"]', "\\%0") .. '"' end

---@param c tideway.ImportedComponent
return function(c)
  local package, task, items = c.script.root.attr, c.task.attr, {}
  local facts = {
    [0] = "@[System::ExecutionInstanceGUID]",
    literal(package.DTSID),
    literal(package.ObjectName),
    literal(package.VersionGUID),
    "@[System::StartTime]",
    "@[System::MachineName]",
    "@[System::UserName]",
    literal(task.ObjectName),
    literal(task.DTSID),
  }
  for i, column in ipairs(c.outputs[1]:all "outputColumns/outputColumn") do
    local text = facts[tonumber(column:property "LineageItemSelected") or 0]
      or Script.give_up("the audit type of %s is not known", column.attr.name)
    items[i] = { element = column, text = text, reads = {}, fits = column.attr.dataType ~= "guid" }
  end
  computing.give(c, items)
end
