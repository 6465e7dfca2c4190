-- The Execute Process task.
local Script = require "tideway.import.script"
local Settings = require "tideway.import.tasks.settings"
local code = require "tideway.import.code"
local variables = require "tideway.import.variables"

local FIXED = "StandardInputVariable StandardOutputVariable StandardErrorVariable "
  .. "FailTaskIfReturnCodeIsNotSuccessValue TerminateProcessAfterTimeOut"

return function(script, task)
  local settings = Settings.of(script, task, FIXED)
  if settings:text "StandardInputVariable" then Script.give_up "it feeds a variable to the program's standard input" end
  local function number(name)
    local written = tonumber(settings:text(name) or 0)
    return settings:computed(name) or written ~= 0 and written or nil
  end
  local function is_off(name) return settings:text(name) and not settings:is(name) end
  local program = settings:code "Executable" or Script.give_up "it names no program"
  local folder = settings:code "WorkingDirectory"
  local output, errors = settings:text "StandardOutputVariable", settings:text "StandardErrorVariable"
  local given = code.table {
    code.entry("folder", folder and ("ssis.path(%s)"):format(folder)),
    not is_off "TerminateAfterTimeOut" and code.entry("timeout", number "TimeOut"),
    code.entry("success", is_off "FailTaskIfReturnCodeIsNotSuccessValue" and '"any"' or number "SuccessValue"),
    (output or errors) and "capture = true",
  }
  local arguments = settings:code "Arguments" or '""'
  local call = ("ssis.execute_process(%s, %s%s)"):format(program, arguments, given == "{}" and "" or ", " .. given)
  script:note "The program must be installed here, and paths in its arguments are passed as they are written."
  if not output and not errors then return script:line("%s", call) end
  local result = script:new_local "result"
  script:line("local %s = %s", result, call)
  if output then script:line("%s = %s.stdout", variables.target(script, output), result) end
  if errors then script:line("%s = %s.stderr", variables.target(script, errors), result) end
end
