local support = require "spec.support"

local JOB = 'tw.rows("a int", { { 1 }, { 2 } }):filter("a > 1"):write_csv "-"; tw.run()'

describe("tideway run", function()
  local folder = support.folder(before_each, after_each)

  it("closes with a table on standard error, and draws nothing off a terminal", function()
    local result = folder:run(JOB, "--threads 2")
    assert.equal(0, result.status)
    assert.equal("a\n2\n", result.stdout)
    assert.matches("Step +In +Out +Filtered +Rejected\n", result.stderr)
    assert.matches("\nfilter +2 +1 +1 +0\n", result.stderr)
    assert.is_nil(result.stderr:find "[\r\27]")
  end)

  it("says how each task ended, and why one is tried again", function()
    local job = [[local p, tries = tw.params { token = { secret = true, default = "hunter22" } }, 0
      tw.task("fetch", function() tries = tries + 1; assert(tries > 1, "busy " .. p.token) end, { retries = 1 })
      tw.task("load", function() error "broken" end)]]
    local first = folder:run(job, "").stderr
    assert.matches("Task fetch: failed after [%d.]+ s, and is tried again: [^\n]*busy %*%*%*", first)
    assert.matches("Task fetch: done in [%d.]+ s\nTask load: failed after", first)
    assert.matches("Task fetch: skipped", folder:run(job, "--resume").stderr)
    assert.not_matches("Task", folder:run(job, "--quiet").stderr)
  end)

  it(
    "says nothing with --quiet",
    function() assert.same({ status = 0, stdout = "a\n2\n", stderr = "" }, folder:run(JOB, "--quiet")) end
  )

  -- The input keeps coming until the terminal has shown some progress.
  it("shows progress on a terminal", function()
    folder:script 'tw.read_csv("-", { header = false }):discard(); tw.run()'
    folder:write("feed", 'until grep -qs " rows" screen; do seq 100000; done | tideway run job.lua')
    local result = folder:shell "TERM=xterm script -qefc 'sh feed' screen"
    assert.equal(0, result.status, result.stdout)
    assert.matches("%d rows.*\r\27%[KStep", result.stdout)
  end)

  for _, case in ipairs {
    { "", "command" },
    { "rnu job.lua", "run" },
    { "run", "file" },
    { "run absent.lua", "absent.lua" },
    { "run .", "directory" },
    { "run job.lua --thread 2", "--threads" },
    { "run job.lua --threads 0", "whole number" },
    { "run job.lua --threads many", "many" },
  } do
    it(("exits with 2 for `tideway %s`"):format(case[1]), function()
      folder:script(JOB)
      local result = folder:shell("tideway " .. case[1])
      assert.equal(2, result.status)
      assert.equal("", result.stdout)
      support.contains(result.stderr, "Usage", case[2])
    end)
  end

  it("has help", function()
    local result = folder:shell "tideway --help && tideway run --help"
    assert.equal(0, result.status)
    support.contains(result.stdout, "Run a pipeline", "--threads", "--quiet")
  end)

  it("runs a script that is named tideway.lua", function()
    folder:script(JOB)
    assert.equal("a\n2\n", folder:shell("mv job.lua tideway.lua && tideway run tideway.lua").stdout)
  end)

  it("reports a syntax error", function() folder:fails("\nlocal = 1", "job.lua:2") end)

  it("gives a Lua error the user's own traceback", function()
    local message = folder:fails(
      'local function load()\n  error "boom"\nend\nload()',
      "job.lua:2: boom",
      "job.lua:2: in function load",
      "job.lua:4: in the script"
    )
    assert.is_nil(message:find "tideway")
  end)

  it(
    "gives Tideway's own errors no traceback",
    function() assert.is_nil(folder:fails('tw.read_csv "absent.csv"'):find "traceback") end
  )

  it("finds modules and tw.here beside the script, and other paths in the working folder", function()
    folder:write("jobs/helper.lua", 'return "beside.csv"')
    folder:write("jobs/beside.csv", "a\n1\n")
    folder:write(
      "jobs/load.lua",
      [[
      local tw = require "tideway"
      tw.read_csv(tw.here(require "helper")):write_csv "out.csv"
      tw.run()]]
    )
    local result = folder:shell "tideway run jobs/load.lua"
    assert.equal(0, result.status, result.stderr)
    assert.equal("a\n1\n", folder:read "out.csv")
  end)
end)
