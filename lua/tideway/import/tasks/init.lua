-- The tasks of the control flow, other than the data flow. A converter is a function of the script and the task.
local Script = require "tideway.import.script"

local tasks = {}

-- By a part of the task's type, in lower case, which every version of the format has.
local KINDS = {
  executesqltask = { file = "sql", title = "Execute SQL" },
  filesystemtask = { file = "file_system", title = "File System" },
  executepackagetask = { file = "child", title = "Execute Package" },
  executeprocess = { file = "process", title = "Execute Process" },
  expressiontask = { file = "expression", title = "Expression" },
}

---Writes the body of a task.
---@param script tideway.ImportedScript
---@param task tideway.Element
function tasks.convert(script, task)
  local type_name = (task.attr.ExecutableType or task.attr.CreationName or ""):match "^[^,]*"
  local identifier = type_name:lower():gsub("%.%d+$", ""):match "[^.:]*$"
  if identifier == "scripttask" then Script.give_up "it is a Script task, whose C# or VB must be rewritten in Lua" end
  local kind = (type_name:find "^Microsoft%." or type_name:find "^SSIS%.") and KINDS[identifier]
    or Script.give_up("Tideway has nothing for a task of the type %s", type_name)
  require("tideway.import.tasks." .. kind.file)(script, task)
  script:count(kind.title)
end

return tasks
