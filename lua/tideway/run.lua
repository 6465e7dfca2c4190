-- Runs destinations as one unit: builds their steps in C, carries out the planner's program, and commits.
local Builder = require "tideway.builder"
local C = require "tideway.c"
local Driver = require "tideway.driver"
local commit = require "tideway.commit"
local errors = require "tideway.errors"
local events = require "tideway.events"
local failure = require "tideway.failure"
local plan = require "tideway.plan"
local planner = require "tideway.planner"
local report = require "tideway.report"
local session = require "tideway.session"
local settings = require "tideway.settings"
local variables = require "tideway.variables"

local run = {}

---@class tideway.Watcher
---@field progress? fun(progress: { label: string, rows: integer, fraction: number? }) about ten times a second
---@field finished? fun(report: tideway.Report) after every run, failed or not

---@type tideway.Watcher
local watcher = {}

---@param new_watcher tideway.Watcher
function run.watch(new_watcher) watcher = new_watcher end

---@class tideway.Run
---@field c any tw_run
---@field builder tideway.Builder
---@field program tideway.Program
---@field holders integer
---@field unclosed fun(ok: boolean)[]
local Run = {}
Run.__index = Run

---The fields of the error that the last C call reported.
---@param vertex? tideway.Vertex at fault, unless the record names another
---@return tideway.Error
function Run:failure(vertex)
  local record = self.builder.error
  local too_many = self.c.has_too_many_rejects and tonumber(self.c.reject_limit) or nil
  return failure.fields(record, self.program.vertices[record.step] or vertex, self.builder.origins, too_many)
end

---@param vertex tideway.Vertex
function Run:build_step(vertex)
  local builder, node = self.builder, vertex.node
  local step = builder.need(C.tw_run_add_step(self.c))
  step.input_count, step.output_count, step.keeps_faulty_rows = #node.inputs, #node.outputs, node.on_error == "null"
  step.inputs = builder:array(
    "tw_schema",
    node.inputs,
    function(input) return builder:schema(input.schema, vertex.live) end
  )
  step.outputs = builder:array("tw_output", node.outputs, function(output, i)
    local explains = output.side and output.side.explains or false
    return { schema = builder:schema(output.schema, vertex.wanted[i]), fate = vertex.fates[i], explains = explains }
  end)
  if self.program.keeps_samples then step.samples = builder:zeroed("tw_error", C.TW_SAMPLES) end
  vertex.step = step
  if not errors.at(node.where, node.build, step, builder, vertex.live) then errors.throw(self:failure(vertex)) end
end

