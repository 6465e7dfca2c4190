-- Turns the graph behind some destinations into a program: which columns to keep, what becomes of each output, and the
-- stages in the order in which they run.
--
-- A step takes its inputs one after the other, each to its end. A stage is a source and all that its rows can stream
-- into at that moment. Where they would reach an input that is not due yet, and no other source can go first, a fork
-- has met again, and a spool goes in to hold them. Every stage can make rejects, so each has their steps too.
local C = require "tideway.c"
local errors = require "tideway.errors"
local names = require "tideway.names"

local planner = {}

---@class tideway.Edge
---@field from tideway.Vertex
---@field output integer
---@field to tideway.Vertex
---@field input integer

---@class tideway.Vertex a node's part in one run
---@field node tideway.Node
---@field inputs tideway.Edge[]
---@field readers tideway.Edge[][] by output
---@field fates integer[] by output
---@field wanted table<tideway.Column, true>[] by output
---@field live table<tideway.Column, true> every column that the step must read or make
---@field ended integer how many of its inputs have
---@field after_rejects? boolean it takes rows from tw.rejects
---@field only_rejects? boolean and from nothing else
---@field waits_for? tideway.Vertex[] those that must have finished before it gets a row
---@field prepared? boolean
---@field finished? boolean
---@field name? string
---@field step? any
---@field completed? boolean it has dealt with its last row
---@field rows? integer[] by output, once the run is over

---@class tideway.Route
---@field vertex tideway.Vertex
---@field parent integer
---@field output integer

---@class tideway.Action
---@field vertex tideway.Vertex
---@field verb "produce"|"end_input"|"finish"
---@field routes? tideway.Route[]

---@class tideway.Program
---@field vertices tideway.Vertex[] in declaration order, then the spools
---@field actions tideway.Action[]
---@field rejects? tideway.Vertex
---@field is_idle? boolean its steps are built, and no row moves
---@field keeps_samples? boolean set by whoever wants the first rejects of each step

local function new_vertex(node)
  local vertex = { node = node, inputs = {}, readers = {}, fates = {}, wanted = {}, live = {}, ended = 0 }
  for i in ipairs(node.outputs) do
    vertex.readers[i], vertex.wanted[i] = {}, {}
  end
  return vertex
end

