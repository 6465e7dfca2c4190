-- collect and store: the rows as Lua tables.
local C = require "tideway.c"
local plan = require "tideway.plan"
local run = require "tideway.run"
local values = require "tideway.values"
local variables = require "tideway.variables"

---@class tideway.Stream
local Stream = {}

-- The rows that go into a variable are lists; the others are keyed by column name.
local function keep_rows(stream, kind, rows, variable)
  return plan.add_destination {
    kind = kind,
    inputs = { stream },
    reads = stream.schema,
    variable = variable,
    kept_rows = rows,
    build = function(step, builder) return C.tw_idle_init(step, true, builder.error) end,
    take_turn = function(call)
      local before, count = #rows, call.input.rows.count
      for i = 1, count do
        rows[before + i] = {}
      end
      for c, column in ipairs(stream.schema) do
        local cells = values.to_lua(call.work, column.type, call.input.columns[c - 1], call.input.rows)
        for i = 1, count do
          rows[before + i][variable and c or column.name] = cells[i]
        end
      end
    end,
  }
end

---Runs at once, together with any destinations that are waiting, and returns the rows keyed by column name.
---@return table<string, any>[] rows
function Stream:collect()
  local rows = {}
  keep_rows(self, "collect", rows)
  run.waiting()
  return rows
end

---Sets `tw.vars[name]` to a list of the rows, each a list by position, when the run has succeeded.
---@param name string
---@return tideway.Destination
function Stream:store(name) return keep_rows(self, "store", {}, variables.settable("store", name)) end

return Stream
