-- Drives one stage from the main thread: helps C with the work, and takes the turns of the steps that are in Lua.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"

---@class tideway.Driver
---@field stage any tw_stage
---@field nodes table<integer, tideway.Node> by step number
---@field news any tw_stage_news
---@field builder tideway.Builder
---@field outcome? integer|"interrupted"|"raised"
---@field problem? any
---@field tick fun(rows: integer, fraction: number?)
local Driver = {}
Driver.__index = Driver

local ANY_PACKET = 0xFFFFFFFFFFFFFFFFULL

---Works until the stage is over, or until a call comes for the step that is waiting.
---@param newest any the last packet whose turns may be taken
---@param waiting? any a tw_step
---@return any call false if the stage is over
function Driver:work(newest, waiting)
  while not self.outcome do
    local status = C.tw_interrupt_pending() ~= 0 and "interrupted" or C.tw_stage_work(self.stage, newest, self.news)
    if status == C.TW_STAGE_CALLS then
      local call = self.news.call
      if call.step == waiting then return call end
      local ok, result = pcall(self.nodes[call.step.number].take_turn, call, self)
      if not ok then -- kept for later: there may be a script's own code between here and the run
        self.outcome, self.problem = "raised", result
      elseif result ~= false then
        C.tw_stage_resume(self.stage, result or call, C.TW_DONE)
      end
    elseif status == C.TW_STAGE_TICK then
      self.tick(tonumber(self.news.rows) --[[@as integer]], self.news.fraction > 0 and self.news.fraction or nil)
    else
      self.outcome = status
    end
  end
  return false
end

---Sends a call's outputs on in the middle of its step's turn, and works until the step can go on. With TW_MORE that is
---in the same packet, and newer ones must wait: a script that they need could in turn need this one.
---@param call any tw_call
---@param flow integer
---@return any call false if the stage is over
function Driver:hand_on(call, flow)
  local step, newest = call.step, flow == C.TW_MORE and call.sequence or ANY_PACKET
  io.stdout:flush()
  C.tw_stage_resume(self.stage, call, flow)
  return self:work(newest, step)
end

---Runs a stage. If that fails, the builder's error says why.
---@param run any tw_run
---@param builder tideway.Builder
---@param routes tideway.Route[]
---@param tick fun(rows: integer, fraction: number?)
---@return boolean succeeded
---@return boolean satisfied no step wants more rows
function Driver.run(run, builder, routes, tick)
  local self = setmetatable({ nodes = {}, news = ffi.new "tw_stage_news", builder = builder, tick = tick }, Driver)
  local list = builder:array("tw_route", routes, function(route)
    self.nodes[route.vertex.step.number] = route.vertex.node
    return { route.vertex.step, route.parent - 1, route.output - 1 }
  end)
  self.stage = builder.need(C.tw_stage_start(run, list, #routes, builder.error))
  local finished, result = pcall(self.work, self, ANY_PACKET)
  C.tw_stage_free(self.stage)
  if not finished or self.problem then error(self.problem or result, 0) end
  if self.outcome == "interrupted" then errors.raise "interrupted; nothing is published" end
  return self.outcome == C.TW_STAGE_SUCCEEDED, self.news.satisfied
end

return Driver
