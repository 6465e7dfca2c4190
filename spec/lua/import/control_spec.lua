local dtsx = require "spec.support.dtsx"
local support = require "spec.support"
local node, link, variable = dtsx.node, dtsx.constraint, dtsx.variable

local function assign(name, expression, body)
  return dtsx.executable(
    name,
    "Microsoft.ExpressionTask",
    node("ExpressionTask", { Expression = expression }),
    body
  )
end
---A task that adds its name, or the value of an expression, to the trace.
local function mark(name, expression, body)
  return assign(name, ('@[User::Trace] = @[User::Trace] + %s + " "'):format(expression or '"' .. name .. '"'), body)
end
local function failing(name, body) return assign(name, "@[User::N] = 1 / (@[User::N] - @[User::N])", body) end
local function sql(name, text)
  local data = node("SqlTaskData", { Connection = "Db", SqlStatementSource = text })
  return dtsx.executable(name, "Microsoft.ExecuteSQLTask", data)
end
local function container(name, kind, body) return dtsx.executable(name, "STOCK:" .. kind, nil, body) end
local function handler(event, body) return node("EventHandler", { EventName = event }, body) end
local function each(kind, data, body)
  local class = "Microsoft.ForEach" .. kind .. "Enumerator"
  local mapping =
    node("ForEachVariableMapping", { VariableName = "User::Item", ValueIndex = kind == "Item" and 1 or 0 })
  return container("Each", "FOREACHLOOP", {
    variable("Item", ""),
    mark("Note", "@Item"),
    node("ForEachEnumerator", { CreationName = class, node("ObjectData", { data }) }, body),
    node("ForEachVariableMappings", { mapping }),
  })
end

