local dtsx = require "spec.support.dtsx"
local statements = require "tideway.ssis.statements"
local support = require "spec.support"
local node = dtsx.node

describe("imported tasks", function()
  local folder = support.folder(before_each, after_each)

  ---A package whose tasks run one after another.
  local function package(body)
    local parts, last = { dtsx.database "Db" }, nil
    for i, part in ipairs(body) do
      parts[#parts + 1] = part
      if part.tag == "Executable" then
        local name = "Task " .. i
        part.attr.ObjectName, part.attr.refId = name, name
        parts[#parts + 1], last = last and dtsx.constraint(last, name), name
      end
    end
    return dtsx.package(parts)
  end
  local function task(kind, data, body) return dtsx.executable("", "Microsoft." .. kind, data, body) end
  local function sql(text, data, body)
    return task("ExecuteSQLTask", node("SqlTaskData", { Connection = "Db", SqlStatementSource = text }, data), body)
  end
  local function parameter(name, variable)
    return node(
      "ParameterBinding",
      { ParameterName = name, DtsVariableName = variable, ParameterDirection = "Input" }
    )
  end
  local function result(name, variable)
    return node("ResultBinding", { ResultName = name, DtsVariableName = variable })
  end
  local function table_t() return folder:csv 'tw.read_sql(tw.connect "sqlite:db.sqlite", "SELECT * FROM t")' end
  local CREATE = "CREATE TABLE t (a int, b text)"

  it("run SQL in batches, with parameters by position and by name", function()
    dtsx.run(
      folder,
      package {
        dtsx.variable("A", 1),
        dtsx.variable("B", "it's"),
        sql(CREATE .. "\r\n go \r\nINSERT INTO t VALUES (0, 'GO?')\nGO 2\n"),
        sql("INSERT INTO t VALUES (?, ?)", { parameter("1", "User::B"), parameter("0", "User::A") }),
        task("ExpressionTask", node("ExpressionTask", { Expression = "@[User::A]:= @[User::A] + 1" })),
        sql(
          "INSERT INTO t VALUES (@a + @A, '@a' || @ab)",
          { parameter("@ab", "User::B"), parameter("@a", "User::A") }
        ),
      }
    )
    assert.equal("a,b\n0,GO?\n0,GO?\n1,it's\n4,@ait's\n", table_t())
  end)

  it("take SQL from a variable, a file or an expression", function()
    folder:write("more.sql", "\239\187\191INSERT INTO t VALUES (1, 'file')\r\nGO\r\n")
    dtsx.run(
      folder,
      package {
        dtsx.variable("Sql", CREATE),
        dtsx.connection("More", "FILE", { ConnectionString = [[C:\sql\more.sql]] }),
        sql("User::Sql", { SqlStmtSourceType = "Variable" }),
        sql("More", { SqlStmtSourceType = "FileConnection" }),
        sql(
          "stale",
          {},
          { dtsx.property_expression("SqlStatementSource", [["INSERT INTO t VALUES (2, " + "'sum')"]]) }
        ),
      }
    )
    assert.equal("a,b\n1,file\n2,sum\n", table_t())
  end)

  it("bind a single row by name and position, and fail without one", function()
    local function binding(query)
      return package {
        dtsx.variable("A", 0),
        dtsx.variable("B", ""),
        sql(CREATE),
        sql(query, { ResultType = "ResultSetType_SingleRow", result("2", "User::A"), result("NAME", "User::B") }),
        sql("INSERT INTO t VALUES (?, ?)", { parameter("0", "User::A"), parameter("1", "User::B") }),
      }
    end
    dtsx.run(folder, binding "SELECT 'x' AS name, NULL AS n, 7 AS n")
    assert.equal("a,b\n7,x\n", table_t())
    folder:shell "rm -r db.sqlite out"
    support.contains(dtsx.run(folder, binding "SELECT * FROM t", 0, 1).stderr, "the query gave none")
  end)

  it("give a full result set to a loop", function()
    local function mapping(name, index)
      return node("ForEachVariableMapping", { VariableName = name, ValueIndex = index })
    end
    local rows = node("FEEADO", { EnumType = "EnumerateRowsInFirstTable", VarName = "User::Rows" })
    dtsx.run(
      folder,
      package {
        dtsx.variable "Rows",
        dtsx.variable("A", 0),
        dtsx.variable("B", ""),
        sql(CREATE),
        sql(
          "SELECT 'x', 1 UNION ALL SELECT NULL, 2",
          { ResultType = "ResultSetType_Rowset", result("0", "User::Rows") }
        ),
        dtsx.executable("", "STOCK:FOREACHLOOP", nil, {
          node(
            "ForEachEnumerator",
            { CreationName = "Microsoft.ForEachADOEnumerator", node("ObjectData", { rows }) }
          ),
          node("ForEachVariableMappings", { mapping("User::B", 0), mapping("User::A", 1) }),
          dtsx.executable(
            "Add",
            "Microsoft.ExecuteSQLTask",
            node("SqlTaskData", {
              Connection = "Db",
              SqlStatementSource = "INSERT INTO t VALUES (?, ?)",
              parameter("0", "User::A"),
              parameter("1", "User::B"),
            })
          ),
        }),
      }
    )
    assert.equal("a,b\n1,x\n2,\n", table_t())
  end)

  it("leave a procedure's own parameter names alone", function()
    local replaced = statements.replace_parameters("EXEC p @a = @a -- @a", { "@a" }, function() return "?" end)
    assert.equal("EXEC p @a = ? -- @a", replaced)
  end)

  local function files(steps)
    local body = {}
    for i, step in ipairs(steps) do
      local operation, from, to = step:match "(%S+) (%S+) ?(%S*)"
      body[#body + 1] = dtsx.variable("From" .. i, [[C:\work\]] .. from)
      body[#body + 1] = dtsx.variable("To" .. i, [[C:\work\]] .. to)
      body[#body + 1] = task(
        "FileSystemTask",
        node("FileSystemData", {
          TaskOperationType = operation,
          TaskSourcePath = "User::From" .. i,
          TaskIsSourceVariable = "True",
          TaskDestinationPath = "User::To" .. i,
          TaskIsDestinationVariable = "True",
        })
      )
    end
    return package(body)
  end

  it("copy, move and delete files and folders", function()
    folder:write("a.txt", "a")
    dtsx.run(
      folder,
      files {
        "CreateDirectory one",
        "CopyFile a.txt one",
        "RenameFile a.txt b.txt",
        "MoveFile b.txt one",
        "CopyDirectory one two",
        "CopyDirectory one gone",
        "MoveDirectory two three",
        "DeleteDirectoryContent one",
        "DeleteDirectory gone",
        "DeleteFile absent.txt",
      }
    )
    assert.same({ "a.txt", "b.txt" }, support.list(folder.path .. "/three"))
    assert.same({}, support.list(folder.path .. "/one"))
    assert.equal("", folder:shell("ls -d two gone *.txt").stdout)
  end)

  it("overwrite no file unless the package says so, and move no folder into itself", function()
    folder:write("one/a.txt", "a")
    folder:write("a.txt", "b")
    support.contains(
      dtsx.run(folder, files { "CopyFile a.txt one" }, 0, 1).stderr,
      "a different file has that name"
    )
    folder:shell "rm -r out"
    support.contains(dtsx.run(folder, files { "MoveDirectory one one" }, 0, 1).stderr, "inside itself")
    assert.equal("a", folder:read "one/a.txt")
  end)

  it("call a child with its parameters", function()
    folder:write(
      "The Child.dtsx",
      package {
        dtsx.parameter("Id", 0),
        sql(CREATE),
        sql("INSERT INTO t VALUES (?, 'child')", { parameter("0", "$Package::Id") }),
      }
    )
    dtsx.run(
      folder,
      package {
        dtsx.variable("A", 5),
        task(
          "ExecutePackageTask",
          node("ExecutePackageTask", {
            node("UseProjectReference", { "True" }),
            node("PackageName", { "The Child.dtsx" }),
            node(
              "ParameterAssignment",
              { node("ParameterName", { "Id" }), node("BindedVariableOrParameterName", { "User::A" }) }
            ),
          })
        ),
      }
    )
    assert.equal("a,b\n5,child\n", table_t())
  end)

  it("run a program with its arguments split as on Windows", function()
    dtsx.run(
      folder,
      package {
        dtsx.variable("B", ""),
        sql(CREATE),
        task(
          "ExecuteProcess",
          node("ExecuteProcessData", {
            Executable = [[C:\bin\printf.exe]],
            Arguments = [[<%s> "a b"  c:\d\ "" \"e "f\\" "g""h" $HOME]],
            StandardOutputVariable = "User::B",
          })
        ),
        sql([[INSERT INTO t VALUES (1, replace(?, '"', '^'))]], { parameter("0", "User::B") }),
      }
    )
    assert.equal("a,b\n1," .. [[<a b><c:\d\><><^e><f\><g^h><$HOME>]] .. "\n", table_t())
  end)

  it("fail where a Script task stood", function()
    local ran = dtsx.run(folder, package { task("ScriptTask", node "ScriptProject") }, 3, 1)
    support.contains(ran.stderr, "Script task", "rewritten in Lua")
  end)
end)
