-- The control flow: containers, the tasks in them, and their event handlers.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local lcid = require "tideway.import.lcid"
local loops = require "tideway.import.loops"
local precedence = require "tideway.import.precedence"
local variables = require "tideway.import.variables"

local control = {}

local EVENTS = { OnError = true, OnTaskFailed = true, OnPreExecute = true, OnPostExecute = true }
local REQUIRED, NOT_SUPPORTED = "2", "0"
local TASK_VARIABLES = { TaskName = "ObjectName", TaskID = "DTSID" }

---Calls `visit` with every attribute's value and every text, in an element and below.
local function each_text(element, visit)
  visit(element.text or "")
  for _, value in pairs(element.attr) do
    visit(value)
  end
  for _, child in ipairs(element) do
    each_text(child, visit)
  end
end

---@param element tideway.Element
---@return table<string, true> # the system variables that it mentions
function control.system_names(element)
  local names = {}
  each_text(element, function(text)
    for name in text:gmatch "System::(%a+)" do
      names[name] = true
    end
  end)
  return names
end

local function is_disabled(element) return element.attr.Disabled == "True" end

local function handlers_of(element)
  local handlers = {}
  for _, handler in ipairs(element:all "EventHandlers/EventHandler") do
    if not is_disabled(handler) then handlers[#handlers + 1] = handler end
  end
  return handlers
end

local function stops_errors(handler)
  for _, variable in ipairs(handler.attr.EventName == "OnError" and handler:all "Variables/Variable" or {}) do
    local value = variable.attr.ObjectName == "Propagate" and variable:first "VariableValue"
    if value and value.text == "0" then return true end
  end
  return false
end

---Whether an error in this task is kept from its container.
local function may_stop_errors(task)
  for _, handler in ipairs(handlers_of(task)) do
    if stops_errors(handler) then return true end
  end
  return false
end

local function is_within(element, test)
  while element and element.tag ~= "EventHandler" do
    if test(element) then return true end
    element = element.parent
  end
  return false
end

local function has_transaction(element) return element.attr.TransactionOption == REQUIRED end

local function may_outlive_errors(element) return precedence.most_errors(element) ~= 1 or may_stop_errors(element) end

---"package" or "parent", if the task is set to fail that, and its failure might not have done so anyway.
local function failed_by(task)
  local reach = task.attr.FailPackageOnFailure == "True" and "package"
    or task.attr.FailParentOnFailure == "True" and "parent"
  return task.parent and reach and is_within(task, may_outlive_errors) and reach or nil
end

---tw.task, unless handlers must hear of the task, its failure counts for more, or a transaction is open around it.
local function runner_of(task)
  local function needs_more(element) return handlers_of(element)[1] or has_transaction(element) end
  return (failed_by(task) or is_within(task, needs_more)) and "ssis.task" or "tw.task"
end

---The database connections that the tasks in an element use, as code.
local function databases_of(script, element)
  local connections, found = require "tideway.import.connections", {}
  local function visit(part)
    local reference = part.tag == "SqlTaskData" and part.attr.Connection or part.attr.connectionManagerID
    local connection = reference and connections.find(script, reference)
    local call = connection and connection.kind == "database" and connection:code()
    if call and not found[call] then
      found[#found + 1], found[call] = call, true
    end
    if part.attr.TransactionOption == NOT_SUPPORTED then
      Script.give_up("%s is to stay outside its transaction", part.attr.ObjectName)
    end
    for _, child in ipairs(part) do
      if child.tag ~= "EventHandlers" and not is_disabled(child) then visit(child) end
    end
  end
  visit(element)
  return found
end

local function class_of(task) return task.attr.ExecutableType or task.attr.CreationName or "" end
local function is_child_call(task) return class_of(task):find "ExecutePackageTask" ~= nil end

local function calls_a_child(element)
  for _, part in ipairs(element) do
    if calls_a_child(part) then return true end
  end
  return is_child_call(element)
end

local write_task

local function write_children(script, container)
  precedence.write(script, container, function(task, steps) write_task(script, task, steps) end, may_stop_errors)
end

local CONTAINERS = {
  ["STOCK:SEQUENCE"] = { "Sequence" },
  ["STOCK:FORLOOP"] = { "For Loop", loops.counted },
  ["STOCK:FOREACHLOOP"] = { "Foreach Loop", loops.each },
}

local function write_work(script, task)
  local class = class_of(task)
  local container = CONTAINERS[class:upper()]
  if task == script.root or task.tag == "EventHandler" then return write_children(script, task) end
  if container then
    script:count(container[1])
    if not container[2] then return write_children(script, task) end
    return container[2](script, task, function(name)
      script:open("%s(%s, function()", runner_of(task) == "tw.task" and "tw.task" or "ssis.pass", name)
      write_children(script, task)
      script:close "end)"
    end)
  end
  local used = control.system_names(task)
  for _, name in ipairs { "TaskID", "TaskName" } do
    local value = code.string(task.attr[TASK_VARIABLES[name]] or "")
    if used[name] then script:line("ssis.system { %s = %s }", name, value) end
  end
  if task:first "ObjectData/pipeline" or class:find "Pipeline" then
    require("tideway.import.flow").convert(script, task)
    return script:count "Data Flow"
  end
  local calls_child = is_child_call(task)
  if calls_child then script:open "ssis.apart(function()" end
  require("tideway.import.tasks").convert(script, task)
  if calls_child then script:close "end)" end
end

local FAILURE_SETTINGS = { FailPackageOnFailure = true, FailParentOnFailure = true, MaximumErrorCount = true }

---Names what is not kept of the settings that decide when a task or a container has failed.
local function note_failure_settings(script, task, name)
  for _, expression in ipairs(task:all "PropertyExpression") do
    local setting = expression.attr.Name
    if FAILURE_SETTINGS[setting] then
      script:note(("The expression for %s of %s is not kept: the saved value holds."):format(setting, name))
    end
  end
  local most_errors, container = precedence.most_errors(task), CONTAINERS[class_of(task):upper()]
  if most_errors == 1 or task == script.root or task.tag == "EventHandler" then return end
  if not container then
    script:note(("The MaximumErrorCount of %s is not kept: its first error fails it."):format(name))
  elseif container[2] and most_errors > 1 then
    script:note(("The count of errors in %s starts again with each pass."):format(name))
  end
  if container and precedence.most_errors(task.parent.parent) == 1 then
    script:note(("Unlike in SSIS, errors that %s allows do not count against its container."):format(name))
  end
end

---What a task does, inside the blocks that its transaction, locale and forced result need.
local function write_body(script, task)
  local name = task.attr.ObjectName or task.attr.EventName or script.name
  note_failure_settings(script, task, name)
  script:attempt(task, name, function()
    local blocks, forced = 0, task.attr.ForceExecutionResult
    local function open(...)
      script:open(...)
      blocks = blocks + 1
    end
    if forced and forced ~= "-1" and forced ~= "0" then Script.give_up "its result is forced to other than success" end
    if forced == "0" then open "ssis.force_success(function()" end
    if task.parent and lcid.of(task) ~= lcid.of(task.parent) then
      open("ssis.in_locale(%s, function()", code.string(lcid.of(task)))
    end
    if has_transaction(task) and not is_within(task.parent, has_transaction) then
      local databases = databases_of(script, task)
      if databases[2] then script:note "Each database has its own transaction, and they commit one after another." end
      if calls_a_child(task) then
        open "ssis.transaction(function()"
        databases = {}
      end
      for _, database in ipairs(databases) do
        open("%s:transaction(function()", database)
      end
    end
    write_work(script, task)
    for _ = 1, blocks do
      script:close "end)"
    end
  end)
end

local function open_scope(script, element)
  local names = variables.shared_names(script, element)
  if not names[1] then return false end
  script:open("ssis.scope(%s, function()", code.strings(names))
  variables.declare(script, element)
  return true
end

---Writes each handler as a local function.
---@return string # code for the last argument of ssis.task, with its comma
local function write_handlers(script, task)
  local entries = {}
  for _, handler in ipairs(handlers_of(task)) do
    local event = handler.attr.EventName or ""
    if handler:first "Executables/Executable" then
      local name = EVENTS[event] and script:new_local(event)
      script:line ""
      if name then
        script:open("local function %s()", name)
        script:comment(script.annotations[handler.attr.refId] or "")
        local is_scoped = open_scope(script, handler)
        write_body(script, handler)
        if is_scoped then script:close "end)" end
        script:close()
        script:line ""
        script:count "Event handler"
        entries[#entries + 1] = code.entry(event, name)
      else
        script:attempt(handler, event, function() Script.give_up "Tideway raises no such event" end)
      end
    end
    entries[#entries + 1] = stops_errors(handler) and "propagate = false" or nil
  end
  local reach = failed_by(task)
  if reach then entries[#entries + 1] = code.entry("fails", code.string(reach)) end
  if script.system_names.SourceID and runner_of(task) == "ssis.task" then
    entries[#entries + 1] = code.entry("id", code.string(task.attr.DTSID or ""))
  end
  return entries[1] and ", " .. code.table(entries) or ""
end

local function write_call(script, task, runner, disable)
  local name = code.string(task.attr.ObjectName or script.name)
  local handlers = write_handlers(script, task)
  script:open("%s(%s, function()", runner, name)
  if disable then script:line("if %s then return end", disable) end
  write_body(script, task)
  script:close("end" .. handlers .. ")")
end

function write_task(script, task, steps)
  local attr, disable = task.attr, variables.property(script, task, "Disable")
  script:line ""
  if is_disabled(task) and not disable then
    script:comment(("%s is disabled."):format(attr.ObjectName))
    if steps then script:line("%s:skip %s", steps, code.string(attr.ObjectName)) end
    return script:count "Disabled task"
  end
  script:comment(script.annotations[attr.refId] or "")
  local is_scoped = open_scope(script, task)
  write_call(script, task, steps and steps .. ":run" or runner_of(task), disable)
  if is_scoped then script:close "end)" end
end

---@param script tideway.ImportedScript
function control.package(script)
  local root = script.root
  if is_disabled(root) then return script:note "The package is disabled, so it does nothing." end
  if handlers_of(root)[1] or has_transaction(root) then return write_call(script, root, "ssis.task") end
  write_body(script, root)
end

return control
