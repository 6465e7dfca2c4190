local support = require "spec.support"

local function escaped(text)
  return (text:gsub('[&<>"\r\n]', function(character) return ("&#%d;"):format(character:byte()) end))
end

local function manager(name, class, original)
  local xml = '<ConnectionManager ObjectName="%s" CreationName="%s" DTSID="{1}">'
    .. '<ObjectData><ConnectionManager ConnectionString="%s"/></ObjectData></ConnectionManager>'
  return xml:format(escaped(name), class, escaped(original))
end

local function task(name, class, data)
  local xml = '<Executable refId="Package\\%s" ObjectName="%s" ExecutableType="%s" CreationName="%s">'
    .. "<ObjectData>%s</ObjectData></Executable>"
  return xml:format(escaped(name), escaped(name), class, class, data)
end

local function sql(name, text)
  local data = ('<SqlTaskData Connection="{1}" SqlStatementSource="%s"/>'):format(escaped(text))
  return task(name, "Microsoft.ExecuteSQLTask", data)
end

local function package(managers, tasks, name)
  local xml = '<Executable refId="Package" ObjectName="%s" ExecutableType="Microsoft.Package">'
    .. "<ConnectionManagers>%s</ConnectionManagers><Executables>%s</Executables></Executable>"
  return xml:format(escaped(name or "P"), managers or "", tasks or "")
end

local function parameter(name, value, sensitive)
  local xml = '<Parameter Name="%s"><Properties><Property Name="Sensitive">%d</Property>'
    .. '<Property Name="Value">%s</Property><Property Name="DataType">18</Property></Properties></Parameter>'
  return xml:format(escaped(name), sensitive or 0, escaped(value))
end

