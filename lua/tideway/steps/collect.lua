-- collect: the rows as Lua tables.
local C = require "tideway.c"
local plan = require "tideway.plan"
local run = require "tideway.run"
local values = require "tideway.values"

---@class tideway.Stream
local Stream = {}

---Runs at once, together with any destinations that are waiting, and returns the rows keyed by column name.
---@return table<string, any>[] rows
function Stream:collect()
  local rows = {}
  plan.add_destination {
    kind = "collect",
    inputs = { self },
    reads = self.schema,
    build = function(step, builder) return C.tw_idle_init(step, true, builder.error) end,
    take_turn = function(call)
      local before, count = #rows, call.input.rows.count
      for i = 1, count do
        rows[before + i] = {}
      end
      for c, column in ipairs(self.schema) do
        local cells = values.to_lua(call.work, column.type, call.input.columns[c - 1], call.input.rows)
        for i = 1, count do
          rows[before + i][column.name] = cells[i]
        end
      end
    end,
  }
  run.waiting()
  return rows
end

return Stream
