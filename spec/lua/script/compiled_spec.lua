local support = require "spec.support"

local ROWS = 200000

-- Runs the pipeline and prints what the JIT did. A count hook fires only in the interpreter, so it measures how much of
-- the work was left there, whatever the machine's speed.
local WATCHED_RUN = [[
  local util, recording, compiled, flushes, interpreted = require "jit.util", {}, {}, 0, 0
  local function on_record(_, func) recording[func] = true end
  local function on_trace(what)
    if what == "start" then recording = {} end
    if what == "flush" then flushes = flushes + 1 end
    for func in pairs(what == "stop" and recording or {}) do compiled[func] = true end
  end
  jit.attach(on_record, "record")
  jit.attach(on_trace, "trace")
  debug.sethook(function() interpreted = interpreted + 1000 end, "", 1000)
  tw.run()
  debug.sethook()
  local missed = {}
  for _, func in ipairs(watched) do missed[#missed + 1] = not compiled[func] and util.funcinfo(func).loc or nil end
  print(#watched, flushes, interpreted, table.concat(missed, " "))
]]

describe("the row loop", function()
  local folder = support.folder(before_each, after_each)

  local function line(i)
    return ("%d,n%d,%d.%02d,2024-%02d-%02d"):format(i, i % 50, i % 90, i % 100, i % 12 + 1, i % 28 + 1)
  end
  before_each(function() folder:write("in.csv", support.lines("Id,Name,Price,Day", ROWS, line)) end)

  local function compiles(pipeline)
    local output = folder:succeeds([[
      local watched, columns = {}, { "Id int", "Name string", "Price decimal(9,2)", "Day date" }
      local function watch(func) watched[#watched + 1] = func return func end
      local function input() return tw.read_csv("in.csv", { columns = columns }) end
    ]] .. pipeline .. "\n" .. WATCHED_RUN)
    local scripts, flushes, interpreted, missed = output:match "^(%d+)\t(%d+)\t(%d+)\t(.*)\n$"
    assert.same({ "", "0" }, { missed, flushes })
    -- An interpreted row takes over a hundred instructions. Planning, warming up and each batch's turn take some too.
    local per_row = interpreted / ROWS / scripts
    assert(per_row < 10, ("%.1f instructions a row were interpreted"):format(per_row))
  end

  it(
    "of a source that generates rows compiles",
    function()
      compiles(([[tw.source { columns = { "Id int", "Name string" }, rows = watch(function(out)
      for i = 1, %d do local row = out:add(); row.Id, row.Name = i, "n" end
    end) }:write_csv "out.csv"]]):format(ROWS))
    end
  )

  it(
    "of a source on tw.records compiles",
    function()
      compiles [[tw.source { columns = columns, rows = watch(function(out)
      for fields in tw.records("in.csv", { skip = 1 }) do out:add():fill(fields) end
    end) }:write_csv "out.csv"]]
    end
  )

  it(
    "of a one-to-many script on tw.split compiles",
    function()
      compiles [[input():script { columns = "Part string", row = watch(function(row, out)
      local parts = tw.split(row.Name .. ";x", { delimiter = ";" })
      for i = 1, #parts do out:add().Part = parts[i] end
    end) }:write_csv "out.csv"]]
    end
  )

  it(
    "of a sink compiles",
    function()
      compiles [[local sums = {}
      input():sink { row = watch(function(row) sums[row.Name] = (sums[row.Name] or 0) + row.Id end) }]]
    end
  )

  it(
    "compiles with decimals and dates",
    function()
      compiles [[input():script { add = { "Total decimal(12,2)", "Due date" }, row = watch(function(row)
      row.Total, row.Due = row.Price * 3 + row.Price, row.Day + row.Day.month
    end) }:write_csv "out.csv"]]
    end
  )

  it("of each of twenty scripts compiles", function()
    local steps = { "input()" }
    for n = 1, 20 do
      local step = ':script { add = "C%d int", row = watch(function(row) row.C%d = row.%s + #row.Name end) }'
      steps[n + 1] = step:format(n, n, n == 1 and "Id" or "C" .. n - 1)
    end
    compiles(table.concat(steps, "\n") .. ':write_csv "out.csv"')
  end)
end)