describe("tideway import", function()
  local folder = support.folder(before_each, after_each)
  local function import(arguments, status)
    local result = folder:shell("tideway import -o out " .. arguments)
    assert.equal(status or 0, result.status, result.stdout .. result.stderr)
    return result
  end
  local function project() return assert(loadstring(folder:read "out/tideway.project.lua"))() end
  local function on_server(server) return package(manager("Db", "OLEDB", "Server=" .. server), sql("Q", "select 1")) end

  it("refuses a wrong call", function()
    folder:write("notes.txt", "")
    folder:write("a.dtsx", package())
    support.contains(import("none.dtsx", 2).stderr, "there is no none.dtsx")
    support.contains(import("notes.txt", 2).stderr, "holds no package")
    support.contains(import("a.dtsx --data none", 2).stderr, "there is no folder none")
  end)

  it("goes on after packages that it cannot read", function()
    folder:write("a.dtsx", "<Executable>")
    folder:write("b.dtsx", package())
    folder:shell "truncate -s 129M c.dtsx"
    support.contains(import(".", 1).stderr, "a.dtsx, line 1", "c.dtsx: it is over 128 MB")
    assert.same({ "b.lua", "tideway.project.lua" }, support.list(folder.path .. "/out"))
  end)

  it("refuses a package with a nameless variable or parameter", function()
    folder:write("a.dtsx", package("", '<Executable ObjectName="T"><Variables><Variable/></Variables></Executable>'))
    folder:write("b.dtsx", "<Executable><PackageParameters><PackageParameter/></PackageParameters></Executable>")
    support.contains(
      import(".", 1).stderr,
      "a.dtsx: it is damaged: a variable has no ObjectName",
      "b.dtsx: it is damaged: a parameter has no ObjectName"
    )
  end)

  it("keeps packages and connections of one name apart", function()
    folder:shell "mkdir x y z"
    folder:write("x/a.dtsx", on_server "one")
    folder:write("y/a.dtsx", on_server "two")
    folder:write("z/a.dtsx", on_server "one")
    import "x y z"
    assert.same({ Db = { env = "DB_URL" }, db_2 = { env = "DB_2_URL" } }, project().connections)
    support.contains(folder:read "out/a_2.lua", '"db_2"')
    support.contains(folder:read "out/a_3.lua", '"Db"')
  end)

  it("adds to the project file of an earlier import", function()
    folder:write("a.dtsx", on_server "one")
    folder:write("b.dtsx", on_server "two")
    for _, name in ipairs { "a", "b", "a", "b" } do
      import(name .. ".dtsx")
    end
    assert.same({ Db = { env = "DB_URL" }, db_2 = { env = "DB_2_URL" } }, project().connections)
  end)

  it("reads what is beside a package or in an archive, and keeps no password", function()
    folder:write("a.dtsx", package(nil, sql("Q", "create table t (a int)")))
    folder:write("Db.conmgr", manager("Db", "OLEDB", 'Server=one;Password="hun;""ter2";User ID=me'))
    local parameters = parameter("Region", "EU") .. parameter("Key", "ter2", 1) .. parameter("Link", "PWD={a;ter2}")
    folder:write("Project.params", "<Parameters>" .. parameters .. "</Parameters>")
    folder:shell "python3 -m zipfile -c p.ispac a.dtsx Db.conmgr Project.params"
    for _, source in ipairs { "a.dtsx", "p.ispac" } do
      folder:shell "rm -rf out t.db"
      import(source)
      support.contains(folder:read "out/tideway.project.lua", "Server=one;Password=***;User ID=me")
      assert.equal("", folder:shell("grep -r ter2 out").stdout)
      assert.same({ secret = true, env = "KEY" }, project().params.Key)
      assert.same({ default = "EU" }, project().params.Region)
      assert.equal(0, folder:shell("DB_URL=sqlite:t.db tideway run out/a.lua").status)
    end
  end)

  it("keeps a script's source, and fails in its place", function()
    local source = '<ScriptProject><ProjectItem Name="../Main.cs">Open("pwd=ter2;");</ProjectItem></ScriptProject>'
    folder:write("a.dtsx", package(nil, task("Send", "Microsoft.ScriptTask", source)))
    support.contains(import("a.dtsx", 3).stdout, "needs a person: Send")
    assert.equal('Open("pwd=***;");', folder:read "out/a.originals/send/.._Main.cs")
    support.contains(folder:shell("tideway run out/a.lua").stderr, "Send was not imported", "a.originals/send/")
  end)

  it("finds a Windows path's file under --data in any letter case", function()
    folder:write("a.dtsx", package())
    folder:shell "mkdir 'd[1]' && touch 'd[1]/sales.csv'"
    import "a.dtsx --data 'd[1]'"
    folder:write("out/b.lua", [[print(require("tideway.ssis").path "C:\\In\\SALES.CSV")]])
    support.contains(folder:shell("tideway run out/b.lua").stdout, "/d[1]/sales.csv\n")
  end)

  for i, text in ipairs { "a\"b'c\\", "]]x]=]", "[[x]", "a\nos.exit(9)--", "a\r\n  },\n}", "%s %1", "end", "名" } do
    it("keeps text as text, case " .. i, function()
      local insert = ("create table t as select '%s' as a"):format(text:gsub("'", "''"))
      folder:write("a.dtsx", package(manager(text, "OLEDB", text), sql(text, insert), text))
      folder:write("b.dtsx", package(nil, task(text, text:gsub('[&<"]', ""), ""), text))
      folder:write("Project.params", "<Parameters>" .. parameter(text:gsub("=", ""), text) .. "</Parameters>")
      import(".", 3)
      assert.equal(text, project().params[text:gsub("=", "")].default)
      local ran = folder:shell(project().connections[text].env .. "=sqlite:t.db tideway run out/a.lua")
      assert.equal(0, ran.status, ran.stderr)
      local written = folder:csv 'tw.read_sql(tw.connect "sqlite:t.db", "select hex(a) as a from t")'
      support.contains(written, (text:gsub(".", function(byte) return ("%02X"):format(byte:byte()) end)))
      support.contains(folder:shell("tideway run out/b.lua").stderr, "was not imported")
    end)
  end
end)
