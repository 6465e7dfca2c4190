local dtsx = require "spec.support.dtsx"
local support = require "spec.support"

describe("importing the components that sort, group and join", function()
  local folder = support.folder(before_each, after_each)

  local function body(list, more)
    for _, item in ipairs(more) do
      list[#list + 1] = item
    end
    return list
  end

  ---A package that passes the files, each { columns, text }, through one component, and writes its output.
  local function package(class, properties, files, inputs, outputs)
    local connections, components, ports, written, externals = {}, {}, { properties = properties }, {}, {}
    for i, file in ipairs(files) do
      local name = "In" .. i
      folder:write(name .. ".csv", file[2])
      connections[i] = dtsx.flat_file(name, name .. ".csv", file[1])
      local columns = {}
      for j, column in ipairs(file[1]) do
        columns[j] = dtsx.external(column)
      end
      components[i] = dtsx.component(
        name,
        "FlatFileSource",
        { connection = name, properties = { RetainNulls = true }, dtsx.output("Out", file[1], columns) }
      )
      ports[i] = dtsx.input("Input" .. i, name, inputs[i])
    end
    for i, column in ipairs(outputs) do
      written[i] = column[1] or column
      externals[i] = dtsx.external(written[i])
    end
    local connection = class == "FuzzyLookup" and "Db" or nil
    ports.connection = connection
    body(components, {
      dtsx.component("Step", class, body(ports, { dtsx.output("Out", outputs) })),
      dtsx.component(
        "Write",
        "FlatFileDestination",
        { connection = "Out", dtsx.input("In", "Step", written, externals) }
      ),
    })
    body(connections, {
      dtsx.database "Db",
      dtsx.flat_file("Out", "out.csv", written, { TextQualifier = "" }),
      dtsx.flow("Flow", components),
    })
    connections.LocaleID = 1033
    return dtsx.package(connections)
  end

  local function gives(expected, ...)
    dtsx.run(folder, package(...))
    assert.equal(expected, folder:read "out.csv")
  end

  local function with(phrase, properties) return { phrase, properties = properties } end

  local NAMES = { { { "Name", "Qty i4" }, "Name,Qty\nb,1\nA,2\nB,3\na,4\n" } }
  local SORTED = { with("Who", { SortColumnId = "#{Name}" }), with("Qty i4", { SortColumnId = "#{Qty}" }) }
  local function by_name(position, flags)
    return { { with("Name", { NewSortKeyPosition = position, NewComparisonFlags = flags }), "Qty" } }
  end

  it(
    "sorts in linguistic order, and renames",
    function() gives("Who,Qty\na,4\nA,2\nb,1\nB,3\n", "Sort", {}, NAMES, by_name(1, 0), SORTED) end
  )

  it(
    "sorts downwards without case or duplicates",
    function()
      gives("Who,Qty\nb,1\nA,2\n", "Sort", { EliminateDuplicates = true }, NAMES, by_name(-1, 1), SORTED)
    end
  )

  it(
    "leaves other comparison flags to a person",
    function()
      assert.equal(3, dtsx.import(folder, package("Sort", {}, NAMES, by_name(1, 4), SORTED)).status)
    end
  )

  local function measure(phrase, kind, source)
    return with(
      phrase,
      { AggregationType = kind, AggregationColumnId = source and "#{" .. source .. "}" or 0 }
    )
  end

  it("aggregates in every way", function()
    local file = {
      { "Shop", "Qty i4", "Price numeric(9,2)" },
      "Shop,Qty,Price\na,1,1.00\na,2,2.00\na,,1.00\n,5,3.00\n",
    }
    gives(
      "Store,N,All,Kinds,Qty,Mean,Price,Shop,Most\na,2,3,2,3,1.5,1.33,1,2\n,1,1,1,5,5,3.00,5,5\n",
      "Aggregate",
      {},
      { file },
      { file[1] },
      {
        measure("Store", 0, "Shop"),
        measure("N ui8", 1, "Qty"),
        measure("All ui8", 2),
        measure("Kinds ui4", 3, "Price"),
        measure("Qty i8", 4, "Qty"),
        measure("Mean r8", 5, "Qty"),
        measure("Price numeric(9,2)", 5, "Price"),
        measure("Shop i4", 6, "Qty"),
        measure("Most i4", 7, "Qty"),
      }
    )
  end)

  it(
    "groups without measures",
    function()
      gives(
        "Key\n1\n2\n",
        "Aggregate",
        {},
        { { { "Id i4" }, "Id\n1\n2\n1\n" } },
        { { "Id" } },
        { measure("Key i4", 0, "Id") }
      )
    end
  )

  local SIDES =
    { { { "L i4", "A" }, "L,A\n,x\n1,a\n3,c\n" }, { { "R i4", "B" }, "R,B\n,y\n2,b\n3,d\n3,e\n" } }
  for _, case in ipairs {
    { "inner", 2, true, ",x,,y\n3,c,3,d\n3,c,3,e\n" },
    { "left", 1, false, ",x,,\n1,a,,\n3,c,3,d\n3,c,3,e\n" },
    { "full", 0, true, ",x,,y\n1,a,,\n,,2,b\n3,c,3,d\n3,c,3,e\n" },
  } do
    it("gives the " .. case[1] .. " join in key order", function()
      local outputs = {}
      for i, phrase in ipairs { "L i4", "A", "R i4", "B" } do
        outputs[i] = with(
          phrase,
          { InputColumnID = ("#{Step.Input%d.%s}"):format(i < 3 and 1 or 2, phrase:sub(1, 1)) }
        )
      end
      local inputs =
        { { { "L", cachedSortKeyPosition = 1 }, "A" }, { { "R", cachedSortKeyPosition = 1 }, "B" } }
      gives(
        "L,A,R,B\n" .. case[4],
        "MergeJoin",
        { JoinType = case[2], NumKeyColumns = 1, TreatNullsAsEqual = case[3] },
        SIDES,
        inputs,
        outputs
      )
    end)
  end

  it("merges", function()
    local function mapped(key, text)
      return {
        { key, cachedSortKeyPosition = 1, properties = { OutputColumnLineageID = "#{Step.Out.Id}" } },
        with(text, { OutputColumnLineageID = "#{Step.Out.Text}" }),
      }
    end
    gives(
      "Id,Text\n,x\n,y\n1,a\n2,b\n3,c\n3,d\n3,e\n",
      "Merge",
      {},
      SIDES,
      { mapped("L", "A"), mapped("R", "B") },
      { "Id i4", "Text" }
    )
  end)

  local function cell(name, destination, label)
    return with(
      name,
      { DestinationColumn = "#{Step.Out." .. destination .. "}", PivotKeyValue = label or "" }
    )
  end
  local WIDE = { { { "Id i4", "Q1 i4", "Q2 i4", "T1", "T2" }, "Id,Q1,Q2,T1,T2\n1,5,6,a,b\n2,,7,,\n" } }

  it("unpivots", function()
    local inputs = { { cell("Id", "Id"), cell("Q1", "Qty", "2023"), cell("Q2", "Qty", "2024") } }
    gives(
      "Id,Year,Qty\n1,2023,5\n1,2024,6\n2,2024,7\n",
      "UnPivot",
      {},
      WIDE,
      inputs,
      { "Id i4", with("Year i4", { PivotKey = true }), "Qty i4" }
    )
  end)

  it("unpivots into several columns", function()
    local inputs = {
      {
        cell("Id", "Id"),
        cell("Q1", "Qty", "x"),
        cell("Q2", "Qty", "y"),
        cell("T1", "Text", "x"),
        cell("T2", "Text", "y"),
      },
    }
    gives(
      "Id,Part,Qty,Text\n1,x,5,a\n1,y,6,b\n2,y,7,\n",
      "UnPivot",
      {},
      WIDE,
      inputs,
      { "Id i4", with("Part", { PivotKey = true }), "Qty i4", "Text" }
    )
  end)

  local function pivot(lines, properties)
    local inputs = {
      {
        with("Shop", { PivotUsage = 1 }),
        with("Year", { PivotUsage = 2 }),
        with("Qty", { PivotUsage = 3 }),
      },
    }
    return "Pivot",
      properties or {},
      { { { "Shop", "Year i4", "Qty i4" }, "Shop,Year,Qty\n" .. lines } },
      inputs,
      {
        with("Shop", { SourceColumn = "#{Shop}" }),
        with("Old i4", { SourceColumn = "#{Qty}", PivotKeyValue = 2023 }),
        with("New i4", { SourceColumn = "#{Qty}", PivotKeyValue = 2024 }),
      }
  end

  it(
    "pivots, skipping unlisted keys if asked",
    function()
      gives(
        "Shop,Old,New\na,1,2\nb,,3\n",
        pivot("a,2023,1\na,2024,2\nb,2024,3\nb,1999,4\n", { PassThroughUnmatchedPivotKeys = true })
      )
    end
  )

  it("fails a pivot on a repeated or unlisted key", function()
    support.contains(dtsx.run(folder, package(pivot "a,2023,1\na,2023,2\n"), 0, 1).stderr, "same set key")
    os.execute("rm -r " .. support.quote(folder.path .. "/out"))
    support.contains(dtsx.run(folder, package(pivot "a,1999,1\n"), 0, 1).stderr, "1999")
  end)

  local PEOPLE = { { { "Name" }, "Name\nzed\nhello\nhelo\n" } }

  it("looks up fuzzily, and keeps rows without a match", function()
    folder:succeeds [=[tw.connect("sqlite:db.sqlite"):execute [[CREATE TABLE Ref AS
      SELECT CAST(7 AS INT) Id, CAST('hello' AS TEXT) Name]] ]=]
    local properties = { ReferenceTableName = "_x005B_Ref_x005D_", MinSimilarity = 0.7 }
    gives(
      "Name,Key,Score,Own\nzed,,0,0\nhello,7,1,1\nhelo,7,0.8,0.8\n",
      "FuzzyLookup",
      properties,
      PEOPLE,
      { { with("Name", { JoinToReferenceColumn = "Name", JoinType = 2 }) } },
      {
        with("Name", { ColumnType = 0, SourceInputColumnLineageID = "#{Name}" }),
        with("Key i4", { ColumnType = 0, CopyFromReferenceColumn = "Id" }),
        with("Score r4", { ColumnType = 1 }),
        with("Own r4", { ColumnType = 3, SourceInputColumnLineageID = "#{Name}" }),
      }
    )
  end)

  it(
    "groups fuzzily",
    function()
      gives(
        "In,Out,Score,Name,Clean,Own\n1,1,1,zed,zed,1\n2,2,1,hello,hello,1\n3,2,0.8,helo,hello,0.8\n",
        "FuzzyGrouping",
        { MinSimilarity = 0.7 },
        PEOPLE,
        { { with("Name", { ToBeCleaned = true, ExactFuzzy = 2 }) } },
        {
          with("In i4", { ColumnType = 1 }),
          with("Out i4", { ColumnType = 2 }),
          with("Score r4", { ColumnType = 3 }),
          with("Name", { ColumnType = 5, InputID = "#{Name}" }),
          with("Clean", { ColumnType = 6, InputID = "#{Name}" }),
          with("Own r4", { ColumnType = 4, InputID = "#{Name}" }),
        }
      )
    end
  )
end)
