local databases = require "spec.support.databases"
local support = require "spec.support"

local HELPERS = [[local function fail_once(mark)
  if not io.open(mark) then io.open(mark, "w"):close(); error "broke" end
end
local function die_once(mark)
  if not io.open(mark) then io.open(mark, "w"):close(); os.execute "kill -9 $PPID" end
end
]]

describe("tw.task", function()
  local folder = support.folder(before_each, after_each)

  it("is skipped by --resume, with its results, variables and state", function()
    local job = HELPERS
      .. [[
      for pass = 1, 3 do
        local a, b, c = tw.task("pass " .. pass, function()
          print("ran", pass)
          if pass == 3 then die_once "mark" end
          tw.vars.sum, tw.state.last = (tw.vars.sum or 0) + pass, tw.date(2024, 1, pass)
          return tw.decimal "1.50", nil, { "a\n%41", 9007199254740993LL, 0.1 }
        end)
        assert(tostring(a) == "1.50" and b == nil and c[1] == "a\n%41" and c[2] == 9007199254740993LL and c[3] == 0.1)
      end
      print(tw.vars.sum, tw.state.last)]]
    assert.equal(137, folder:run(job).status)
    assert.equal("ran\t3\n6\t2024-01-03\n", folder:succeeds(job, "--quiet --resume"))
    assert.is_nil(io.open(folder.path .. "/.tideway/job.lua.checkpoint"))
  end)

  it("keeps the types that expressions gave its variables, over a retry and a resume", function()
    local job = HELPERS
      .. [[tw.vars.X = 7
      tw.task("a", function() tw.eval "@X = (DT_R8)7"; tw.eval "@[User::B] = (DT_I8)2000000000" end)
      fail_once "m1"
      tw.task("b", function()
        print(tw.eval "@X / 2", tw.eval "@B + @B")
        tw.eval "@X = 1"; fail_once "m2"
      end, { retries = 1 })]]
    folder:fails(job, "broke")
    assert.equal(("3.5\t4000000000\n"):rep(2), folder:succeeds(job, "--quiet --resume"))
  end)

  it("refuses the checkpoint of another script", function()
    local job = 'tw.task("a", function() end); error "broke"'
    folder:fails(job, "broke")
    support.contains(folder:run(job .. " ", "--resume").stderr, "cannot resume", "job.lua has changed")
  end)

  it("resumes from a checkpoint whose last record was cut short", function()
    local job = HELPERS
      .. 'tw.task("a", function() print "a" end); tw.task("b", function() print "b" end)\n'
      .. 'fail_once "m"'
    folder:fails(job, "broke")
    folder:write(".tideway/job.lua.checkpoint", folder:read(".tideway/job.lua.checkpoint"):sub(1, -9))
    assert.equal("b\n", folder:succeeds(job, "--quiet --resume"))
  end)

  it("writes the rejects of a load that was killed just after its commit", function()
    folder:write("in.csv", "n\n1\nx\n")
    local job = HELPERS
      .. [[local db = tw.connect "sqlite:a.db"
      function db.dialect.commit() db:exec "COMMIT"; die_once "mark" end
      tw.task("load", function()
        tw.read_csv("in.csv", { columns = "n int" }):write_table(db, "t", { create = true })
        tw.rejects():select { "Line", "Value" }:write_csv "rejects.csv"
        tw.run()
      end)
      print(#db:query "SELECT * FROM t")]]
    assert.equal(137, folder:run(job).status)
    assert.equal("1\n", folder:succeeds(job, "--resume"))
    assert.equal("Line,Value\n3,x\n", folder:read "rejects.csv")
  end)

  describe("with a transaction that writes to a second database too", function()
    local function job(body)
      return HELPERS .. [[local a, b = tw.connect "sqlite:a.db", tw.connect "sqlite:b.db"
        for _, db in ipairs { a, b } do db:execute "CREATE TABLE IF NOT EXISTS t (n INTEGER)" end
        tw.task("load", function()
          for n = 1, 2 do
            a:transaction(function() ]] .. body .. [[; if n == 2 then fail_once "mark" end end)
          end
        end)
        print(#a:query "SELECT n FROM t", #b:query "SELECT n FROM t")]]
    end

    it("repeats only what was undone", function()
      local source = job [[b:execute "INSERT INTO t VALUES (0)"
        local rows = tw.rows("n int", { { n } })
        rows:write_table(a, "t"); rows:write_table(b, "t"); rows:write_csv(n .. ".csv"); tw.run()]]
      folder:fails(source, "broke")
      assert.equal("2\t4\n", folder:succeeds(source, "--quiet --resume"))
      assert.equal("n\n2\n", folder:read "2.csv")
    end)

    it("refuses to resume once an inner transaction has committed", function()
      local source = job [[b:transaction(function() b:execute "INSERT INTO t VALUES (0)" end)]]
      folder:fails(source, "broke")
      support.contains(folder:run(source, "--resume").stderr, "cannot resume", "b.db")
    end)
  end)

  describe("with a loop over what is still to do", function()
    local DATABASE = HELPERS
      .. 'local db = tw.connect "sqlite:a.db"; db:execute "CREATE TABLE IF NOT EXISTS t (n TEXT)"\n'

    it("goes on with the rows that its query first gave", function()
      local source = DATABASE
        .. [[tw.task("load", function()
          local pending = "SELECT column1 AS n FROM (VALUES ('a'), ('b'), ('c')) EXCEPT SELECT n FROM t"
          for _, row in ipairs(db:query(pending)) do
            db:execute("INSERT INTO t VALUES (?)", { row.n })
            fail_once "mark"
          end
        end)
        print(db:query("SELECT group_concat(n) AS list FROM t")[1].list)]]
      folder:fails(source, "broke")
      assert.equal("a,b,c\n", folder:succeeds(source, "--quiet --resume"))
    end)

    for _, write in ipairs { 'write_table(db, "t")', 'write_csv("all.txt", { append = true })' } do
      it("does not take the next file for the one that it moved after " .. write, function()
        folder:write("a.csv", "n\na\n")
        folder:write("b.csv", "n\nb\n")
        local source = DATABASE
          .. ([[tw.task("load", function()
            for _, path in ipairs(tw.files "*.csv") do
              tw.read_csv(path):%s; tw.run()
              tw.fs.move(path, path .. ".done")
              fail_once "mark"
            end
          end)]]):format(write)
        folder:fails(source, "broke")
        support.contains(folder:run(source, "--resume").stderr, "cannot resume", "a.csv")
        assert.truthy(folder:read "b.csv")
      end)
    end
  end)

  it("fills an imported package's cache again, without loading twice", function()
    local source = HELPERS
      .. [[local db, ssis = tw.connect "sqlite:a.db", require "tideway.ssis"
      tw.task("outer", function()
        tw.task("other", function() print "other" end)
        tw.task("fill", function()
          local rows = tw.rows("n int", { { 1 } })
          ssis.fill_cache("c", rows); rows:write_table(db, "t", { create = true }); tw.run()
        end)
      end)
      tw.task("use", function() fail_once "mark"; print(#ssis.cache("c"):collect(), #db:query "SELECT n FROM t") end)]]
    folder:fails(source, "broke")
    assert.equal("1\t1\n", folder:succeeds(source, "--quiet --resume"))
  end)

  it("may be declared by a child package that is called twice", function()
    folder:write("child.lua", 'require("tideway").task("a", function() print "a" end)')
    assert.equal("a\na\n", folder:succeeds 'tw.call "child.lua"; tw.call "child.lua"')
  end)

  it("retries from the same variables, but not past a commit", function()
    local retried = [[tw.vars.n = 0
      tw.task("a", function() tw.vars.n = tw.vars.n + 1; fail_once "m" end, { retries = 1 }); print(tw.vars.n)]]
    assert.equal("1\n", folder:succeeds(HELPERS .. retried))
    local appends = HELPERS
      .. [[tw.task("a", function()
      tw.rows("n int", { { 1 } }):write_csv("out.csv", { append = true }); tw.run(); fail_once "m2"
    end, { retries = 2 })]]
    folder:fails(appends, "broke")
    folder:succeeds(appends, "--resume")
    assert.equal("n\n1\n", folder:read "out.csv")
  end)

  it(
    "must have a name of its own",
    function() folder:fails('for _ = 1, 2 do tw.task("a", function() end) end', "job.lua:1:", "already a task") end
  )
end)

describe("tw.state", function()
  local folder = support.folder(before_each, after_each)

  it("is saved only on success, and nil keeps a watermark", function()
    folder:succeeds 'tw.state.mark = tw.timestamp "2024-01-02 03:04:05.678"'
    folder:fails('tw.state.mark = 1; error "broke"', "broke")
    folder:succeeds 'pcall(tw.task, "a", function() tw.state.mark = 2; error "broke" end)'
    folder:succeeds "tw.state.mark = nil"
    assert.equal("2024-01-02 03:04:05.678\n", folder:succeeds "print(tw.state.mark)")
  end)

  it("reads format version 1, and refuses a later or a damaged file", function()
    folder:shell "mkdir .tideway"
    folder:write(".tideway/job.lua.state", "tideway state 1\n{\nstring day\ndate 2024-02-29\n}\n")
    assert.equal("2\n", folder:succeeds "print(tw.state.day.month)")
    folder:write(".tideway/job.lua.state", "tideway state 2\n")
    folder:fails("print(tw.state.day)", "newer Tideway")
    folder:write(".tideway/job.lua.state", "tideway state 1\n{\nstring day\n")
    folder:fails("print(tw.state.day)", "damaged")
  end)

  it("is locked against a second run", function()
    local job = 'local _ = tw.state; if not os.getenv "INNER" then os.execute "INNER=1 tideway run job.lua" end'
    support.contains(folder:run(job).stderr, "already running")
  end)
end)

databases.each(function(kind)
  local folder = support.folder(before_each, after_each)

  -- Dies just before or just after the nth commit.
  local JOB = HELPERS
    .. [[
    local db, commits = tw.connect %q, 0
    db:execute "CREATE TABLE IF NOT EXISTS t (n INT)"
    local commit = db.dialect.commit
    function db.dialect.commit(self)
      commits = commits + 1
      if commits == %d and %s then die_once "mark" end
      if type(commit) == "function" then commit(self) else self:exec "COMMIT" end
      if commits == %d then die_once "mark" end
    end
    print(tw.task("load", function()
      db:execute "DELETE FROM t"
      tw.rows("n int", { { 1 }, { 2 } }):count("rows"):write_table(db, "t")
      local written = tw.run().steps.write_table.written
      return db:transaction(function() return db:execute "INSERT INTO t VALUES (4)" end), written
    end))
    print(tw.vars.rows, tonumber(tostring(db:query("SELECT SUM(n) AS s FROM t")[1].s)))]]

  it("commits each write of a task once, wherever it is killed", function()
    for nth = 1, 3 do
      for _, before in ipairs { "true", "false" } do
        local job = JOB:format(kind.fresh(), nth, before, nth)
        folder:shell "rm -f mark"
        assert.equal(137, folder:run(job).status)
        assert.equal("1\t2\n2\t7\n", folder:succeeds(job, "--quiet --resume"))
      end
    end
  end)
end)
