-- What happens during a script, for those who show or record it. The engine announces, and knows no listener.
--
--   script_started (path)
--   declared (node)
--   used (node)                     it is not dropped: it waits for a run, say, or was asked for its columns
--   run_starting (program), run_finished (report, program, problem)   around every run, failed or not
--   step_undone (entry)             what a step wrote did not last, and its entry in the report now says so
--   task_started (name, attempt), task_finished (outcome)
--   connecting (db)                 at every tw.connect, also of a database that is connected already
--   beginning (db)                  just before a database's outermost transaction
--   committing (db)                 inside a database's transaction, just before its COMMIT
--   script_succeeded ()             a listener that raises fails the script
--   script_finished (outcome)       always, and last
local events = {}

---@type table<string, function[]>
local listeners = {}

---@param name string
---@param listener function
function events.on(name, listener)
  listeners[name] = listeners[name] or {}
  table.insert(listeners[name], listener)
end

---@param name string
---@param ... any
function events.emit(name, ...)
  for _, listener in ipairs(listeners[name] or {}) do
    listener(...)
  end
end

return events
