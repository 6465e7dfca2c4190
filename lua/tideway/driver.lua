-- Drives one stage from the main thread: helps C with the work, and takes the turns of the steps that are in Lua.
local ffi = require "ffi"
local C = require "tideway.c"

---@class tideway.Driver
---@field stage any tw_stage
---@field nodes table<integer, tideway.Node> by step number
---@field news any tw_stage_news
---@field builder tideway.Builder
---@field tick fun(rows: integer, fraction: number?)
local Driver = {}
Driver.__index = Driver

local ANY_PACKET = 0xFFFFFFFFFFFFFFFFULL

---Works until the stage is over, and says whether it succeeded.
---@return boolean
function Driver:work()
  while true do
    local status = C.tw_stage_work(self.stage, ANY_PACKET, self.news)
    if status == C.TW_STAGE_CALLS then
      local call = self.news.call
      C.tw_stage_resume(self.stage, call, self.nodes[call.step.number].take_turn(call, self) or C.TW_DONE)
    elseif status == C.TW_STAGE_TICK then
      self.tick(tonumber(self.news.rows) --[[@as integer]], self.news.fraction > 0 and self.news.fraction or nil)
    else
      return status == C.TW_STAGE_SUCCEEDED
    end
  end
end

---Runs a stage. If that fails, the builder's error says why.
---@param run any tw_run
---@param builder tideway.Builder
---@param routes tideway.Route[]
---@param tick fun(rows: integer, fraction: number?)
---@return boolean
function Driver.run(run, builder, routes, tick)
  local self = setmetatable({ nodes = {}, news = ffi.new "tw_stage_news", builder = builder, tick = tick }, Driver)
  local list = builder:array("tw_route", routes, function(route)
    self.nodes[route.vertex.step.number] = route.vertex.node
    return { route.vertex.step, route.parent - 1, route.output - 1 }
  end)
  self.stage = builder.need(C.tw_stage_start(run, list, #routes, builder.error))
  local finished, result = pcall(self.work, self)
  C.tw_stage_free(self.stage)
  if not finished then error(result, 0) end
  return result
end

return Driver
