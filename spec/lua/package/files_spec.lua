local support = require "spec.support"

describe("files:", function()
  local folder = support.folder(before_each, after_each)
  before_each(function()
    folder:write("drop/b.csv", "b")
    folder:write("drop/a.csv", "a")
  end)

  it("tw.files sorts, and gives an empty list for no match", function()
    local script = 'print(table.concat(tw.files "drop/*.csv", " "), #tw.files "none/*.csv")'
    assert.equal("drop/a.csv drop/b.csv\t0\n", folder:succeeds(script))
    folder:fails('tw.files "drop"', 'Write "drop/*"')
  end)

  it("makes folders, and moves and copies into them", function()
    local output = folder:succeeds [[
      tw.fs.mkdir "x/y"; tw.fs.mkdir "x/y"
      print(tw.fs.move("drop/a.csv", "x/y"), tw.fs.copy("drop/b.csv", "x/"))
      print(tw.fs.exists "drop/a.csv", tw.fs.exists "drop/b.csv")]]
    assert.equal("x/y/a.csv\tx/b.csv\nfalse\ttrue\n", output)
    assert.same({ "a", "b" }, { folder:read "x/y/a.csv", folder:read "x/b.csv" })
  end)

  it("moves over a different file only when told to", function()
    folder:fails('tw.fs.move("drop/a.csv", "drop/b.csv")', "job.lua:1", "overwrite = true")
    folder:fails('tw.fs.move("drop/a.csv", "drop")', "the same file")
    folder:succeeds 'tw.fs.copy("drop/a.csv", "c"); tw.fs.move("drop/a.csv", "c")'
    folder:succeeds 'tw.fs.move("c", "drop/b.csv", { overwrite = true })'
    assert.equal("a", folder:read "drop/b.csv")
  end)

  it("moves to another file system with bytes, permissions and time", function()
    local bytes = ("0123456789"):rep(20000)
    folder:write("big", bytes)
    folder:script 'tw.fs.move(tw.fs.move("big", os.getenv "FAR"), "back")'
    local result = folder:shell [[chmod 600 big; touch -d @1000 big; export FAR=$(mktemp -d -p /dev/shm)
      tideway run job.lua; rmdir $FAR && stat -c "%a %Y" back]]
    assert.equal("600 1000\n", result.stdout, result.stderr)
    assert.same({ bytes }, { folder:read "back", (folder:read "big") })
  end)

  it("removes a full folder only when told to, and follows no link", function()
    folder:fails('tw.fs.remove "drop"', "recursive = true")
    folder:shell "mkdir old; ln -s ../drop old/link; ln -s drop link"
    folder:succeeds 'tw.fs.remove("old", { recursive = true }); tw.fs.remove("link/", { recursive = true })'
    folder:succeeds 'tw.fs.remove "drop/a.csv"'
    assert.same({ "drop", "job.lua" }, folder:list())
    assert.same({ "b.csv" }, support.list(folder.path .. "/drop"))
  end)

  it("raises with the cause", function()
    folder:fails('tw.fs.move("none", "x")', "cannot move none to x: No such file")
    folder:fails('tw.fs.copy("drop/a.csv", "none/")', "cannot copy drop/a.csv to none/a.csv")
    folder:fails('tw.fs.remove "none"', "cannot remove none: No such file")
    folder:fails('tw.fs.mkdir "drop/a.csv/x"', "drop/a.csv: File exists")
  end)

  it("refuses to overtake a waiting destination, and changes nothing in a rehearsal", function()
    folder:fails('tw.rows("A", {{1}}):write_csv "o.csv"; tw.fs.remove "drop/a.csv"', "still waiting")
    folder:succeeds [[require("tideway.session").rehearsal = "check"
      tw.fs.mkdir "x"; tw.fs.copy("drop/a.csv", "c"); tw.fs.move("drop/a.csv", "m"); tw.fs.remove "drop/a.csv"]]
    assert.same({ "drop", "job.lua" }, folder:list())
    assert.equal("a", folder:read "drop/a.csv")
  end)
end)
