local support = require "spec.support"

local JOB = [[
local sales = tw.read_csv("sales.csv", { columns = { "Qty int" } }):named "sales"
sales:filter("Qty > 1"):named("big"):sort("Qty"):write_csv "out.csv"
]]
local REJECTS = 'tw.rejects():write_csv "rejects.csv"\n'
local BOTH = "--quiet --report run.html --report run.json"

describe("--report", function()
  local folder = support.folder(before_each, after_each)

  before_each(function() folder:write("sales.csv", "Qty\n1\n2\n<b>x</b>\n3\n") end)

  ---What Python makes of an expression, with the JSON report as `r` and its first run's steps by name as `s`.
  local function fact(expression)
    local program = 'import json; r = json.load(open("run.json", encoding="utf-8"));'
      .. 's = {x["name"]: x for run in r["runs"][:1] for x in run["steps"]}; print(%s, end="")'
    local result = folder:shell("python3 -c " .. support.quote(program:format(expression)))
    assert.equal("", result.stderr)
    return result.stdout
  end

  it("holds the counts, arrows, costs and rejects of each step", function()
    folder:succeeds(JOB .. REJECTS .. "tw.run()", BOTH)
    assert.equal("1 True job.lua", fact 'r["version"], r["ok"], r["script"]')
    assert.equal("3 2 1 done", fact '*[s["big"][k] for k in ("read", "written", "filtered", "status")]')
    assert.equal("[3, 2, 2, 1]", fact '[a["rows"] for a in r["runs"][0]["arrows"] if not a["rejected"]]')
    assert.equal("[1]", fact '[a["rows"] for a in r["runs"][0]["arrows"] if a["rejected"]]')
    assert.equal("4 Qty <b>x</b>", fact '*[s["sales"]["samples"][0][k] for k in ("line", "column", "value")]')
    assert.equal("True True", fact 's["sort"]["seconds"] > 0, s["sort"]["memory"] > 0')
  end)

  it("keeps the first five rejects in input order, on any number of threads", function()
    folder:write("sales.csv", support.lines("Qty", 400000, function(i) return i % 30000 == 0 and "bad" or i end))
    folder:succeeds(JOB .. "sales.errors:discard(); tw.run()", BOTH .. " --threads 4")
    assert.equal("[30001, 60001, 90001, 120001, 150001]", fact '[x["line"] for x in s["sales"]["samples"]]')
    -- With more threads, what a streaming step holds depends on how many blocks happen to be under way.
    folder:succeeds(JOB .. "sales.errors:discard(); tw.run()", BOTH .. " --threads 1")
    assert.equal("True", fact 's["sort"]["memory"] > 4 * s["big"]["memory"]')
  end)

  it("marks the step that failed, and no destination as done", function()
    assert.equal(1, folder:run(JOB .. "tw.run()", BOTH).status)
    assert.equal("False failed stopped", fact 'r["ok"], s["sales"]["status"], s["write_csv"]["status"]')
    support.contains(folder:read "run.html", 'class="step failed"', "line 4")
  end)

  describe("counts only the writes that last", function()
    local LOAD = [[local db = tw.connect "sqlite:w.db"; db:execute "CREATE TABLE t (Qty INTEGER PRIMARY KEY)"
      local function load(rows)
        rows:write_table(db, "t"):named "table"
        rows:write_dimension(db, "d", { key = "Qty", create = true }):named "dimension"
        rows:write_csv("out.csv"):named "file"
        rows:write_excel("out.xlsx", { sheet = "a" })
        rows:write_excel("out.xlsx", { sheet = "b" }):named "sheet"
      end
      local good = tw.rows("Qty int", { { 1 }, { 2 } })
      ]]
    local COUNTS = [=[*[s[n].get(k) for n in ("table", "dimension", "file", "sheet") for k in ("written", "undone")],
      s["table"]["inserted"], s["dimension"]["new"], s["file"]["status"]]=]
    local function counts() return fact((COUNTS:gsub("\n", ""))) end

    it("when the run fails", function()
      local bad = 'tw.read_csv("sales.csv", { columns = "Qty int" }):write_table(db, "t", { mode = "upsert" })'
      assert.equal(1, folder:run(LOAD .. "load(good);" .. bad .. "; tw.run()", BOTH).status)
      assert.equal("0 2 0 2 0 2 0 2 0 0 stopped", counts())
    end)

    it("when the transaction around it fails", function()
      local job = LOAD
        .. 'db:transaction(function() db:transaction(function() load(good); tw.run() end); error "x" end)'
      support.contains(folder:run(job, "--report run.json").stderr, "table: what it wrote is undone")
      assert.equal("0 2 0 2 0 2 0 2 0 0 undone", counts())
      folder:shell "rm w.db"
      support.contains(folder:run(job, "--log json").stderr, '"step_undone"')
    end)

    it("when that commits", function()
      folder:succeeds(LOAD .. "db:transaction(function() load(good); tw.run() end)", BOTH)
      assert.equal("2 None 2 None 2 None 2 None 2 2 done", counts())
    end)

    it("when only the rejects are published", function()
      folder:run(JOB .. 'tw.rejects({ limit = 0 }):write_csv("rejects.csv"):named "kept"; tw.run()', BOTH)
      assert.equal("1 0", fact 's["kept"]["written"], s["write_csv"]["written"]')
    end)
  end)

  it("is written when the script does not compile", function()
    assert.equal(1, folder:run("local = 1", BOTH).status)
    assert.equal("False [] True", fact 'r["ok"], r["runs"], "job.lua:1" in r["error"]')
  end)

  it("hides secrets, and mends text that is not UTF-8", function()
    folder:run(JOB .. REJECTS .. 'tw.run(); require("tideway.secrets").add "<b>x"; error "<b>x \\255"', BOTH)
    assert.equal("***</b> True", fact 's["sales"]["samples"][0]["value"], "*** \\ufffd" in r["error"]')
    assert.is_nil(folder:read("run.html"):find("&lt;b&gt;x", 1, true))
  end)

  it("shows no part of a secret that is cut short, escaped or overlaps another", function()
    local secrets = [[local p = tw.params { a = { secret = true, default = "Zq9\tQQ7-QQ8" },
      b = { secret = true, default = "QQ8-QQ9" } }; ]]
    local function hidden(source)
      local result = folder:run(secrets .. source, BOTH)
      local shown = result.stderr .. folder:read "run.json" .. folder:read "run.html"
      support.contains(result.stderr, "***")
      assert.is_nil(shown:match "Zq" or shown:match "QQ")
    end
    for _, before in ipairs { 0, 243, 250 } do
      folder:write("sales.csv", ("Qty\n%sZq9\tQQ7-QQ8-QQ9 and so on\n"):format(("x"):rep(before)))
      hidden(JOB .. "tw.run()")
      hidden(JOB .. 'tw.rejects({ limit = 0 }):discard(); tw.run()')
    end
    folder:write("sales.csv", "Qty\n1," .. ("x"):rep(5000))
    local room = #folder:fails(JOB .. "tw.run()"):match "surplus is: (x+)"
    folder:write("sales.csv", ("Qty\n1,%sZq9\tQQ7-QQ8\n"):format(("x"):rep(room - 6)))
    hidden(JOB .. "tw.run()")
    folder:write("sales.json", ('"%sQQ8-QQ9"'):format(("x"):rep(35)))
    hidden 'tw.read_json("sales.json", { columns = "a" }):discard(); tw.run()'
    hidden [[tw.rows("a", {}):derive(('b = "%s%s" + nope + "%s%s"'):format(p.b, (" "):rep(62), (" "):rep(58), p.b))]]
  end)

  it("lists the parameters", function()
    folder:succeeds("tw.params { Least = 2 }", BOTH .. " --set Least=7")
    assert.equal("Least 7", fact '*r["parameters"][0].values()')
  end)

  it("lists each attempt at a task, and names the task of a run", function()
    local task = [[local n = 0
      tw.task("load", function() n = n + 1; assert(n > 1, "early"); %s tw.run() end, { retries = 1 })]]
    folder:succeeds(task:format(JOB .. REJECTS), BOTH)
    assert.equal("['retrying', 'done'] load", fact '[t["status"] for t in r["tasks"]], r["runs"][0]["task"]')
    support.contains(folder:read "run.html", "retrying", "early")
  end)

  it("refuses a bad path before anything runs", function()
    for path, cause in pairs { ["run.txt"] = ".html or .json", ["missing/run.html"] = "missing/" } do
      local result = folder:run('print "ran"', "--report " .. path)
      assert.same({ 2, "" }, { result.status, result.stdout })
      support.contains(result.stderr, cause)
    end
  end)

  it("is drawn by a browser, with users' text as text", function()
    folder:succeeds(JOB .. REJECTS .. "tw.run()", BOTH)
    local browser = folder:shell(
      "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
        .. " --disable-component-update --disable-sync --user-data-dir=../browser"
        .. ' $([ "$(id -u)" = 0 ] && echo --no-sandbox) --dump-dom "file://$PWD/run.html"'
    )
    assert.equal(0, browser.status, browser.stderr)
    support.contains(
      browser.stdout,
      "<svg",
      ">3 rows</text>",
      'class="arrow rejected"',
      "<bdi>&lt;b&gt;x&lt;/b&gt;</bdi>"
    )
    assert.equal(6, select(2, browser.stdout:gsub('class="step done"', "")))
  end)
end)
