-- A required transaction around a child package, whose databases are known only as it runs.
local commit = require "tideway.commit"
local effect = require "tideway.adapters.database.effect"
local events = require "tideway.events"

local ssis = {}

---Those that are open, outermost first. Each lists its parts, and has the databases that they are in as keys.
---@type table[]
local open = {}

events.on("connecting", function(db)
  for _, parts in ipairs(open) do
    if not parts[db] then
      parts[#parts + 1], parts[db] = db:begin(), true
    end
  end
end)

---Calls `action` in a transaction in each database that it connects to. Its tasks are just calls.
---@param action fun()
function ssis.transaction(action)
  local parts = {}
  local whole = {
    takes_tasks = true,
    commit = function() commit.all(parts, {}) end,
    rollback = function()
      for _, part in ipairs(parts) do
        part.rollback()
      end
    end,
  }
  effect.transaction({}, function() return whole end, function()
    open[#open + 1] = parts
    local ok, problem = xpcall(action, require("tideway.errors").with_traceback)
    open[#open] = nil
    if not ok then error(problem, 0) end
  end)
end

return ssis