local function gather(destinations)
  local vertex_of, vertices, pending = {}, {}, names.copy(destinations)
  while pending[1] do
    local node = table.remove(pending)
    if not vertex_of[node] then
      vertex_of[node] = new_vertex(node)
      vertices[#vertices + 1] = vertex_of[node]
      for _, input in ipairs(node.inputs) do
        pending[#pending + 1] = input.node
      end
    end
  end
  table.sort(vertices, function(a, b) return a.node.id < b.node.id end)
  for _, vertex in ipairs(vertices) do
    for i, input in ipairs(vertex.node.inputs) do
      vertex.inputs[i] = { from = vertex_of[input.node], output = input.index, to = vertex, input = i }
      table.insert(vertex_of[input.node].readers[input.index], vertex.inputs[i])
    end
  end
  return vertices
end

local function inherit_from_rejects(vertex)
  vertex.only_rejects = vertex.inputs[1] ~= nil and not vertex.node.database
  for _, edge in ipairs(vertex.inputs) do
    vertex.after_rejects = vertex.after_rejects or edge.from.after_rejects
    vertex.only_rejects = vertex.only_rejects and edge.from.only_rejects
  end
end

local function find_rejects(vertices)
  local rejects
  for _, vertex in ipairs(vertices) do
    inherit_from_rejects(vertex)
    if vertex.node.kind == "rejects" then
      if rejects then
        local message = "rejects: a run has one tw.rejects; keep the first in a variable and use that twice"
        errors.throw { where = vertex.node.where, message = message }
      end
      rejects, vertex.after_rejects, vertex.only_rejects = vertex, true, true
    end
  end
  return rejects
end

-- A database has one connection for writing. Its writers have it in turn, after the sources that need it.
local function queue_for_databases(vertices)
  local users = {}
  local function queue(vertex, db)
    users[db] = users[db] or {}
    vertex.waits_for = vertex.inputs[1] and names.copy(users[db])
    table.insert(users[db], vertex)
  end
  for _, vertex in ipairs(vertices) do
    local db = vertex.node.read_first and vertex.node.read_first()
    if db then queue(vertex, db) end
  end
  for _, late in ipairs { false, true } do -- the rejects are known last
    for _, vertex in ipairs(vertices) do
      if vertex.node.database and (vertex.after_rejects == true) == late then queue(vertex, vertex.node.database) end
    end
  end
end

local function is_due(edge)
  for _, earlier in ipairs(edge.to.waits_for or {}) do
    if not earlier.finished then return false end
  end
  return edge.input == edge.to.ended + 1
end

local function fate_of(vertex, output, rejects)
  if vertex.readers[output.index][1] then return C.TW_READ end
  if not output.side or output.side.optional or output.discarded then return C.TW_DROPPED end
  return rejects and not vertex.after_rejects and C.TW_REJECTS or C.TW_FATAL
end

local function make_live(vertex, column)
  if vertex.live[column] then return end
  vertex.live[column] = true
  for _, source in ipairs(vertex.node.sources and vertex.node.sources[column] or {}) do
    make_live(vertex, source)
  end
end

-- Works back from the destinations.
local function prune(vertices, rejects)
  for i = #vertices, 1, -1 do
    local vertex = vertices[i]
    for k, output in ipairs(vertex.node.outputs) do
      vertex.fates[k] = fate_of(vertex, output, rejects)
      for _, column in ipairs(output.schema) do
        if vertex.fates[k] == C.TW_REJECTS then vertex.wanted[k][column] = true end -- a reject shows its whole row
        if vertex.wanted[k][column] then make_live(vertex, column) end
      end
    end
    for _, column in ipairs(vertex.node.reads or {}) do
      make_live(vertex, column)
    end
    for k, edge in ipairs(vertex.inputs) do
      for _, column in ipairs(vertex.node.inputs[k].schema) do
        edge.from.wanted[edge.output][column] = edge.from.wanted[edge.output][column] or vertex.live[column]
      end
    end
  end
end

-- The user's Lua gets the rejects once all are known, or what it sees of other scripts' work would depend on the
-- threads. So does a step that a run with too many rejects would not finish.
local function can_take_rejects_early(vertex)
  return vertex.only_rejects and (vertex.node.internal or not vertex.node.take_turn)
end

---Lists, depth first, where a source's rows would stream, and the edges on which they would come too early.
---@param source tideway.Vertex
---@param routes? tideway.Route[] to add to
---@return tideway.Route[] routes
---@return tideway.Edge[] early
local function trace(source, routes)
  local early, is_rejects = {}, source.node.kind == "rejects"
  routes = routes or {}
  local function visit(vertex, input, parent, output)
    routes[#routes + 1] = { vertex = vertex, parent = parent, output = output }
    local here, feeds = #routes, input and vertex.node.feeds
    for k, readers in ipairs(vertex.readers) do
      for _, edge in ipairs((not feeds or feeds(input, k)) and readers or {}) do
        if is_due(edge) and (not is_rejects or can_take_rejects_early(edge.to)) then
          visit(edge.to, edge.input, here, k)
        else
          early[#early + 1] = edge
        end
      end
    end
  end
  visit(source, nil, #routes + 1, 1)
  return routes, early
end

local function insert_spool(vertices, edge)
  local spool = new_vertex(require("tideway.steps.spool").node(edge.from.node.outputs[edge.output], edge.to.node))
  local onward = { from = spool, output = 1, to = edge.to, input = edge.input }
  spool.readers[1][1], spool.fates[1], spool.wanted[1] = onward, C.TW_READ, edge.from.wanted[edge.output]
  edge.to.inputs[edge.input] = onward
  edge.to, edge.input, spool.inputs[1] = spool, 1, edge
  inherit_from_rejects(spool)
  vertices[#vertices + 1] = spool
end

local function lay_routes(vertices, source, routes)
  for _, edge in ipairs(select(2, trace(source))) do
    insert_spool(vertices, edge)
  end
  return (trace(source, routes))
end

local function finish(vertex, actions)
  vertex.finished = true
  actions[#actions + 1] = { verb = "finish", vertex = vertex }
  for _, readers in ipairs(vertex.readers) do
    for _, edge in ipairs(readers) do
      local reader = edge.to
      while reader.inputs[reader.ended + 1] and reader.inputs[reader.ended + 1].from.finished do
        reader.ended = reader.ended + 1
        actions[#actions + 1] = { verb = "end_input", vertex = reader }
      end
      if reader.ended == #reader.inputs and not reader.node.produces and not reader.finished then
        finish(reader, actions)
      end
    end
  end
end

-- Emptying a spool before its reader is ready would only fill another.
local function is_held_back(source) return source.node.kind == "spool" and not is_due(source.readers[1][1]) end

-- The next source: the first that needs no spool, or failing that the first. The rejects end when there is none.
local function choose(vertices, rejects)
  local first
  for _, vertex in ipairs(vertices) do
    if vertex.node.produces and not vertex.finished and vertex.ended == #vertex.inputs then
      local _, early = trace(vertex)
      if not early[1] then return vertex end
      first = first or not is_held_back(vertex) and vertex or nil
    end
  end
  return first or rejects and not rejects.finished and rejects or nil
end

---@param destinations tideway.Node[]
---@return tideway.Program
function planner.program(destinations)
  local vertices, actions = gather(destinations), {}
  local rejects = find_rejects(vertices)
  prune(vertices, rejects)
  queue_for_databases(vertices)
  for source in function() return choose(vertices, rejects) end do
    if source ~= rejects then
      local routes = lay_routes(vertices, source)
      if rejects and not rejects.finished then lay_routes(vertices, rejects, routes) end
      actions[#actions + 1] = { verb = "produce", vertex = source, routes = routes }
    end
    finish(source, actions)
  end
  for _, vertex in ipairs(vertices) do
    if not vertex.finished then
      local message = vertex.node.kind .. ": no order of the steps lets this one run; split the job with tw.run()"
      errors.throw { where = vertex.node.where, message = message }
    end
  end
  return { vertices = vertices, actions = actions, rejects = rejects }
end

return planner
