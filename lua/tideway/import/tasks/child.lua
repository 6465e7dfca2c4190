-- The Execute Package task. The child is the script of its name beside this one.
local Script = require "tideway.import.script"
local Settings = require "tideway.import.tasks.settings"
local code = require "tideway.import.code"
local ssis = require "tideway.ssis.child"
local variables = require "tideway.import.variables"

local function script_of(settings)
  local computed, name = settings:computed "PackageName", settings:text "PackageName"
  if not settings:is "UseProjectReference" and not name and not computed then
    computed = settings:connection("Connection"):path_code()
  end
  if computed then return ("ssis.child_script(%s)"):format(computed) end
  return code.string(ssis.child_script(name or Script.give_up "it names no package"))
end

return function(script, task)
  local settings, given = Settings.of(script, task, "Connection UseProjectReference"), {}
  for i, binding in ipairs(settings.data:all "ParameterAssignment") do
    local value = variables.read(script, assert(binding:first "BindedVariableOrParameterName").text)
    given[i] = code.entry(assert(binding:first "ParameterName").text:gsub("^%$Package::", ""), value)
  end
  script:line("tw.call(%s%s)", script_of(settings), given[1] and ", " .. code.table(given) or "")
end
