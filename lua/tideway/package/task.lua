-- tw.task: a named unit of a script that is logged, may be retried, and is skipped by --resume once it has succeeded.
local C = require "tideway.c"
local changes = require "tideway.package.changes"
local checkpoint = require "tideway.package.checkpoint"
local commit = require "tideway.commit"
local errors = require "tideway.errors"
local events = require "tideway.events"
local once = require "tideway.package.once"
local options = require "tideway.options"
local plan = require "tideway.plan"
local session = require "tideway.session"
local stored = require "tideway.package.stored"

---The keys of the tasks that have started, in order and as a set.
local started = {}

local function claim(name)
  local key = ("%s%s\n%s"):format(once.task and once.task.key or "task", table.concat(session.call_path, "\n"), name)
  if started[key] then
    errors.raise("task: there is already a task named %s. In a loop, put the item into the name.", errors.quote(name))
  end
  started[#started + 1], started[key] = key, true
  return key
end

local function attempt(key, action)
  local outer, outer_calls = once.task, session.calls
  session.calls = {}
  once.task, commit.in_task = { key = key, turns = {} }, true
  local ok, results = xpcall(function()
    local results = commit.pack(action())
    plan.assert_nothing_waiting()
    return results
  end, errors.with_traceback)
  once.task, commit.in_task, session.calls = outer, outer ~= nil, outer_calls
  if not ok then plan.take_waiting() end
  return ok, results
end

local function save_state()
  if session.script then require("tideway.package.state").save() end
end

---@return boolean ok
---@return any results or the problem
local function perform(name, key, action, checked, announce)
  local watch, commits, fleeting, inner_tasks = changes.watch(), commit.count, commit.fleeting, #started
  for number = 1, math.huge do
    events.emit("task_started", name, number)
    local ok, results = attempt(key, action)
    if ok then
      local saved = checkpoint.is_kept and stored.copy(results, "the result of task " .. errors.quote(name))
      if commit.fleeting == fleeting then
        checkpoint.add(key, { results = saved, changes = saved and watch.since() })
      end
      save_state()
      announce("done", number)
      return true, results
    end
    local goes_on = number <= (checked.retries or 0) and commit.count == commits and not session.rehearsal
    goes_on = goes_on and not tostring(results):find "interrupted;"
    watch.undo(not goes_on and "state" or nil)
    announce(goes_on and "retrying" or "failed", number, tostring(results))
    if not goes_on then return false, results end
    while #started > inner_tasks do
      started[table.remove(started)] = nil
    end
    C.tw_sleep(checked.delay or 0)
  end
  return false
end

---@class tideway
local tw = {}

---Calls `action` as one unit of the job, and returns what it returns.
---@param name string unique among the tasks around it
---@param action fun(): ...
---@param given? { retries: integer?, delay: number? } `delay` is the seconds to wait before each retry
---@return any ...
function tw.task(name, action, given)
  options.value("task: its name", "string", name)
  options.value("task: its second argument", "function", action)
  local checked = options.check("task", { retries = "count", delay = "number" }, given)
  plan.assert_nothing_waiting()
  if commit.takes_tasks() then return action() end
  if commit.is_within_transaction() then
    errors.raise "task: a transaction could undo a task that is recorded as done. Put the transaction inside the task."
  end
  if session.script then require "tideway.package.state" end -- so that it is saved before the checkpoint goes
  checkpoint.open()
  checkpoint.depend_on(debug.getinfo(action, "S").source:sub(2))
  local key, start = claim(name), C.tw_clock()
  local function announce(status, number, message)
    local seconds = C.tw_clock() - start
    events.emit(
      "task_finished",
      { name = name, status = status, seconds = seconds, attempt = number, message = message }
    )
  end
  local earlier = checkpoint.find(key)
  if earlier then
    changes.redo(earlier.changes)
    save_state()
    announce("skipped", 0)
    return unpack(earlier.results, 1, earlier.results.n)
  end
  local ok, results = perform(name, key, action, checked, announce)
  if not ok then error(results, 0) end
  return unpack(results, 1, results.n)
end

return tw
