-- Makes one thing go wrong in each run of a job (see support/faults.c), and checks what the run leaves and says.
-- Each kind of fault strikes at a seeded choice of moments; FAULT_TRIALS=100000 tries them all.
local lfs = require "lfs"
local support = require "spec.support"

local TRIALS = tonumber(os.getenv "FAULT_TRIALS") or 5
local MOST_FULL_TRIALS = 200 -- a disk can fill at any byte
local SIGNALS = { term = 128 + 15, kill = 128 + 9 }
local CAUSES = {
  allocate = { "memory" },
  write = { "Input/output error", "disk I/O error" },
  sync = { "Input/output error", "disk I/O error" },
  name = { "Input/output error" },
  full = { "No space left on device", "disk is full" },
}

local SALES = 'local sales = tw.read_csv("in.csv", { columns = { "Id int", "Qty int" } }); '

local JOBS = {
  {
    name = "files of each format",
    targets = { "out.csv", "out.csv.gz", "out.json", "out.xlsx", "log.csv" },
    source = [[
      local rows = sales:derive 'Label = UPPER(Name) + "!"'
      rows:write_csv "out.csv"; rows:write_csv "out.csv.gz"; rows:write_json "out.json"; rows:write_excel "out.xlsx"
      rows:write_csv("log.csv", { append = true })
      tw.run()]],
  },
  {
    name = "steps that spill",
    rows = 30000,
    arguments = "--memory 1MB",
    targets = { "sorted.csv", "joined.csv", "totals.csv" },
    source = [[
      sales:sort "Name desc":write_csv "sorted.csv"
      sales:join(sales:select { "Name", "Other = Qty" }, { on = "Name" }):write_csv "joined.csv"
      sales:aggregate { by = "Name", "Total = SUM(Qty)", "Kinds = COUNT(DISTINCT Id)" }:write_csv "totals.csv"
      tw.run()]],
  },
  {
    name = "a script that loads a table",
    targets = { "out.db", "out.csv" },
    source = [[
      local rows = sales:script { add = "Label string", row = function(row) row.Label = row.Name:rep(3) end }
      rows:write_table(tw.connect "sqlite:out.db", "sales", { create = true, mode = "replace" })
      rows:write_csv "out.csv"
      tw.run()]],
  },
  {
    name = "tasks with state",
    resumes = true,
    targets = { "out.db", "out.csv", ".tideway/job.lua.state" },
    source = [[
      local db = tw.connect "sqlite:out.db"
      tw.task("load", function() sales:write_table(db, "sales", { create = true }); tw.run() end)
      tw.task("export", function()
        tw.read_sql(db, "SELECT * FROM sales"):write_csv "out.csv"; tw.run()
        tw.state.runs = (tw.state.runs or 0) + 1
      end)]],
  },
}

local function sales(count, prefix)
  return support.lines(
    "Id,Name,Qty",
    count,
    function(i) return ("%d,%s customer number %d,%d"):format(i, prefix, i * 7919 % count, i % 13) end
  )
end

---All of `count` moments if there are few, or else the last two, which publish, and a seeded choice.
local function moments(count, kind)
  local chosen, trials = {}, kind == "full" and math.min(TRIALS, MOST_FULL_TRIALS) or TRIALS
  math.randomseed(count)
  for i = 1, math.min(count, trials) do
    chosen[i] = count <= trials and i or i <= 2 and count + 1 - i or math.random(count)
  end
  return chosen
end

