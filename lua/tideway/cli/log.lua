-- --log json: one JSON object a line on standard error, for a log collector.
local events = require "tideway.events"
local json = require "tideway.json"
local script = require "tideway.cli.script"
local secrets = require "tideway.secrets"

local log = {}

local FIRST_KEYS = { "time", "level", "event" }

---Writes the plain values among `fields`. Secrets are hidden first, since escaping would disguise them.
local function write(level, event, fields)
  local line = { time = os.date "!%Y-%m-%dT%H:%M:%SZ", level = level, event = event }
  for key, value in pairs(fields) do
    if type(value) ~= "table" then line[key] = type(value) == "string" and secrets.hide(value) or value end
  end
  io.stderr:write(json.encode(line, FIRST_KEYS) .. "\n")
end

local function level_of(ok) return ok and "info" or "error" end

function log.attach()
  events.on("script_started", function(path) write("info", "script_started", { path = path }) end)
  events.on(
    "task_started",
    function(name, attempt) write("info", "task_started", { name = name, attempt = attempt }) end
  )
  events.on(
    "task_finished",
    function(task)
      write(task.status == "retrying" and "warning" or level_of(task.status ~= "failed"), "task_finished", task)
    end
  )
  local logged = setmetatable({}, { __mode = "k" })
  events.on("step_undone", function(step)
    if logged[step] then write("warning", "step_undone", step) end
  end)
  events.on("run_finished", function(report)
    for _, step in ipairs(report.steps) do
      write("info", "step", step)
      logged[step] = true
    end
    write(level_of(report.ok), "run_finished", report)
  end)
  events.on(
    "script_finished",
    function(outcome)
      write(
        level_of(outcome.ok),
        "script_finished",
        { path = outcome.path, ok = outcome.ok, seconds = outcome.seconds }
      )
    end
  )
  ---@diagnostic disable-next-line: duplicate-set-field
  require("tideway.session").warn = function(message) write("warning", "warning", { message = message }) end
  ---@diagnostic disable-next-line: duplicate-set-field
  script.complain = function(message) write("error", "failure", { message = message }) end
end

return log
