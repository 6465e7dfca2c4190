-- Gathers what happens during a script as plain data: the JSON report as it is, and all that the page shows.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"
local events = require "tideway.events"
local secrets = require "tideway.secrets"
local session = require "tideway.session"

local facts = {}

local VERSION = 1

-- The rows of a step that is not shown come from the steps before it.
local function add_arrows(arrows, edge, to, drawn)
  local from = edge.from
  if from.node.internal then
    for _, earlier in ipairs(from.inputs) do
      add_arrows(arrows, earlier, to, drawn)
    end
    return
  end
  local outlet = from.node.outputs[edge.output]
  if drawn[outlet] then return end
  drawn[outlet] = true
  local side = outlet.side or nil
  arrows[#arrows + 1] = {
    from = from.node.id,
    to = to.node.id,
    rows = from.rows[edge.output],
    output = side and (side.branch or side.name),
    rejected = side ~= nil and not side.branch and not side.optional,
  }
end

local function arrows_of(program)
  local arrows = {}
  for _, vertex in ipairs(program.vertices) do
    local drawn = {}
    for _, edge in ipairs(not vertex.node.internal and vertex.inputs or {}) do
      add_arrows(arrows, edge, vertex, drawn)
    end
    for output, fate in ipairs(not vertex.node.internal and vertex.fates or {}) do
      if fate == C.TW_REJECTS and vertex.rows[output] > 0 then
        add_arrows(arrows, { from = vertex, output = output }, program.rejects, {})
      end
    end
  end
  return arrows
end

-- Each step by its entry in the run's report, which changes if an enclosing db:transaction is rolled back.
local steps_by_entry = setmetatable({}, { __mode = "k" })

local function copy_counts(entry, step)
  for key, value in pairs(entry) do
    step[key] = value
  end
end

local function mark_undone(entry)
  local step = steps_by_entry[entry]
  if not step then return end
  copy_counts(entry, step)
  if entry.undone and step.status == "done" then step.status = "undone" end
end

local function step_of(vertex, report, problem)
  local node = vertex.node
  local step = { id = node.id, name = vertex.name, kind = node.kind, where = node.where }
  local entry = report.steps[vertex.name] or {}
  copy_counts(entry, step)
  steps_by_entry[entry] = step
  step.object = node.origin or node.table or node.file
  if errors.is(problem) and problem.step == vertex.name then
    step.status = "failed"
  else -- a destination is not done until it is published
    step.status = (report.ok or vertex.completed and node.schema) and "done" or "stopped"
  end
  if step.status ~= "done" then step.filtered = nil end -- rows that were cut off would pass for filtered ones
  return step
end

local function run_of(report, program, problem)
  local run = { ok = report.ok, seconds = report.seconds, memory = report.memory, steps = {} }
  run.error, run.arrows = problem and tostring(problem), arrows_of(program)
  for _, vertex in ipairs(program.vertices) do
    if not vertex.node.internal then table.insert(run.steps, step_of(vertex, report, problem)) end
  end
  return run
end

local function parameters()
  local list = {}
  for name, value in pairs(session.params or {}) do
    list[#list + 1] = { name = name, value = (tostring(value):gsub(type(value) == "cdata" and "LL$" or "^$", "")) }
  end
  table.sort(list, function(a, b) return a.name < b.name end)
  return list
end

-- Paths, Lua's errors and rejected values may hold any bytes.
local function as_utf8(text)
  local parts, at, bytes = {}, 0, ffi.cast("const char *", text)
  repeat
    local size = tonumber(C.tw_utf8_valid_size(bytes + at, #text - at))
    parts[#parts + 1], at = text:sub(at + 1, at + size), at + size + 1
  until at > #text
  return table.concat(parts, "\u{FFFD}")
end

-- Done last, since a secret may become known after it was first seen.
---@return any
local function fit_to_show(value)
  if type(value) == "string" then return as_utf8(secrets.hide(value)) end
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = (key == "status" or key == "started") and item or fit_to_show(item)
  end
  return copy
end

---Listens from now on, and calls `deliver` when the script has finished.
---@param deliver fun(facts: table)
function facts.gather(deliver)
  local all = { version = VERSION, started = os.date "!%Y-%m-%dT%H:%M:%SZ", runs = {}, tasks = {} }
  local open_tasks = {}
  events.on("run_starting", function(program) program.keeps_samples = true end)
  events.on("run_finished", function(report, program, problem)
    if not program.vertices[1] then return end
    local run = run_of(report, program, problem)
    run.task = open_tasks[#open_tasks]
    table.insert(all.runs, run)
  end)
  events.on("step_undone", mark_undone)
  events.on("task_started", function(name) table.insert(open_tasks, name) end)
  events.on("task_finished", function(task)
    if open_tasks[#open_tasks] == task.name then table.remove(open_tasks) end
    local entry = { name = task.name, status = task.status, seconds = task.seconds, attempt = task.attempt }
    entry.error = task.message and tostring(task.message)
    table.insert(all.tasks, entry)
  end)
  events.on("script_finished", function(outcome)
    all.script, all.ok, all.seconds, all.parameters = outcome.path, outcome.ok, outcome.seconds, parameters()
    all.error = not outcome.ok and tostring(outcome.problem) or nil
    deliver(fit_to_show(all))
  end)
end

return facts