function Run:build()
  local c, builder, vertices = self.c, self.builder, self.program.vertices
  c.threads, c.block_size = settings.threads(), settings.current.block_size
  c.memory, c.temp_folder = settings.memory(), builder:string(settings.temp())
  for _, vertex in ipairs(vertices) do
    self:build_step(vertex)
  end
  c.step_names = builder:zeroed("const char *", #vertices + 1)
  for i, vertex in ipairs(vertices) do
    c.step_names[i] = builder:string(vertex.name)
  end
end

function Run:open()
  for _, vertex in ipairs(self.program.vertices) do
    if vertex.node.open then vertex.node.open() end
    self.unclosed[#self.unclosed + 1] = vertex.node.close
  end
end

---@param ok boolean
function Run:close(ok)
  while self.unclosed[1] do
    local close = table.remove(self.unclosed, 1)
    if ok then
      close(true)
    else
      pcall(close, false)
    end -- the first failure is the one to report
  end
end

---@param vertex tideway.Vertex
---@param hook? fun(builder: tideway.Builder)
function Run:call_hook(vertex, hook)
  if not hook then return end
  local started = C.tw_clock()
  errors.at(vertex.node.where, hook, self.builder)
  vertex.step.seconds = vertex.step.seconds + C.tw_clock() - started
end

---@param action tideway.Action
---@param routes? tideway.Route[]
---@return boolean
function Run:perform(action, routes)
  local step, node = action.vertex.step, action.vertex.node
  if action.verb == "finish" then
    C.tw_step_finish(step)
    action.vertex.completed = true
    return true
  end
  for _, route in ipairs(routes or { action }) do
    local vertex = route.vertex
    if not vertex.prepared then self:call_hook(vertex, vertex.node.prepare) end
    vertex.prepared = true
  end
  if action.verb == "end_input" then
    local ended = C.tw_step_end_input(step, self.builder.error)
    if ended and step.current_input == step.input_count then self:call_hook(action.vertex, node.conclude) end
    return ended
  end
  local function tick(rows, fraction)
    if watcher.progress then watcher.progress { label = action.vertex.name, rows = rows, fraction = fraction } end
  end
  while true do
    local succeeded, satisfied = Driver.run(self.c, self.builder, assert(routes), tick)
    if not succeeded or satisfied or not node.next_part then return succeeded end
    C.tw_step_finish(step)
    local started = errors.at(node.where, node.next_part)
    if started == false then errors.throw(self:failure(action.vertex)) end
    if not started then return true end
  end
end

---Syncs every destination, and only then publishes them.
---@param vertices tideway.Vertex[]
---@param ok boolean whether the run has succeeded
function Run:commit(vertices, ok)
  for _, vertex in ipairs(vertices) do
    if not C.tw_step_sync(vertex.step, self.builder.error) then errors.throw(self:failure()) end
  end
  self:close(ok)
  C.tw_interrupt_hold()
  if C.tw_interrupt_pending() ~= 0 then errors.raise "interrupted; nothing is published" end
  local function publish(published)
    for _, vertex in ipairs(vertices) do
      if not C.tw_step_publish(vertex.step, self.builder.error) then errors.throw(self:failure()) end
      published[#published + 1] = vertex.node.file
    end
  end
  self.holders = self.holders + 1
  commit.all(ok and self.builder.transactions or {}, { { publish = publish, free = function() self:release() end } })
end

---The C run lasts until it has been reported on and its files have been dealt with.
function Run:release()
  self.holders = self.holders - 1
  if self.holders > 0 then return end
  C.tw_run_free(self.c)
  C.tw_memory_trim()
end

local function only_rejects(routes)
  local kept, new_place = {}, { 1 }
  for i, route in ipairs(routes) do
    if route.vertex.only_rejects then
      new_place[i] = #kept + 1
      kept[#kept + 1] = { vertex = route.vertex, parent = new_place[route.parent], output = route.output }
    end
  end
  return kept
end

---After too many rejects, finishes and publishes the destinations that take nothing else.
function Run:publish_rejects()
  local vertices = {}
  self.c.has_too_many_rejects = false
  for _, action in ipairs(self.program.actions) do
    if action.vertex.only_rejects and not self:perform(action, action.routes and only_rejects(action.routes)) then
      errors.throw(self:failure())
    end
  end
  for _, vertex in ipairs(self.program.vertices) do
    vertices[#vertices + 1] = vertex.only_rejects and vertex or nil
  end
  self:commit(vertices, false)
end

function Run:execute()
  self:build()
  if self.program.is_idle then return end
  self:open()
  for _, action in ipairs(self.program.actions) do
    if not self:perform(action, action.routes) then
      local fields = self:failure()
      if self.c.has_too_many_rejects then self:publish_rejects() end
      errors.throw(fields)
    end
  end
  self:commit(self.program.vertices, true)
end

---@return table<string, any>
function Run:variables()
  local counts = {}
  for _, vertex in ipairs(self.program.vertices) do
    local node = vertex.node
    if node.variable then counts[node.variable] = node.kept_rows or tonumber(vertex.step.rows_read) end
  end
  return counts
end

---@param destinations tideway.Node[]
---@param write tideway.Write which learns how to report on the run
---@return tideway.Report
local function carry_out(destinations, write)
  local started = C.tw_clock()
  local program = (session.rehearsal and require "tideway.rehearsal" or planner).program(destinations)
  report.name_steps(program.vertices)
  events.emit("run_starting", program)
  local c = Builder.need(C.tw_run_new())
  local self = setmetatable({ c = c, builder = Builder.for_run(c), program = program, unclosed = {}, holders = 1 }, Run)
  function write.results()
    local result = report.of(program.vertices, true, C.tw_clock() - started, self.builder.origins)
    return commit.pack(result), self:variables()
  end
  C.tw_interrupt_catch()
  local ok, problem = pcall(self.execute, self) ---@type boolean, any
  self:close(false)
  local result = report.of(program.vertices, ok, C.tw_clock() - started, self.builder.origins)
  for name, count in pairs(ok and self:variables() or {}) do
    variables.user[name] = count
  end
  self.builder:close(ok)
  for _, transaction in ipairs(self.builder.transactions) do
    transaction.rollback()
  end
  self:release()
  C.tw_interrupt_release()
  if watcher.finished and program.vertices[1] then watcher.finished(result) end
  events.emit("run_finished", result, program, problem)
  if ok then return result end
  if errors.is(problem) then problem.report = result end
  error(problem, 0)
end

---Runs all destinations declared since the last run. Either all of them are published, or this raises and none is.
---@return tideway.Report
function run.waiting()
  local destinations, write = plan.take_waiting(), {}
  function write.perform() return commit.pack(carry_out(destinations, write)) end
  function write.databases() return require("tideway.package.remainder").databases(destinations) end
  function write.complete(committed, published)
    local left, is_whole = require("tideway.package.remainder").destinations(destinations, committed, published)
    local result = left[1] and carry_out(left, write)
    return is_whole and commit.pack(result) or nil
  end
  return commit.once(write)[1]
end

return run
