-- The Expression task.
local Script = require "tideway.import.script"
local Settings = require "tideway.import.tasks.settings"
local variables = require "tideway.import.variables"

return function(script, task)
  local text = Settings.of(script, task, "Expression"):text "Expression" or Script.give_up "it has no expression"
  text = text:gsub("^(%s*@%b[]%s*):=", "%1="):gsub("^(%s*@[%w_]+%s*):=", "%1=") -- the task takes both spellings
  script:line("%s", variables.expression(script, text))
end
