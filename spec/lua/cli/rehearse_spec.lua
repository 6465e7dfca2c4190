local support = require "spec.support"

describe("check and preview", function()
  local folder = support.folder(before_each, after_each)
  local READ = 'local s = tw.read_csv("in.csv", { columns = { "n int" } })\n'

  local function rehearse(command, source, status)
    folder:script(source)
    local before = folder:shell("find . -type f | sort | xargs cksum").stdout
    local result = folder:shell("tideway " .. command .. " job.lua")
    assert.equal(status or 0, result.status, result.stdout .. result.stderr)
    assert.equal(before, folder:shell("find . -type f | sort | xargs cksum").stdout)
    return result.stdout .. result.stderr
  end

  before_each(function() folder:write("in.csv", "n,name\n1,ann\n2,bob\n3,cy\n") end)

  for _, command in ipairs { "check", "preview" } do
    it(
      command .. " writes nothing",
      function()
        support.contains(
          rehearse(command, READ .. [[
        local db = tw.connect "sqlite:new.db"
        db:execute "CREATE TABLE a (n int)"
        s:write_csv "o.csv"; s:write_json "o.json"; s:write_excel "o.xlsx"; s:profile "o.html"
        s:write_table(db, "t", { create = true }).errors:write_csv "bad.csv"
        s:sink { open = function() io.open("sunk", "w") end, row = function() io.open("sunk", "w") end }
        tw.run()]]),
          "job.lua:3: the execute was skipped"
        )
      end
    )

    it(
      command .. " keeps no checkpoint and no state",
      function()
        support.contains(
          rehearse(command, READ .. [[
        tw.task("load", function()
          s:write_table(tw.connect "sqlite:w.db", "t", { create = true }); tw.run()
          tw.state.last = 3
          tw.fs.move("in.csv", "done.csv")
        end)]]),
          "no mistakes found."
        )
      end
    )

    it(command .. " leaves a database as it is", function()
      folder:succeeds(READ .. 's:write_table(tw.connect "sqlite:w.db", "t", { create = true }); tw.run()')
      support.contains(
        rehearse(command, READ .. [[
        local db = tw.connect "sqlite:w.db"
        db:transaction(function() s:write_table(db, "t", { mode = "replace" }); tw.run() end)
        db:query "DELETE FROM t RETURNING n"]]),
        "job.lua:4: the query that writes was skipped"
      )
    end)

    it(command .. " looks up a dimension without inferring members", function()
      folder:succeeds [[local db = tw.connect "sqlite:w.db"
        db:execute "CREATE TABLE d (id INTEGER PRIMARY KEY, n INT4, guessed BOOLEAN)"
        db:execute "INSERT INTO d VALUES (7, 1, 0)"]]
      support.contains(
        rehearse(command, READ .. [[
        s:lookup_dimension(tw.connect "sqlite:w.db", "d", { on = "n", add = "id", inferred = "guessed" }):discard()
        tw.run()]]),
        "no mistakes found."
      )
    end)

    require("spec.support.databases").each(function(kind)
      it(command .. " goes past a dimension's unknown text keys, and changes no table", function()
        local connect = ("local db = tw.connect %q\n"):format(kind.fresh())
        folder:succeeds(connect .. [[db:execute "CREATE TABLE d (id INT PRIMARY KEY, name VARCHAR(9))"
          db:execute "INSERT INTO d VALUES (7, 'ann')"]])
        local source = connect
          .. READ
          .. [[
          s:lookup_dimension(db, "d", { on = "name", add = "id" }):write_table(db, "facts", { create = true })
          tw.rejects({ limit = 9 }):discard(); tw.run()
          db:query "DELETE FROM d"
        ]]
        support.contains(rehearse(command, source .. 's:select "n"'), "no mistakes found")
        support.contains(rehearse(command, source:gsub("db:query.*", 's:select "nmae"'), 1), "nmae")
        assert.equal("1\tnil\n", folder:succeeds(connect .. 'print(#db:query "SELECT * FROM d", db:describe "facts")'))
      end)
    end)

    it(command .. " tells a mistake from what follows from a skipped write", function()
      local first = READ .. 's:write_csv "o.csv"; tw.run()\n'
      support.contains(rehearse(command, first .. 'tw.read_csv "o.csv"'), "job.lua:2: the write_csv", "unchecked")
      support.contains(rehearse(command, first .. 'tw.read_csv "other.csv"', 1), "job.lua:3", "other.csv")
      support.contains(rehearse(command, first .. 's:select "nmae"', 1), "job.lua:3", "nmae")
      local create = 'local db = tw.connect "sqlite:w.db"; db:execute "CREATE TABLE a (n int)"\n'
      support.contains(rehearse(command, create .. 'tw.read_sql(db, "SELECT * FROM a")'), "job.lua:1", "unchecked")
      rehearse(command, create .. 'tw.read_sql(db, "SELEC 1")', 1)
    end)

    it(
      command .. " gives a script the rows that it collects",
      function() assert.matches("got 3", rehearse(command, READ .. 'print("got " .. #s:collect())')) end
    )
  end

  it("shows every step and side output", function()
    local shown = rehearse("preview --rows 2", READ .. [[
      local found = s:lookup(s:filter "n < 3":derive { "twice = n * 2" }, { on = "n", add = "twice" })
      found:write_csv "o.csv"; found.unmatched:discard(); tw.run()]])
    support.contains(shown, "read_csv at job.lua:1: first 2 of 3 rows", "twice", "lookup.unmatched at job.lua:2: 1 row")
  end)

  it("shows the rows that would fail a run", function()
    folder:write("in.csv", "n\n1\nx\n")
    support.contains(rehearse("preview", READ .. "s:discard(); tw.run()", 1), "read_csv.errors", "would fail")
    local kept = READ .. 's:discard(); tw.rejects():write_csv "r.csv"; tw.run()'
    support.contains(rehearse("preview", kept), "rejects at job.lua:2: 1 row")
  end)

  it("reads only the start of a main source, and all of a reference", function()
    folder:write("in.csv", support.lines("n", 30000, function(i) return i == 2 and "x" or tostring(i) end))
    folder:write("ref.csv", support.lines("n,m", 30000, function(i) return (30001 - i) .. ",a" end))
    support.contains(
      rehearse("preview", READ .. [[
      s.errors:write_csv "bad.csv"
      s:lookup(tw.read_csv("ref.csv", { columns = { "n int" } }), { on = "n", add = "m" }):sort "n desc":discard()
      tw.run()]]),
      "Only the first 10000 rows",
      "10001  a",
      "of 30000 rows",
      "read_csv.errors at job.lua:1: 1 row"
    )
  end)

  it(
    "ends a source that has no end",
    function()
      support.contains(
        rehearse(
          "preview",
          [[
      local s = tw.source { columns = { "n int" }, rows = function(out) while true do out:add().n = 1 end end }
      s.errors:write_csv "bad.csv"; s:sort "n":write_csv "o.csv"; tw.run()]]
        ),
        "Only the first 10000 rows"
      )
    end
  )
end)
