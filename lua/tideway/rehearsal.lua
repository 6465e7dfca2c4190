-- Plans a run that writes nothing, for check and preview. It works on a copy of the graph, in which every writer has a
-- stand-in, the main sources end early and, in a preview, every output has an onlooker.
local C = require "tideway.c"
local Glimpse = require "tideway.glimpse"
local planner = require "tideway.planner"
local session = require "tideway.session"

local rehearsal = {
  ---The most rows that a main source gives.
  bound = 10000,
  ---How many rows an onlooker keeps.
  shown = 5,
}

---@class tideway.View what came out of one output
---@field node tideway.Node the step's copy
---@field output tideway.Stream
---@field is_fatal boolean a row here fails a real run
---@field is_bounded? boolean
---@field rows integer
---@field glimpse? tideway.Glimpse

---@class tideway.Program
---@field views? tideway.View[]
---@field is_cut? boolean a source has reached the bound

local HARMLESS = { collect = true, discard = true }
local EQUAL_INPUTS = { union = true, merge = true }

local function is_writer(node) return not node.schema and not HARMLESS[node.kind] end
local function pass(step, builder) return C.tw_pass_init(step, builder.error) end

---The nodes whose rows flow to a destination. The others give reference rows, of which every one is needed.
local function main_nodes(destinations, vertices)
  local is_main = {}
  for _, node in ipairs(destinations) do
    is_main[node] = true
  end
  for i = #vertices, 1, -1 do
    local node = vertices[i].node
    for k, input in ipairs(is_main[node] and node.inputs or {}) do
      if k == #node.inputs or EQUAL_INPUTS[node.kind] or not node.schema then is_main[input.node] = true end
    end
  end
  return is_main
end

---Makes `node` a step of ours, right behind `input`, and gives its output.
local function attach(input, node)
  node.id, node.where, node.internal, node.inputs = input.node.id + 0.25, input.node.where, true, { input }
  node.outputs = { { node = node, index = 1, schema = node.schema or {}, side = false } }
  if node.kind == "limit" then
    node.outputs[2] = { node = node, index = 2, schema = node.schema, side = { name = "rest", optional = true } }
  end
  return node.outputs[1]
end

local function bounded(output, on_cut)
  local function limit(step, builder)
    builder:defer(function()
      if step.rows_read >= rehearsal.bound then on_cut() end
    end)
    return C.tw_limit_init(step, rehearsal.bound, builder.error)
  end
  local function follow(step, builder) -- a source's bad rows must not keep it going
    step.has_enough = true
    return pass(step, builder)
  end
  local kind, build = output.side and "pass" or "limit", output.side and follow or limit
  return attach(output, { kind = kind, schema = output.schema, build = build })
end

local function onlooker(input, view)
  local node = { kind = "preview", reads = input.schema }
  function node.build(step, builder)
    view.glimpse, step.has_enough = Glimpse.new(input.schema, rehearsal.shown, builder), true
    return C.tw_idle_init(step, true, builder.error)
  end
  function node.take_turn(call)
    view.rows = view.rows + call.input.rows.count
    view.glimpse:take(call)
  end
  return attach(input, node).node
end

local function stand_in(copy, node)
  for field in ("open close prepare conclude take_turn report produces database file shared_file"):gmatch "%S+" do
    copy[field] = nil
  end
  function copy.feeds() return false end
  function copy.build(step, builder) return C.tw_idle_init(step, false, builder.error) end
  if node.file == "standard output" then return end
  local target = node.kind ~= "sink" and { file = node.file, database = node.database, table = node.table } or nil
  table.insert(session.skips, { what = node.kind, where = node.where, target = target })
end

local function copy_of(node, replaced)
  local copy = {}
  for field, value in pairs(node) do
    copy[field] = value
  end
  copy.inputs, copy.outputs = {}, {}
  for i, input in ipairs(node.inputs) do
    copy.inputs[i] = replaced[input]
  end
  for i, output in ipairs(node.outputs) do
    copy.outputs[i] =
      { node = copy, index = i, schema = output.schema, side = output.side, discarded = output.discarded }
  end
  if is_writer(node) then stand_in(copy, node) end
  return copy
end

local function collects(destinations)
  for _, node in ipairs(destinations) do
    if node.kind == "collect" then return true end
  end
  return false
end

---Takes the place of planner.program.
---@param destinations tideway.Node[]
---@return tideway.Program
function rehearsal.program(destinations)
  local vertices = planner.program(destinations).vertices
  local is_main, replaced, ends, views = main_nodes(destinations, vertices), {}, {}, {}
  local program
  local function on_cut() program.is_cut = true end
  for _, vertex in ipairs(vertices) do
    local node = vertex.node
    if node.kind == "spool" then break end -- they come last, and the copy gets its own
    local copy = copy_of(node, replaced)
    local is_bounded = is_main[node] and not node.inputs[1] and node.kind ~= "rejects"
    ends[#ends + 1] = copy
    for i, output in ipairs(copy.outputs) do
      local fate = vertex.fates[i]
      local onward = is_bounded and (i == 1 or fate == C.TW_READ) and bounded(output, on_cut) or output
      replaced[node.outputs[i]] = onward
      if session.rehearsal == "preview" and node.schema and not node.internal and fate ~= C.TW_REJECTS then
        views[#views + 1] = { node = copy, output = output, is_fatal = fate == C.TW_FATAL, rows = 0 }
        views[#views].is_bounded = is_bounded and i == 1
        ends[#ends + 1] = onlooker(onward, views[#views])
      end
    end
  end
  program = planner.program(ends)
  program.views, program.is_idle = views, session.rehearsal == "check" and not collects(destinations)
  return program
end

return rehearsal
