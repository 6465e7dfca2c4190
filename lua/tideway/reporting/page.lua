-- Lays out the facts of a script as one page.
local drawing = require "tideway.reporting.drawing"
local html = require "tideway.html"
local readable = require "tideway.readable"

local page = {}

local element = html.element

local LONGEST_VALUE, MOST_OPEN_RUNS = 300, 5

local STYLE = [[
:root { --good: #238545; --bad: #d63a3a }
h3 { margin-top: 1rem }
summary { cursor: pointer; font-weight: 600 }
summary small { margin-left: .6rem }
pre { margin: .6rem 0; padding: .6rem .8rem; border-left: 4px solid var(--bad); background: #d63a3a18;
  white-space: pre-wrap; overflow-wrap: anywhere }
td span { white-space: nowrap }
td bdi { overflow-wrap: break-word }
span.done { color: var(--good) }
span.failed, span.retrying { color: var(--bad) }
figure { margin: 1rem 0; overflow-x: auto }
svg { display: block; margin: auto; overflow: visible; font-size: 12px }
.step rect { fill: var(--page); stroke: var(--faint) }
.step.failed rect { stroke: var(--bad); stroke-width: 2 }
.name { fill: var(--ink); font-size: 14px; font-weight: 600 }
.detail, .sign circle { fill: var(--faint) }
.done .sign circle { fill: var(--good) }
.failed .sign circle { fill: var(--bad) }
.sign path { fill: none; stroke: var(--card); stroke-width: 2; stroke-linecap: round }
.rows { color: var(--accent) }
.rejected { color: var(--bad) }
.arrow path { fill: none; stroke: currentColor; stroke-width: 1.6 }
.arrow polygon, .count { fill: currentColor }
.count { text-anchor: middle; stroke: var(--card); stroke-width: 9; stroke-linejoin: round; paint-order: stroke }
]]

local SIGNS = { done = "✓", failed = "✗", retrying = "↻", skipped = "–", stopped = "–", undone = "–" }

local function status(name, words) return element("span", SIGNS[name] .. " " .. (words or name), { class = name }) end
local function outcome(ok, words) return status(ok and "done" or "failed", words) end
local function value(text) return html.value(text, LONGEST_VALUE) end

local function message(text)
  local lines = {}
  for line in (text or ""):gmatch "[^\n]+" do
    lines[#lines + 1] = { line, { markup = "\n" } }
  end
  return text and element("pre", lines) or {}
end

-- A column is a title, a field, and how to show it. Those that no item has are left out.
local function listing(items, columns)
  local rows, numbers = { {} }, {}
  for _, column in ipairs(columns) do
    local title, field, show = unpack(column)
    local sample
    for _, item in ipairs(items) do
      sample = sample or item[field]
    end
    if sample then
      table.insert(rows[1], title)
      numbers[#rows[1]] = type(sample) == "number"
      for r, item in ipairs(items) do
        rows[r + 1] = rows[r + 1] or {}
        table.insert(rows[r + 1], item[field] and (show or value)(item[field]) or "")
      end
    end
  end
  return html.table(rows, numbers)
end

local count = readable.count
local STEPS = {
  { "Step", "name" },
  { "Status", "status", status },
  { "Declared at", "where" },
  { "In", "read", count },
  { "Out", "written", count },
  { "Undone", "undone", count },
  { "Filtered", "filtered", count },
  { "Rejected", "rejected", count },
  { "Inserted", "inserted", count },
  { "Updated", "updated", count },
  { "Deleted", "deleted", count },
  { "Time", "seconds", readable.seconds },
  { "Memory", "memory", readable.bytes },
}
local SAMPLES = {
  { "Source", "source" },
  { "Line", "line", count },
  { "Column", "column" },
  { "Value", "value" },
  { "Reason", "reason" },
}
local TASKS = {
  { "Task", "name" },
  { "Status", "status", status },
  { "Error", "error" },
  { "Attempt", "attempt", count },
  { "Time", "seconds", readable.seconds },
}
local PARAMETERS = { { "Name", "name" }, { "Value", "value" } }

local function remarks_on(step)
  local parts = {}
  for i, note in ipairs(step.notes or {}) do
    parts[i] = element("p", { step.name, ": ", note })
  end
  if (step.nulled or 0) > 0 then
    parts[#parts + 1] = element("p", { step.name, ": ", readable.counted(step.nulled, "row"), " kept with a NULL" })
  end
  if step.samples and step.samples[1] then
    local title = ("Rejected by %s: %d of %s"):format(step.name, #step.samples, readable.counted(step.rejected, "row"))
    parts[#parts + 1] = { element("h3", title), listing(step.samples, SAMPLES) }
  end
  return parts
end

local function run_section(run, number, facts)
  local remarks = {}
  for i, step in ipairs(run.steps) do
    remarks[i] = remarks_on(step)
  end
  local summary = {
    outcome(run.ok, "Run " .. number),
    run.task and { " · ", value(run.task) } or {},
    element("small", readable.seconds(run.seconds) .. " · " .. readable.bytes(run.memory)),
  }
  local open = #facts.runs <= MOST_OPEN_RUNS or not run.ok
  return element(
    "section",
    element("details", {
      element("summary", summary),
      message(run.error ~= facts.error and run.error or nil),
      element("figure", drawing.of(run)),
      listing(run.steps, STEPS),
      remarks,
    }, open and { open = "" } or nil)
  )
end

local function list_section(title, items, columns)
  return items[1] and element("section", { element("h2", title), listing(items, columns) }) or {}
end

---@param facts table
---@return string
function page.of(facts)
  local verdict = facts.ok and "Succeeded" or "Failed"
  local body = {
    element("h1", value(facts.script)),
    outcome(facts.ok, verdict),
    (" after %s. Started %s UTC."):format(readable.seconds(facts.seconds), (facts.started:gsub("T(.*)Z", " %1"))),
    message(facts.error),
    list_section("Parameters", facts.parameters, PARAMETERS),
    list_section("Tasks", facts.tasks, TASKS),
  }
  for number, run in ipairs(facts.runs) do
    body[#body + 1] = run_section(run, number, facts)
  end
  return html.page(verdict .. ": " .. facts.script, body, STYLE)
end

return page
