-- SSIS's control flow, where Lua's own is not enough: events that rise through containers, and tasks whose failure
-- others depend on.
local commit = require "tideway.commit"
local errors = require "tideway.errors"
local plan = require "tideway.plan"
local session = require "tideway.session"
local tw = require "tideway"
local variables = require "tideway.ssis.variables"

local ssis = {}

---@class tideway.SsisHandlers
---@field OnError? fun()
---@field OnTaskFailed? fun()
---@field OnPreExecute? fun()
---@field OnPostExecute? fun()
---@field id? string for System::SourceID
---@field propagate? boolean false keeps an error from the containers around
---@field fails? "parent"|"package" what the task's failure fails, however many errors that allows

---The tasks that are under way, outermost first.
---@type { name: string, handlers: tideway.SsisHandlers }[]
local open = {}
---The failure whose handlers were called last, and the depth of the task that stopped it, if any.
local handled = {}
---The failure that no container of the package may outlive, and how deep in child packages that is.
local fatal = {}

local function try(action, ...)
  local ok, problem = xpcall(action, errors.with_traceback, ...)
  if not ok then plan.take_waiting() end
  return ok, problem
end

local function is_interruption(problem) return tostring(problem):find "interrupted;" end

---Like tw.task; but within a transaction, which is undone as a whole, just a call.
---@param name string
---@param action fun()
function ssis.pass(name, action)
  if commit.is_within_transaction() then return action() end
  tw.task(name, action)
end

---Calls the handlers of the innermost task, and then of those around it.
---@return integer? depth of the task that lets the event go no further
local function raise(event, details)
  local tasks = open
  for depth = #tasks, 1, -1 do
    local task = tasks[depth]
    if task.handlers[event] then
      local source = tasks[#tasks]
      details.SourceName, details.SourceDescription, details.SourceID = source.name, "", source.handlers.id or ""
      details.EventHandlerStartTime = tw.eval "GETDATE()"
      variables.system(details)
      open = {} -- a handler's own tasks raise no events in the package
      local ok, problem = try(ssis.pass, ("%s of %s"):format(event, task.name), task.handlers[event])
      open = tasks
      if not ok then error(problem, 0) end
    end
    if event == "OnError" and task.handlers.propagate == false then return depth end
  end
end

local function report(problem)
  if handled.problem == problem then return end
  local description = require("tideway.secrets").hide(tostring(problem))
  handled = { problem = problem, stopped_at = raise("OnError", { ErrorCode = -1, ErrorDescription = description }) }
  raise("OnTaskFailed", {})
end

---A task whose events reach its own handlers and those of the tasks around it.
---@param name string
---@param action fun()
---@param handlers? tideway.SsisHandlers
function ssis.task(name, action, handlers)
  local depth = #open + 1
  open[depth], handled = { name = name, handlers = handlers or {} }, {}
  local ok, problem = try(ssis.pass, name, function()
    raise("OnPreExecute", {})
    local ok, problem = try(action)
    if not ok and is_interruption(problem) then error(problem, 0) end
    local reported, later = try(function()
      if not ok then report(problem) end
      local before = handled
      raise("OnPostExecute", {})
      handled = before
    end)
    if not ok and not reported then
      problem = ("%s\nA handler then failed too: %s"):format(tostring(problem), tostring(later))
      handled = { problem = problem }
    end
    if not (ok and reported) then error(problem or later, 0) end
  end)
  open[depth] = nil
  if ok then return end
  if handlers and handlers.fails == "package" then fatal = { problem = problem, depth = #session.call_path } end
  error(problem, 0)
end

---The tasks of one container, and how each ended.
---@class tideway.SsisSteps
---@field package outcomes table<string, boolean>
---@field package failures any[]
---@field package most_errors integer
---@field package decisive? table a failure that fails the container by itself
local Steps = {}
Steps.__index = Steps

---@param given? { most_errors: integer } how many failures fail the container: 1 by default, and 0 for no limit
---@return tideway.SsisSteps
function ssis.steps(given)
  return setmetatable({ outcomes = {}, failures = {}, most_errors = given and given.most_errors or 1 }, Steps)
end

---Like ssis.task, but a failure waits for `finish`.
---@param name string
---@param action fun()
---@param handlers? tideway.SsisHandlers
function Steps:run(name, action, handlers)
  local ok, problem = try(ssis.task, name, action, handlers)
  self.outcomes[name] = ok
  if ok then return end
  if is_interruption(problem) then error(problem, 0) end
  local failure = handled.problem == problem and handled or { problem = problem }
  if (failure.stopped_at or 0) <= #open then table.insert(self.failures, failure) end
  if handlers and handlers.fails or fatal.problem == problem and fatal.depth == #session.call_path then
    self.decisive = fatal.problem ~= problem and self.decisive or { problem = problem }
  end
end

---A disabled task counts as having succeeded.
---@param name string
function Steps:skip(name) self.outcomes[name] = true end

---@param name string
function Steps:succeeded(name) return self.outcomes[name] == true end

---@param name string
function Steps:failed(name) return self.outcomes[name] == false end

---@param name string
function Steps:ran(name) return self.outcomes[name] ~= nil end

---Raises the first failure, if there were enough to fail the container.
function Steps:finish()
  if not self.decisive and (self.most_errors == 0 or #self.failures < self.most_errors) then return end
  handled = self.decisive or self.failures[1]
  error(handled.problem, 0)
end

---Calls `action`, whose failure is shown and then taken for success.
---@param action fun()
function ssis.force_success(action)
  local ok, problem = try(action)
  if ok then return end
  if is_interruption(problem) then error(problem, 0) end
  io.stderr:write(require("tideway.secrets").hide(tostring(problem)), "\n")
end

---@param locale string
---@param action fun()
function ssis.in_locale(locale, action)
  local outer = require("tideway.settings").current.locale
  tw.settings { locale = locale }
  local ok, problem = try(action)
  tw.settings { locale = outer }
  if not ok then error(problem, 0) end
end

return ssis
