local support = require "spec.support"

-- Runs the example, and kills the process at the moment numbered KILL_AT.
local KILLER = [[
  local ffi, events = require "ffi", require "tideway.events"
  ffi.cdef "int raise(int signal);"
  local left = tonumber(os.getenv "KILL_AT")
  local function moment()
    left = left - 1
    if left == 0 then ffi.C.raise(9) end
  end
  for _, name in ipairs { "committing", "run_finished", "task_finished" } do events.on(name, moment) end
  local task = tw.task
  function tw.task(name, action, options)
    return task(name, function()
      local result = action()
      moment() -- the work is done, and the checkpoint is not yet written
      return result
    end, options)
  end
  dofile "pipeline.lua"
]]

local DUMP = [[local tw = require "tideway"
  local db = tw.connect "sqlite:out/warehouse.db"
  for _, name in ipairs { "audit", "dim_customer", "fact_orders" } do
    tw.read_sql(db, "SELECT * FROM " .. name .. " ORDER BY 1"):write_csv "-"
    tw.run()
  end]]

describe("the nightly example", function()
  local folder = support.folder(before_each, after_each)
  local example = support.quote(require("lfs").currentdir() .. "/examples/nightly")

  local function night(kill_at, flags)
    return folder:shell(("cd night && KILL_AT=%d tideway run ../job.lua -q %s"):format(kill_at, flags))
  end

  local function start(kill_at)
    folder:shell(("rm -rf night .tideway; mkdir -p night/out; cp -R %s/drop %s/*.lua night"):format(example, example))
    return night(kill_at, "")
  end

  local function outcome()
    local result = folder:shell "cd night && tideway run ../dump.lua -q && ls -A drop archive && cat out/*.csv"
    assert.equal(0, result.status, result.stderr)
    return result.stdout
  end

  it("gives the same warehouse wherever it is killed and resumed", function()
    folder:script(KILLER)
    folder:write("dump.lua", DUMP)
    local unbroken = start(0)
    assert.equal(0, unbroken.status, unbroken.stderr)
    local expected, kills = outcome(), 0
    support.contains(expected, "C1,United Kingdom", "C1,India", "orders-2024-03-02.csv,3,2,1")
    while start(kills + 1).status == 137 do
      kills = kills + 1
      local resumed = night(0, "--resume")
      assert.equal(0, resumed.status, ("kill %d: %s"):format(kills, resumed.stderr))
      assert.equal(expected, outcome(), "kill " .. kills)
    end
    assert.is_true(kills >= 30, kills)
  end)
end)
