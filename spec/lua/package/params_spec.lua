local support = require "spec.support"

describe("a package", function()
  local folder = support.folder(before_each, after_each)
  local function refused(source, arguments, ...)
    local result = folder:run(source, arguments)
    assert.equal(2, result.status, result.stderr)
    support.contains(result.stderr, ...)
  end
  local function project(source) folder:write("tideway.project.lua", "return " .. source) end

  it("types its parameters", function()
    local source =
      [[local p = tw.params { n = 1, on = false, day = { type = "date" }, cost = { type = "decimal(4,2)" } }
      print(p.n + 1, p.on, p.day, p.cost, tw.eval "@[$Package::n] * 2")]]
    assert.equal("2\tfalse\tnil\tnil\t2\n", folder:succeeds(source))
    local given = "-q --set n=4 --set on=true --set day=2024-02-29 --set cost=1.5"
    assert.equal("5\ttrue\t2024-02-29\t1.50\t8\n", folder:succeeds(source, given))
    refused(source, "--set n=many", "parameter n", '"many"')
    refused(source, "--set cost=100", "out of range for decimal(4,2)")
    refused(source, "--set cost=1.234", "which decimal(4,2) would drop")
    refused("tw.params { day = { required = true } }", "", "--set day=")
  end)

  it("refuses an unknown parameter before it writes", function()
    local writes = 'io.open("out", "w"):close(); tw.connect "sqlite:out.db"; '
    refused(writes .. 'tw.params { input = "a" }', "--set inptu=b", 'Did you mean "input"?')
    refused(writes, "--set input=b", 'no parameter "input"')
    assert.same({ "job.lua" }, folder:list())
  end)

  it("lists its parameters without writing or showing secrets", function()
    project '{ params = { region = "EU", db = "postgres://me:hunter2@localhost/x" } }'
    local help = folder:succeeds(
      [[tw.connect("sqlite:out.db"):execute "create table t (a)"; os.execute "touch out"
      tw.params { key = { default = "hunter3", secret = true }, day = { type = "date", required = true,
        description = "First day." } }]],
      "--help"
    )
    support.contains(help, "First day. (required)", "default: EU", "(secret)")
    assert.falsy(help:find "hunter")
    assert.same({ "job.lua", "tideway.project.lua" }, folder:list())
  end)

  it("hides a secret from the environment", function()
    folder:script 'error("bad " .. tw.params { key = { secret = true, env = "KEY" } }.key)'
    support.contains(folder:shell("KEY=hunter2 tideway run job.lua").stderr, "bad ***")
  end)

  it("shares the project's parameters and connections, from any folder", function()
    project [[{ params = { region = "EU" }, connections = { db = { env = "NO_SUCH_URL", default = "sqlite:w.db" },
      source = { path = "in.csv", delimiter = ";" }, copy = { path = "out.csv", delimiter = "|", skip = 0 } } }]]
    folder:write("in.csv", "a;b\n1;2\n")
    folder:write(
      "jobs/load.lua",
      [[local tw = require "tideway"; tw.connection("db"):execute "create table t (a)"
      tw.read_csv(tw.connection "source"):derive("r = @[$Project::region]"):write_csv(tw.connection "copy"); tw.run()]]
    )
    assert.equal("", folder:shell("cd jobs && tideway run load.lua -q --set region=US").stderr)
    assert.equal("a|b|r\n1|2|US\n", folder:read "out.csv")
    assert.truthy(folder:read "w.db")
  end)

  it("explains a connection that cannot be used", function()
    project '{ connections = { db = { env = "NO_SUCH_URL" }, file = { path = "a.csv", delimeter = ";" } } }'
    folder:fails('tw.connection "db"', "NO_SUCH_URL is not set")
    folder:fails('tw.connection "fiel"', 'Did you mean "file"?')
    folder:fails('tw.read_csv(tw.connection "file")', 'Did you mean "delimiter"?')
  end)

  it("calls children, each with its own parameters", function()
    folder:write(
      "sub/a.lua",
      'local tw = require "tideway"; return tw.call("b.lua", { n = tw.params { n = 0 }.n + 1 })'
    )
    folder:write("sub/b.lua", 'local tw = require "tideway"; tw.params { n = 0 }; return tw.eval "@[$Package::n]"')
    local source = 'tw.params { n = 1 }; print(tw.call("sub/a.lua", { n = 5 }), tw.eval "@[$Package::n]")'
    assert.equal("6\t2\n", folder:succeeds(source, "--set n=2"))
    folder:fails('tw.call("sub/a.lua", { m = 5 })', "job.lua:1", 'no parameter "m"')
    folder:fails('tw.call "job.lua"', "nested more than 50 deep")
  end)
end)
