-- The report of a run: what each step read, and what became of it.
local C = require "tideway.c"
local commit = require "tideway.commit"
local events = require "tideway.events"
local failure = require "tideway.failure"

local report = {}

---For every step that finished, read = written + rejected + filtered, unless it makes or merges rows.
---@class tideway.StepReport
---@field name string
---@field kind string
---@field where? string
---@field read integer
---@field written integer
---@field undone? integer a destination's rows that were rolled back or never published, and so are not `written`
---@field rejected integer sent to `errors` or `unmatched`
---@field filtered integer left out on purpose
---@field skipped? integer a source's empty rows, which count as filtered too
---@field notes? string[] what a source recognised, such as title lines
---@field nulled integer kept with a NULL, by on_error = "null"
---@field seconds number spent in the step, added over the threads
---@field memory integer the most bytes that the engine held for it
---@field samples? table[] its first rejects, with --report

---@class tideway.Report
---@field ok boolean
---@field seconds number
---@field memory integer the most bytes that the engine held
---@field steps table<integer|string, tideway.StepReport> in declaration order, and by name

---Gives every step a name of its own: "filter", then "filter 2".
---@param vertices tideway.Vertex[]
function report.name_steps(vertices)
  local taken, last_number = {}, {}
  for _, chosen in ipairs { true, false } do -- the user's names come first
    for _, vertex in ipairs(vertices) do
      if vertex.node.internal then
        vertex.name = vertex.node.kind
      elseif (vertex.node.name ~= nil) == chosen then
        local base = vertex.node.name or vertex.node.kind
        local name = base
        while taken[name] do
          last_number[base] = (last_number[base] or 1) + 1
          name = base .. " " .. last_number[base]
        end
        vertex.name, taken[name] = name, true
      end
    end
  end
end

local function samples_of(step, count, origins)
  local samples = {}
  for i = 1, math.min(step.sample_count, count) do
    samples[i] = failure.fields(step.samples[i - 1], nil, origins)
    samples[i].message = nil
  end
  return samples
end

-- An internal step works for the one after it.
local function add_costs(entry, vertex, counted)
  if counted[vertex] or not vertex.step then return end
  counted[vertex] = true
  entry.seconds = entry.seconds + vertex.step.seconds
  entry.memory = entry.memory + tonumber(C.tw_account_peak(vertex.step.account))
  for _, edge in ipairs(vertex.inputs) do
    if edge.from.node.internal then add_costs(entry, edge.from, counted) end
  end
end

local function entry_of(vertex, ok, origins)
  local node, step = vertex.node, vertex.step
  local entry = { name = vertex.name, kind = node.kind, where = node.where, written = 0, rejected = 0 }
  entry.read, entry.nulled = tonumber(step.rows_read), tonumber(step.tallies[C.TW_TALLY_NULLED])
  for i, output in ipairs(node.outputs) do
    local written = not output.side or output.side.branch and (vertex.fates[i] == C.TW_READ or output.discarded)
    local count = written and "written" or not output.side.optional and "rejected"
    if count then entry[count] = entry[count] + vertex.rows[i] end
  end
  if not node.inputs[1] then entry.read = entry.written + entry.rejected end
  if not node.schema then entry.written = entry.read - entry.rejected end
  if node.report then node.report(step, entry) end
  local was_cut_off = not (ok or vertex.completed) -- then the rows that it never passed on were not left out on purpose
  entry.filtered = entry.filtered or was_cut_off and 0 or math.max(0, entry.read - entry.written - entry.rejected)
  entry.seconds, entry.memory = 0, 0
  add_costs(entry, vertex, {})
  if step.samples ~= nil then entry.samples = samples_of(step, entry.rejected, origins) end
  return entry
end

local TABLE_CHANGES = { "inserted", "updated", "deleted", "new", "changed", "versioned", "inferred" }

-- What a step wrote counts only if it lasts, which an enclosing db:transaction decides after the run.
local function take_back_if_undone(entry, vertex, ok)
  local node = vertex.node
  local function take_back()
    if not node.schema then
      entry.undone, entry.written = entry.written, 0
    end
    for _, count in ipairs(TABLE_CHANGES) do
      entry[count] = entry[count] and 0
    end
    events.emit("step_undone", entry)
  end
  local file = node.file or node.shared_file
  if node.database then
    if not node.schema or (entry.inferred or 0) > 0 then node.database:on_rollback(take_back) end
  elseif file and file ~= "standard output" and not C.tw_target_is_direct(file) then
    commit.on_dropped(file, ok or vertex.only_rejects and vertex.completed or false, take_back)
  end
end

---@param vertices tideway.Vertex[]
---@param ok boolean
---@param seconds number
---@param origins { name: string, unit: string }[]
---@return tideway.Report
function report.of(vertices, ok, seconds, origins)
  local steps = {}
  for _, vertex in ipairs(vertices) do
    vertex.rows = {}
    for i in ipairs(vertex.node.outputs) do
      vertex.rows[i] = vertex.step and tonumber(vertex.step.outputs[i - 1].rows) or 0
    end
    if vertex.step and not vertex.node.internal then
      steps[#steps + 1] = entry_of(vertex, ok, origins)
      steps[vertex.name] = steps[#steps]
      take_back_if_undone(steps[#steps], vertex, ok)
    end
  end
  return { ok = ok, seconds = seconds, memory = tonumber(C.tw_memory_peak()), steps = steps }
end

return report
