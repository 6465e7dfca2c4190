local dtsx = require "spec.support.dtsx"
local support = require "spec.support"

describe("imported file components", function()
  local folder = support.folder(before_each, after_each)

  local function body_of(names, body)
    body = body or {}
    for _, name in ipairs(names) do
      body[#body + 1] = dtsx.external(name)
    end
    return body
  end
  local function source(class, names, columns, body)
    body = body or {}
    body.connection = "In"
    table.insert(body, 1, dtsx.output("Out", columns, body_of(names)))
    return dtsx.component("Read", class, body)
  end
  local function destination(connection, from, names, columns, properties, class)
    return dtsx.component("Write " .. connection, class or "FlatFileDestination", {
      connection = connection,
      properties = properties,
      dtsx.input("In", from, columns or names, body_of(names)),
    })
  end
  local NAMES, TYPED, BARE =
    { "Id", "Name" }, { "Id i4", "Name wstr(5)" }, { TextQualifier = "_x003C_none_x003E_" }
  local function copy(given)
    return dtsx.package {
      given.file or dtsx.flat_file("In", [[C:\in.csv]], NAMES, given.inner),
      given.target or dtsx.flat_file("Out", [[C:\out.csv]], NAMES, BARE),
      dtsx.flow("Load", {
        source(
          given.class or "FlatFileSource",
          NAMES,
          given.columns or TYPED,
          { properties = given.reading }
        ),
        destination("Out", "Read", NAMES, nil, given.writing),
      }),
    }
  end
  local function fixed(name, path, format, last)
    return dtsx.flat_file(
      name,
      path,
      { { "Id", ColumnType = "FixedWidth", ColumnWidth = 3, ColumnDelimiter = "" }, last },
      { Format = format, ColumnNamesInFirstDataRow = "False" }
    )
  end

  it("bind by position, in the connection's code page and locale", function()
    folder:write("in.csv", "Title\nNr;Wer\n1,50;J\246rg\n;x\n2;\n")
    dtsx.run(
      folder,
      copy {
        file = dtsx.flat_file(
          "In",
          [[C:\in.csv]],
          { { "Id", ColumnDelimiter = "_x003B_" }, "Name" },
          { CodePage = 1252, LocaleID = 1031, HeaderRowsToSkip = 1 }
        ),
        columns = { "Id numeric(5,2)", "Name" },
      }
    )
    assert.equal("Id,Name\n1.50,Jörg\n,x\n2.00,\n", folder:read "out.csv")
  end)

  it("refuse a header whose columns have moved", function()
    folder:write("in.csv", "Name,Id\n1,2\n")
    support.contains(dtsx.run(folder, copy {}, 0, 1).stderr, "is field 1 of")
  end)

  for retains, expected in pairs { ["true"] = '"1",\n"2",\n', ["false"] = '"1",""\n"2",""\n' } do
    it("follow RetainNulls = " .. retains, function()
      folder:write("in.csv", 'Id,Name\n1,\n2,""\n')
      dtsx.run(
        folder,
        copy { reading = { RetainNulls = retains }, target = dtsx.flat_file("Out", "out.csv", NAMES) }
      )
      assert.equal('"Id","Name"\n' .. expected, folder:read "out.csv")
    end)
  end

  it("ignore failures column by column, and write a Header", function()
    folder:write("in.csv", "Id,Name\nx,Alexandra\n")
    dtsx.run(
      folder,
      copy {
        writing = { Header = "Top\n" },
        columns = {
          { "Id i4", errorRowDisposition = "IgnoreFailure" },
          { "Name wstr(5)", truncationRowDisposition = "IgnoreFailure" },
        },
      }
    )
    assert.equal("Top\nId,Name\n,Alexa\n", folder:read "out.csv")
  end)

  it("read ragged right, and append fixed width", function()
    folder:write("in.txt", "  1Ann\n 22Bo\n")
    folder:write("out.txt", "  0Zed ")
    dtsx.run(
      folder,
      copy {
        file = fixed("In", "in.txt", "RaggedRight", "Name"),
        target = fixed(
          "Out",
          "out.txt",
          "FixedWidth",
          { "Name", ColumnType = "FixedWidth", ColumnWidth = 4 }
        ),
        writing = { Overwrite = false },
      }
    )
    assert.equal("  0Zed   1Ann  22Bo  ", folder:read "out.txt")
  end)

  it("redirect bad rows, rename columns and leave unmapped ones empty", function()
    folder:write("in.csv", "Id,Name\n1,Ann\nx,Bo\n")
    dtsx.run(
      folder,
      dtsx.package {
        dtsx.flat_file("In", "in.csv", NAMES),
        dtsx.flat_file("Out", "out.csv", { "Name", "Id" }, BARE),
        dtsx.flat_file("Bad", "bad.txt", { "Row" }, BARE),
        dtsx.flow("Load", {
          source(
            "FlatFileSource",
            NAMES,
            { { "Key i4", externalMetadataColumnId = "Id", errorRowDisposition = "RedirectRow" } },
            {
              dtsx.output(
                "Errors",
                { "Row nText", { "ErrorCode i4", specialFlags = 1 } },
                { isErrorOut = true }
              ),
            }
          ),
          destination("Out", "Read", { "Name", "Id" }, { { "Key", externalMetadataColumnId = "Id" } }),
          destination("Bad", "Read.Errors", { "Row" }),
        }),
      }
    )
    assert.equal("Name,Id\n,1\n", folder:read "out.csv")
    assert.equal("Row\nx,Bo\n", folder:read "bad.txt")
  end)

  it("read and write sheets", function()
    folder:succeeds [[tw.rows({ "Name", "More", "Id int" }, { { "Ann", "x", 7 } })
      :write_excel("in.xlsx", { sheet = "My list" }); tw.run()]]
    local function book(name, path)
      return dtsx.connection(
        name,
        "EXCEL",
        { ConnectionString = "Data Source=" .. path .. ';Extended Properties="Excel 12.0;HDR=YES"' }
      )
    end
    dtsx.run(
      folder,
      dtsx.package {
        book("In", "in.xlsx"),
        book("Out", "out.xlsx"),
        dtsx.flow("Load", {
          source("ExcelSource", NAMES, { "Id r8", "Name" }, { properties = { OpenRowset = "'My list$'" } }),
          destination("Out", "Read", NAMES, nil, { OpenRowset = "Done$" }, "ExcelDestination"),
        }),
      }
    )
    assert.equal("Id,Name\n7,Ann\n", folder:csv 'tw.read_excel("out.xlsx", { sheet = "Done" })')
  end)

  it("store a recordset", function()
    folder:write("in.csv", "Id,Name\n1,Ann\n2,Bo\n")
    dtsx.run(
      folder,
      dtsx.package {
        dtsx.variable "List",
        dtsx.flat_file("In", "in.csv", NAMES),
        dtsx.flow("Load", {
          source("FlatFileSource", NAMES, TYPED),
          dtsx.component(
            "Keep",
            "RecordsetDestination",
            { properties = { VariableName = "User::List" }, dtsx.input("In", "Read", { "Name", "Id" }) }
          ),
        }),
      }
    )
    folder:write(
      "out/Package.lua",
      folder:read "out/Package.lua" .. "print(#tw.vars.List, unpack(tw.vars.List[2]))"
    )
    assert.equal("2\tBo\t2\n", folder:shell("tideway run out/Package.lua --quiet").stdout)
  end)
end)
