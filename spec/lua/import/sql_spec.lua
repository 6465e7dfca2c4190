local dtsx = require "spec.support.dtsx"
local support = require "spec.support"

describe("imported database components", function()
  local folder = support.folder(before_each, after_each)

  local function source(name, table_name, columns)
    local properties = { AccessMode = 0, OpenRowset = table_name }
    return dtsx.component(
      name,
      "OLEDBSource",
      { connection = "Db", properties = properties, dtsx.output("Out", columns) }
    )
  end

  local function destination(name, from, columns, disposition)
    return dtsx.component(name, "OLEDBDestination", {
      connection = "Db",
      properties = { AccessMode = 3, OpenRowset = "[dbo].[" .. name .. "]", FastLoadKeepNulls = false },
      dtsx.input("In", from, columns, { errorRowDisposition = disposition }),
      dtsx.output("Errors", { { "ErrorCode i4", specialFlags = 1 } }, { isErrorOut = true }),
    })
  end

  local function lookup(connection, properties, disposition)
    return dtsx.component("Find", "Lookup", {
      connection = connection,
      properties = properties,
      dtsx.input("In", "Read", { { "Code", properties = { JoinToReferenceColumn = "Code" } } }),
      dtsx.output(
        "Match",
        { { "Name", properties = { CopyFromReferenceColumn = "Title" } } },
        { errorRowDisposition = disposition }
      ),
      dtsx.output "Miss",
      dtsx.output("Errors", { { "ErrorCode i4", specialFlags = 1 } }, { isErrorOut = true }),
    })
  end

  local TABLES = {
    "CREATE TABLE Sales (Id INT, Code TEXT)",
    "INSERT INTO Sales VALUES (1, 'a'), (2, NULL), (3, 'A')",
    "CREATE TABLE Ref (Code TEXT, Title TEXT)",
    "INSERT INTO Ref VALUES ('a', 'first'), ('a', 'second'), (NULL, 'none')",
    "CREATE TABLE Good (Id INT, Name TEXT DEFAULT 'unnamed' CHECK (Name <> 'A'))",
    "CREATE TABLE Bad (Id INT, Code TEXT, ErrorCode INT)",
  }

  ---Runs the package, and gives the rows of Good and Bad.
  local function run(body, statements, status)
    local function script(text)
      folder:write("step.lua", 'local tw = require "tideway" local db = tw.connect "sqlite:db.sqlite" ' .. text)
      local result = folder:shell "tideway run step.lua --quiet"
      assert.equal(0, result.status, result.stderr)
      return (result.stdout:gsub("^.-\n", ""):gsub("\n", " "))
    end
    script(("db:execute [[%s]]"):format(table.concat(TABLES, "]] db:execute [[")) .. (statements or ""))
    dtsx.run(folder, dtsx.package { dtsx.database "Db", unpack(body) }, 0, status)
    local show = 'tw.read_sql(db, "SELECT * FROM %s"):write_csv "-" tw.run()'
    return { script(show:format "Good"), script(show:format "Bad") }
  end

  local function sales() return source("Read", "[dbo].[Sales]", { "Id i4", "Code" }) end
  local function good() return destination("Good", "Find.Match", { "Id", "Name" }) end
  local QUERY = "select * from [dbo].[Ref]"

  it("ignore a mapping that outlived its mark, and ask for a value whose source is lost", function()
    local function flow(query)
      local properties = { AccessMode = 2, SqlCommand = query, ParameterMapping = '"Parameter0",{0A1B2C3D-0000};' }
      local read = dtsx.component(
        "Read",
        "OLEDBSource",
        { connection = "Db", properties = properties, dtsx.output("Out", { "Id i4" }) }
      )
      return dtsx.flow("Load", { read, destination("Bad", "Read.Out", { "Id" }) })
    end
    assert.same({ "", "1,, " }, run { flow "SELECT Id FROM Sales WHERE Id = 1" })
    folder:write("Lost.dtsx", dtsx.package { dtsx.database "Db", flow "SELECT Id FROM Sales WHERE Id = ?" })
    local result = folder:shell "tideway import Lost.dtsx -o lost && tideway run lost/Lost.lua"
    assert.equal(2, result.status)
    support.contains(result.stderr, "Value_0A1B2C3D")
  end)

  it("look up the first match, match NULL keys, and send misses on", function()
    local find = lookup("Db", { SqlCommand = QUERY, NoMatchBehavior = 1 })
    local flow = dtsx.flow("Load", { sales(), find, good(), destination("Bad", "Find.Miss", { "Id" }) })
    assert.same({ "1,first 2,none ", "3,, " }, run { flow })
  end)

  it("redirect a miss", function()
    local find = lookup("Db", { SqlCommand = "SELECT Code, Title FROM dbo.Ref" }, "RedirectRow")
    local flow = dtsx.flow("Load", { sales(), find, good(), destination("Bad", "Find.Errors", { "Id", "ErrorCode" }) })
    assert.same({ "1,first 2,none ", "3,,-1071607778 " }, run { flow })
  end)

  it("fail on a miss", function()
    local flow = dtsx.flow("Load", { sales(), lookup("Db", { SqlCommand = QUERY }, "FailComponent"), good() })
    assert.same({ "", "" }, run({ flow }, nil, 1))
  end)

  it("look up in a cache, and fast load a NULL as the default", function()
    local fill = dtsx.flow("Fill", {
      source("Refs", "[dbo].[Ref]", { "Code", "Title" }),
      dtsx.component("Keep", "Cache", { connection = "Kept", dtsx.input("In", "Refs", { "Code", "Title" }) }),
    })
    local flow = dtsx.flow("Load", { sales(), lookup("Kept", { ConnectionType = 1 }, "IgnoreFailure"), good() })
    local body = { dtsx.connection("Kept", "CACHE", {}), fill, flow, dtsx.constraint("Fill", "Load") }
    assert.same({ "1,first 2,none 3,unnamed ", "" }, run(body))
  end)

  it("redirect a refused row with the columns that were not mapped", function()
    local load = destination("Good", "Read", { { "Code", externalMetadataColumnId = "Name" } }, "RedirectRow")
    table.insert(load[1].tag == "input" and load[1] or load[2], dtsx.external "Name")
    local flow = dtsx.flow("Load", { sales(), load, destination("Bad", "Good.Errors", { "Id", "Code" }) })
    assert.same({ ",a ,unnamed ", "3,A, " }, run { flow })
  end)

  it("sort a dimension's rows into new and changed", function()
    local function role(name, number) return { name, properties = { ColumnType = number } } end
    local flow = dtsx.flow("Load", {
      sales(),
      dtsx.component("Dim", "SCD", {
        connection = "Db",
        properties = {
          SqlCommand = "SELECT [Code] FROM [dbo].[Bad] WHERE ([Id]=?)",
          CurrentRowWhere = "[ErrorCode] = 0",
        },
        dtsx.input("In", "Read", { role("Id", 1), role("Code", 2) }),
        dtsx.output "Unchanged Output",
        dtsx.output "New Output",
        dtsx.output "Changing Attribute Updates Output",
      }),
      destination("Good", "Dim.New Output", { "Id" }),
      dtsx.component("Update", "OLEDBCommand", {
        connection = "Db",
        properties = { SqlCommand = "UPDATE [dbo].[Bad] SET [Code] = ?, ErrorCode = 9 WHERE [Id] = ?" },
        dtsx.input(
          "In",
          "Dim.Changing Attribute Updates Output",
          { "Id", "Code" },
          { dtsx.external "Code", dtsx.external "Id" }
        ),
      }),
    })
    local stored = "db:execute [[INSERT INTO Bad VALUES (1, 'a', 0), (2, 'b', 0), (3, 'A', 1)]]"
    assert.same({ "3,unnamed ", "1,a,0 2,,9 3,A,1 " }, run({ flow }, stored))
  end)
end)
