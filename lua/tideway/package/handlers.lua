-- tw.on: functions that are called when the script ends.
local errors = require "tideway.errors"
local events = require "tideway.events"
local options = require "tideway.options"
local plan = require "tideway.plan"
local session = require "tideway.session"

---@type table<string, function[]>
local handlers = { error = {}, success = {}, finish = {} }

local function call(handler, ...)
  plan.take_waiting() -- what a failure left behind must not run with the handler's own pipeline
  handler(...)
  plan.assert_nothing_waiting()
end

events.on("script_succeeded", function()
  for _, handler in ipairs(handlers.success) do
    call(handler)
  end
end)

-- Handlers get the message and not the error, since they send it to places where no secret belongs.
events.on("script_finished", function(outcome)
  local message = not outcome.ok and require("tideway.secrets").hide(tostring(outcome.problem)) or nil
  local failures = {}
  local function call_each(list, ...)
    for _, handler in ipairs(list) do
      local ok, problem = pcall(call, handler, ...)
      if not ok then failures[#failures + 1] = tostring(problem) end
    end
  end
  if message then call_each(handlers.error, message) end
  call_each(handlers.finish, outcome.ok, message)
  if failures[1] then errors.throw { message = table.concat(failures, "\n") } end
end)

---Has a function called when the script ends: "error" with the message, "success", then "finish" with (ok, message).
---@param event "error"|"success"|"finish"
---@param handler function
local function on(event, handler)
  options.value("tw.on: the event", { "error", "success", "finish" }, event)
  options.value("tw.on: the handler", "function", handler)
  if not session.script then errors.raise "tw.on needs `tideway run`, which knows when the script ends" end
  if not session.rehearsal then table.insert(handlers[event], handler) end
end

return { on = on }