describe("an imported control flow", function()
  local folder = support.folder(before_each, after_each)

  local function trace(body, status)
    table.insert(body, variable("Trace", ""))
    table.insert(body, variable("N", 0))
    local imported = dtsx.import(folder, dtsx.package(body))
    assert.equal(0, imported.status, imported.stdout .. imported.stderr)
    local script = folder:read "out/Package.lua"
    folder:write(
      "out/Package.lua",
      'require("tideway").on("finish", function() print(require("tideway").vars.Trace) end)\n' .. script
    )
    local result = folder:shell "tideway run out/Package.lua --quiet"
    assert.equal(status or 0, result.status, result.stderr .. script)
    return result.stdout:match "^(.-) ?\n$", script
  end

  local function row_count()
    return folder:succeeds 'io.write(#tw.connect("sqlite:db.sqlite"):query "SELECT x FROM t")'
  end

  it("leaves a constraint with an unknown outcome to a person", function()
    local result = dtsx.import(folder, dtsx.package { mark "A", mark "B", link("A", "B", { Value = 7 }) })
    assert.equal(3, result.status)
    support.contains(result.stdout, 'the unknown outcome "7"')
    assert(loadstring(folder:read "out/Package.lua"))
  end)

  it("writes a success chain as plain code, past a disabled task", function()
    local seen, script =
      trace { mark "C", mark("B", nil, { Disabled = "True" }), mark "A", link("A", "B"), link("B", "C") }
    assert.equal("A C", seen)
    assert.is_nil(script:find "ssis")
  end)

  it(
    "follows failure, completion, AND and OR, and still fails",
    function()
      assert.equal("Failed Done Either", (trace({
        failing "A",
        mark "Good",
        mark "Failed",
        mark "Done",
        mark "Either",
        mark "Both",
        mark "Never",
        link("A", "Good"),
        link("A", "Failed", { Value = 1 }),
        link("A", "Done", { Value = 2 }),
        link("Good", "Either"),
        link("Done", "Either"),
        link("Good", "Never", { Value = 2 }),
        link("Good", "Both", { LogicalAnd = "True" }),
        link("Done", "Both", { LogicalAnd = "True" }),
      }, 1)))
    end
  )

  it(
    "evaluates a constraint's expression as its task ends",
    function()
      assert.equal("A", (trace {
        mark "A",
        assign("B", "@N = 1"),
        mark "C",
        link("A", "B", { EvalOp = 3, Expression = "@N == 0" }),
        link("A", "C", { EvalOp = 1, Expression = "@N == 1" }),
      }))
    end
  )

  it("loops, and works out defined variables at each read", function()
    local function defined(name, text)
      return variable(name, "", { EvaluateAsExpression = "True", Expression = text })
    end
    assert.equal("p1 p2", (trace {
      dtsx.parameter("Prefix", "p"),
      defined("Label", "@[$Package::Prefix] + @Digit"),
      defined("Digit", "(DT_WSTR,9)@N"),
      container("Loop", "FORLOOP", {
        InitExpression = "@N = 1",
        EvalExpression = "@N < 3",
        AssignExpression = "@N = @N + 1",
        mark("Note", "@[User::Label]"),
      }),
    }))
  end)

  it("enumerates files in any letter case, and in subfolders", function()
    for _, name in ipairs { "a.csv", "B.CSV", "c.txt", "sub/a.csv" } do
      folder:write(name, "")
    end
    assert.equal("B a a", (trace {
      each(
        "File",
        node("ForEachFileEnumeratorProperties", {
          node("FEFEProperty", { Folder = "C:\\Drop" }),
          node("FEFEProperty", { FileSpec = "*.csv" }),
          node("FEFEProperty", { FileNameRetrievalType = 2 }),
          node("FEFEProperty", { Recurse = -1 }),
        })
      ),
    }))
  end)

  it("enumerates items that repeat", function()
    local item = node(
      "FEIEItem",
      { node("FEIEItemValue", { Type = 3, Value = 1 }), node("FEIEItemValue", { Type = 8, Value = 'x"]]' }) }
    )
    assert.equal('x"]] x"]]', (trace { each("Item", node("FEIEItems", { item, item })) }))
  end)

  it(
    "lets an inner variable hide an outer one",
    function()
      assert.equal("inner outer", (trace {
        variable("X", "outer"),
        container("Box", "SEQUENCE", { variable("X", "inner"), mark("In", "@X") }),
        mark("Out", "@X"),
      }))
    end
  )

  it(
    "raises an error through each container's handler once",
    function()
      assert.equal("inner Bad", (trace({
        handler("OnError", { mark("Outer", "@[System::SourceName]") }),
        container("Box", "SEQUENCE", { handler("OnError", { mark "inner" }), failing "Bad" }),
      }, 1)))
    end
  )

  it("tells a handler which task an event comes from", function()
    local whose = mark("Log", '(@[System::SourceID] == @[System::PackageID] ? "package" : "task")')
    assert.equal("A task package", (trace { DTSID = "{1}", handler("OnPostExecute", { whose }), mark "A" }))
  end)

  it("goes on after an error that does not propagate", function()
    local stop = node(
      "Variable",
      { Namespace = "System", ObjectName = "Propagate", node("VariableValue", { DataType = 11, "0" }) }
    )
    assert.equal("caught Next", (trace {
      handler("OnError", { mark "outer" }),
      failing("Bad", { handler("OnError", { stop, mark "caught" }) }),
      mark "Next",
      link("Bad", "Next", { Value = 2 }),
    }))
  end)

  it("undoes a required transaction", function()
    dtsx.run(
      folder,
      dtsx.package {
        dtsx.database "Db",
        variable("N", 0),
        sql("Make", "CREATE TABLE t AS SELECT 1 x"),
        container(
          "Box",
          "SEQUENCE",
          { TransactionOption = 2, sql("Add", "INSERT INTO t VALUES (2)"), failing "Bad" }
        ),
      },
      0,
      1
    )
    assert.equal("1", row_count())
  end)

  it("takes a child package into a required transaction", function()
    folder:write("Child.dtsx", dtsx.package { dtsx.database "Db", sql("Add", "INSERT INTO t VALUES (2)") })
    local data = node("ExecutePackageTask", { node("PackageName", { "Child.dtsx" }) })
    local function parent(last)
      return dtsx.package {
        dtsx.database "Db",
        variable("N", 0),
        sql("Make", "CREATE TABLE IF NOT EXISTS t AS SELECT 1 x"),
        container("Box", "SEQUENCE", {
          TransactionOption = 2,
          dtsx.executable("Call", "Microsoft.ExecutePackageTask", data),
          last,
        }),
      }
    end
    dtsx.run(folder, parent(failing "Bad"), 0, 1)
    assert.equal("1", row_count())
    folder:shell "rm -r out"
    dtsx.run(folder, parent(sql("Add", "INSERT INTO t VALUES (3)")))
    assert.equal("3", row_count())
  end)

  for property, status in pairs { FailParentOnFailure = 0, FailPackageOnFailure = 1 } do
    it("honours " .. property .. " where errors are tolerated", function()
      assert.equal("caught", (trace({
        MaxErrorCount = 0,
        container("Box", "SEQUENCE", { MaxErrorCount = 5, failing("Bad", { [property] = "True" }) }),
        mark "caught",
        link("Box", "caught", { Value = 1 }),
      }, status)))
    end)
  end

  it("names the error limits that it does not keep", function()
    local computed = node("PropertyExpression", { Name = "FailPackageOnFailure", "1 == 1" })
    local result = dtsx.import(folder, dtsx.package {
      variable("Trace", ""),
      mark("A", nil, { MaxErrorCount = 3 }),
      mark("B", nil, { computed }),
      container("Loop", "FORLOOP", { MaxErrorCount = 2, EvalExpression = "1 == 0", mark "C" }),
    })
    support.contains(result.stdout, "MaximumErrorCount of A", "FailPackageOnFailure of B", "Loop starts again")
  end)
end)