describe("under faults", function()
  local folder = support.folder(before_each, after_each)

  local function shell(command)
    local result = folder:shell(command)
    assert(result.status == 0, result.stderr)
    return result.stdout
  end

  ---Runs job.lua from the saved start. Returns the result and the number of events.
  local function run(kind, at, arguments, file)
    local result = folder:shell(
      ([[find . -mindepth 1 -delete; cp -a ../start/. .
      exec env LD_PRELOAD=%s ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 FAULT=%s FAULT_AT=%d FAULT_FILE=%s \
        FAULT_COUNT=../count tideway run job.lua --quiet --threads 2 %s]]):format(
        support.quote(support.build .. "/spec/faults"),
        kind,
        at,
        file or "",
        arguments or ""
      )
    )
    return result, lfs.attributes(folder.root .. "/count", "size")
  end

  local function content(target)
    if not target:find "%.db$" then return folder:read(target) end
    folder:write(
      "../dump.lua",
      [[local tw = require "tideway"
      tw.read_sql(tw.connect "sqlite:out.db", "SELECT * FROM sales"):write_csv "-"; tw.run()]]
    )
    return shell "tideway run ../dump.lua --quiet"
  end

  local function contents(job)
    local found = {}
    for _, target in ipairs(job.targets) do
      found[target] = content(target)
    end
    return found
  end

  local function files() return shell "find . -type f ! -name '*.checkpoint' | sort" end

  ---Leaves an earlier run's targets and new input as the start. Returns the old targets.
  local function prepare(job)
    folder:write("in.csv", sales(20, "old"))
    folder:succeeds(SALES .. job.source)
    folder:write("in.csv", sales(job.rows or 2000, "new"))
    shell "cp -a . ../start"
    return contents(job)
  end

  local function names_cause(kind, message)
    for _, cause in ipairs(CAUSES[kind]) do
      if message:find(cause, 1, true) then return not message:find "traceback" end
    end
  end

  for _, job in ipairs(JOBS) do
    for _, kind in ipairs { "allocate", "write", "sync", "name", "full", "term", "kill" } do
      it(("%s: %s"):format(kind, job.name), function()
        local old = prepare(job)
        local clean, count = run(kind, 0, job.arguments)
        assert(clean.status == 0 and count > 0, clean.stderr)
        local new, expected_files = contents(job), files()

        for _, at in ipairs(moments(count, kind)) do
          local result, reached = run(kind, at, job.arguments)
          local function check(holds, what)
            assert(
              holds,
              ("%s at %d of %d, status %d: %s\n%s"):format(kind, at, count, result.status, what, result.stderr)
            )
          end
          if SIGNALS[kind] then
            check(result.status == (reached >= at and SIGNALS[kind] or 0), "the status is not the signal's")
          else
            check(result.status == 0 or result.status == 1 and names_cause(kind, result.stderr), "no cause is given")
          end
          local left = files()
          for target, found in pairs(contents(job)) do
            check(found == new[target] or found == old[target], target .. " is neither old nor new")
            check(found == new[target] or result.status ~= 0, target .. " is old")
            if result.status == 1 and not job.resumes then
              local committed = result.stderr:match "Committed before that: (.*)" or ""
              check(
                (found == new[target]) == ((committed:gsub("\n", ",")):find(target .. ",", 1, true) ~= nil),
                "the message is wrong about " .. target
              )
            end
          end
          if job.resumes and result.status ~= 0 then
            shell "tideway run job.lua --quiet --resume"
            for target, found in pairs(contents(job)) do
              check(found == new[target], target .. " is wrong after resuming")
            end
          end
          if kind == "kill" and (left:find "%-journal" or left:find "/%.tideway%-") then
            -- Only the next run can clear up after a kill in mid-commit.
            if not job.resumes then shell "tideway run job.lua --quiet" end
            left = files()
          end
          check(left == expected_files, "files are left behind:\n" .. left)
        end
      end)
    end
  end

  for name, reader in pairs {
    ["in.csv"] = "csv",
    ["in.csv.gz"] = "csv",
    ["in.json"] = "json",
    ["in.xlsx"] = "excel",
  } do
    it("cut: never takes part of " .. name .. " for the whole", function()
      folder:write("all.csv", sales(30000, "new"))
      folder:succeeds(('tw.read_csv "all.csv":write_%s %q; tw.run()'):format(reader, name))
      folder:script(('tw.read_%s %q:write_csv "out.csv"; tw.run()'):format(reader, name))
      folder:write("out.csv", "old\n")
      shell "cp -a . ../start"
      local _, count = run("cut", 0, "", name)
      assert.is_true(count > 1)
      for _, at in ipairs(moments(count)) do
        local result = run("cut", at, "", name)
        local context = ("read %d of %d, status %d: %s"):format(at, count, result.status, result.stderr)
        assert(result.status == 0 or result.status == 1 and result.stderr:find(name, 1, true), context)
        assert(folder:read "out.csv" == (result.status == 0 and folder:read "all.csv" or "old\n"), context)
        assert.same({ "all.csv", name, "job.lua", "out.csv" }, folder:list())
      end
    end)
  end

  it("keeps an imported script whole when there is no room for the new one", function()
    folder:write("Job.dtsx", '<DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" DTS:ObjectName="Job"/>')
    shell "tideway import Job.dtsx -o ."
    local old = assert(folder:read "Job.lua")
    local result = folder:shell "(trap '' XFSZ; ulimit -f 0; tideway import Job.dtsx -o .; echo status $?) 2>&1 | cat"
    support.contains(result.stdout, "cannot write", "File too large", "status 1\n")
    assert.equal(old, folder:read "Job.lua")
  end)

  for _, format in ipairs { "csv", "json", "excel" } do
    it("fails, and keeps the old files, when the pipe for " .. format .. " is closed", function()
      folder:write("in.csv", sales(30000, "new"))
      folder:write("out.csv", "old\n")
      folder:script(SALES .. ('sales:write_csv "out.csv"; sales:write_%s "-"; tw.run()'):format(format))
      local result = folder:shell "{ tideway run job.lua --quiet; echo status $? >&2; } | head -c 1"
      support.contains(result.stderr, "cannot write standard output: Broken pipe", "status 1\n")
      assert.equal("old\n", folder:read "out.csv")
      assert.same({ "in.csv", "job.lua", "out.csv" }, folder:list())
    end)
  end
end)
