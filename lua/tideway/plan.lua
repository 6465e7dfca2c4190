-- The plan: the graph of nodes that a script declares. Nothing moves until a run takes the waiting destinations.
--
-- A column is a table, and a step that passes it on puts the same table in its own schema. So the planner can see which
-- columns matter without knowing any step.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local errors = require "tideway.errors"
local events = require "tideway.events"
local names = require "tideway.names"
local stream = require "tideway.stream"
local types = require "tideway.types"

local plan = {}

local DEEPEST = 2000 -- the planner follows a chain of steps on Lua's stack

---@class tideway.Side a side output
---@field name string
---@field schema tideway.Schema
---@field explains? boolean it ends in ErrorLine, ErrorColumn and ErrorReason
---@field optional? boolean it may stay unread
---@field branch? string which branch of a split it is, in words; its rows count as written

---@class tideway.Node
---@field kind string
---@field depth? integer the number of steps on the longest way from a source to here
---@field inputs? tideway.Stream[] in the order in which the step takes them, each to its end
---@field schema? tideway.Schema of the main output; a destination has none
---@field sides? tideway.Side[]
---@field reads? tideway.Column[] the columns that it needs whatever is wanted of it
---@field sources? table<tideway.Column, tideway.Column[]> what each of its new columns is made from
---@field produces? boolean it gives rows of its own, once its inputs have ended
---@field feeds? fun(input: integer, output: integer): boolean whether rows of that input go straight on; true if absent
---@field internal? boolean it does part of another step's work, and has no entry in the report
---@field watches? boolean it is there for what it sees, so it waits like a destination until a step follows it
---@field on_error? string
---@field file? string the file that it writes
---@field shared_file? string one that it writes part of, and that another node publishes
---@field appends? boolean to that file
---@field variable? string in tw.vars, which a successful run sets to the rows that this node read
---@field kept_rows? table[] what the variable is set to, in place of the count
---@field origin? string what a source reads, as the script names it
---@field build fun(step: any, builder: tideway.Builder, wanted: table<tideway.Column, true>): boolean makes its C step
---@field take_turn? fun(call: any, driver: tideway.Driver): any takes a turn; may return a later call to end
---@field next_part? fun(): boolean? for a source of several files: starts the next; nil if there is none
---@field opened? tideway.Opened such a source's first file, as it was declared
---@field database? tideway.Database that it writes to, after the earlier nodes that do
---@field table? string
---@field read_first? fun(): tideway.Database? for a source: the database whose writers must wait for it in this run
---@field prepare? fun(builder: tideway.Builder) called before its first row
---@field conclude? fun(builder: tideway.Builder) called when its inputs have ended
---@field open? fun() called before any rows move
---@field close? fun(ok: boolean) called once after `open`: before anything is published, or when the run has failed
---@field report? fun(step: any, entry: tideway.StepReport) adds to its entry in the report
---@field name? string
---@field id? integer declaration order, in which inputs come first
---@field where? string
---@field outputs? tideway.Stream[] the main output, then the side outputs

local declared = 0

---@type tideway.Node[]
local waiting = {}

errors.observe(function() waiting = {} end)

local function start_waiting(node)
  waiting[#waiting + 1] = node
  events.emit("used", node)
end

local function stop_waiting(node)
  for i = #waiting, 1, -1 do
    if waiting[i] == node then table.remove(waiting, i) end
  end
end

---Adds a source or a transform, and returns its main stream.
---@param node tideway.Node
---@return tideway.Stream
function plan.add(node)
  declared = declared + 1
  node.id, node.where, node.inputs, node.outputs = declared, errors.where(), node.inputs or {}, {}
  node.depth = 1
  for _, input in ipairs(node.inputs) do
    node.depth = math.max(node.depth, (input.node.depth or 0) + 1)
  end
  if node.depth > DEEPEST and not node.internal then
    local way_out = "Give many streams to one union, or many phrases to one derive."
    errors.raise("%s: more than %d steps follow one another. %s", node.kind, DEEPEST, way_out)
  end
  local main = stream.new(node, node.schema or {})
  for _, side in ipairs(node.sides or {}) do
    stream.new(node, side.schema, side)
  end
  for _, input in ipairs(node.inputs) do
    if input.node.watches then stop_waiting(input.node) end
  end
  events.emit("declared", node)
  if node.watches then start_waiting(node) end
  return main
end

---The `file` of a node that writes to this path.
---@param path string
---@return string?
function plan.file_of(path)
  if path == "-" then return "standard output" end
  if path == "/dev/null" then return nil end
  return Builder.briefly(function(builder)
    local file = C.tw_target_resolve(builder.arena, path, builder.error)
    return file ~= nil and ffi.string(file) or path -- the script may yet make the folder
  end)
end

---Where a stream's rows come from, in words.
---@param rows tideway.Stream
---@return string
function plan.source_name(rows)
  local node = rows.node
  while node.inputs[1] do
    node = node.inputs[1].node
  end
  return node.name or node.origin or node.kind
end

---The waiting destination that writes this file.
---@param file string?
---@return tideway.Node?
function plan.writer_of(file)
  for _, node in ipairs(waiting) do
    if file and node.file == file then return node end
  end
end

---Adds a destination, which waits for the next run.
---@param node tideway.Node
---@return tideway.Destination
function plan.add_destination(node)
  local other = plan.writer_of(node.file)
  if other then
    errors.raise("%s: %s is written already, by the destination at %s", node.kind, node.file, other.where or "?")
  end
  plan.add(node)
  start_waiting(node)
  return stream.destination(node)
end

---@return tideway.Node[]
function plan.waiting() return waiting end

---@return tideway.Node[]
function plan.take_waiting()
  local taken = waiting
  waiting = {}
  return taken
end

---Raises if a call that acts at once would overtake a destination declared before it.
---@param call string
function plan.refuse_waiting(call)
  local node = waiting[1]
  if not node then return end
  errors.raise(
    "%s runs at once, but the %s at %s is still waiting. Call tw.run() first.",
    call,
    node.kind,
    node.where or "?"
  )
end

---Raises if destinations were declared and never run.
function plan.assert_nothing_waiting()
  local node = plan.take_waiting()[1]
  if node then
    errors.throw { where = node.where, message = node.kind .. ": this destination never ran. Call tw.run() after it." }
  end
end

---The `.errors` side output of a step whose rows come with these columns.
---@param schema tideway.Schema
---@return tideway.Side
function plan.errors_of(schema)
  local columns = names.copy(schema)
  for _, added in ipairs {
    { "ErrorLine", types.BIGINT },
    { "ErrorColumn", types.STRING },
    { "ErrorReason", types.STRING },
  } do
    local name, number = added[1], 1
    while names.search(columns, name) do -- the input may be an error file itself
      number = number + 1
      name = added[1] .. "_" .. number
    end
    columns[#columns + 1] = { name = name, type = added[2] }
  end
  return { name = "errors", schema = columns, explains = true }
end

return plan
