local dtsx = require "spec.support.dtsx"
local support = require "spec.support"

describe("imported row transformations", function()
  local folder = support.folder(before_each, after_each)

  local COLUMNS = { "Id i4", "Name wstr(6)", "Qty wstr(5)" }

  ---Runs the components on three rows. `sinks` lists, for each output, the columns that go to the file of its name.
  local function run(components, sinks, run_status, file)
    folder:write("in.csv", file and file.text or "Id,Name,Qty\n1,Ann,7\n2,Robert,x\n3,,12\n")
    local source = {
      connection = "In",
      dtsx.output("Out", COLUMNS, {
        dtsx.external "Id i4",
        dtsx.external "Name wstr(6)",
        dtsx.external "Qty wstr(5)",
      }),
      properties = { RetainNulls = true },
    }
    table.insert(components, 1, dtsx.component("Read", "FlatFileSource", source))
    local package = { dtsx.flat_file("In", "in.csv", COLUMNS, file and file.attributes), dtsx.variable("Seen", 0) }
    for from, columns in pairs(sinks) do
      local externals = {}
      for i, column in ipairs(columns) do
        externals[i] = dtsx.external(column)
      end
      table.insert(package, dtsx.flat_file(from, from .. ".csv", columns, { TextQualifier = "_x003C_none_x003E_" }))
      table.insert(
        components,
        dtsx.component(
          "Write " .. from,
          "FlatFileDestination",
          { connection = from, properties = { Overwrite = true }, dtsx.input("In", from, columns, externals) }
        )
      )
    end
    table.insert(package, dtsx.flow("Flow", components))
    folder:shell "rm -rf out"
    return dtsx.run(folder, dtsx.package(package), 0, run_status)
  end
  local function rows(from) return (folder:read(from .. ".csv"):gsub("^.-\n", "", 1):gsub("\n", ";")) end

  it("take a data flow with more components than Lua has locals", function()
    local chain, from = {}, "Read.Out"
    for i = 1, 250 do
      chain[i] = dtsx.component("Count" .. i, "RowCount", {
        properties = { VariableName = "User::Seen" },
        dtsx.input("In", from, {}),
        dtsx.output("Out", {}),
      })
      from = "Count" .. i .. ".Out"
    end
    run(chain, { [from] = { "Id" } })
    assert.equal("1;2;3;", rows(from))
  end)

  local function computed(column, text, on_error, on_truncation)
    return {
      column,
      usageType = "readWrite",
      errorRowDisposition = on_error,
      truncationRowDisposition = on_truncation,
      properties = { Expression = text, FriendlyExpression = text:gsub("#{(.-)}", "%1"):gsub("%[(%u+)%]", "%1") },
    }
  end
  local function error_output()
    return dtsx.output(
      "Bad",
      { { "ErrorCode i4", specialFlags = 1 }, { "ErrorColumn i4", specialFlags = 2 } },
      { isErrorOut = true, synchronousInputId = true }
    )
  end
  local function step(class, replaced, added, from, name)
    return dtsx.component(name or "Step", class, {
      dtsx.input("In", from or "Read", replaced),
      dtsx.output("Out", added, { synchronousInputId = true }),
      error_output(),
    })
  end

  it("let every expression see the input values, in the declared types", function()
    local replaced = { computed("Id", "#{Id} * 1.6"), computed("Qty", "(DT_WSTR,5)#{Id}") }
    run(
      { step("DerivedColumn", replaced, { computed("Loud wstr(9)", '[UPPER](#{Name}) + "#1["') }) },
      { ["Step.Out"] = { "Id", "Qty", "Loud" } }
    )
    assert.equal("2,1,ANN#1[;3,2,ROBERT#1[;5,3,;", rows "Step.Out")
    assert.truthy(folder:read("out/Package.lua"):find('UPPER(Name) + "#1["', 1, true))
  end)

  it("tell columns of one name apart", function()
    run({
      step("DerivedColumn", {}, { computed("Id i4", "#{Id} * 10") }, "Read", "First"),
      step("DerivedColumn", {}, { computed("Next i4", "#{Id} + 1") }, "First"),
    }, { ["Step.Out"] = { "Next" } })
    assert.equal("11;21;31;", rows "Step.Out")
  end)

  it("keep each column's own dispositions, and redirect rows as they came", function()
    run({
      step("DerivedColumn", { computed("Name", '#{Name} + "!"', "FailComponent", "RedirectRow") }, {
        computed("Short wstr(3)", '(DT_WSTR,2)#{Name} + "."', "FailComponent", "IgnoreFailure"),
        computed("Share i4", "6 / (#{Id} - 1)", "IgnoreFailure"),
      }),
    }, { ["Step.Out"] = { "Name", "Short", "Share" }, ["Step.Bad"] = { "Id", "Name" } })
    assert.equal("Ann!,An.,;,,3;", rows "Step.Out")
    assert.equal("2,Robert;", rows "Step.Bad")
  end)

  it("fail on a truncation although errors are ignored", function()
    local added = { computed("Short wstr(3)", "(DT_WSTR,3)#{Name}", "IgnoreFailure", "FailComponent") }
    assert.matches("Robert", run({ step("DerivedColumn", {}, added) }, { ["Step.Out"] = { "Short" } }, 1).stderr)
  end)

  it("convert", function()
    run({
      step("DataConvert", {}, {
        {
          "Number i4",
          errorRowDisposition = "RedirectRow",
          properties = { SourceInputColumnLineageID = "#{Qty}" },
        },
        {
          "Cut str(2)",
          truncationRowDisposition = "IgnoreFailure",
          properties = { SourceInputColumnLineageID = "#{Name}" },
        },
      }),
    }, { ["Step.Out"] = { "Number", "Cut" }, ["Step.Bad"] = { "Qty" } })
    assert.equal("7,An;12,;", rows "Step.Out")
    assert.equal("x;", rows "Step.Bad")
  end)

  it("convert by their own locale, and not by that of the file", function()
    local column = { "Number numeric(9,3)", properties = { SourceInputColumnLineageID = "#{Qty}" } }
    local german = { text = "Id,Name,Qty\n1,Ann,1.234\n", attributes = { LocaleID = 1031 } }
    run({ step("DataConvert", {}, { column }) }, { ["Step.Out"] = { "Number" } }, 0, german)
    assert.equal("1.234;", rows "Step.Out")
  end)

  it("convert a date with no separators, under FastParse", function()
    local text = computed("Text wstr(10)", '#{Name} == "Ann" ? "20180501" : "2019-06-02"')
    local fast = { SourceInputColumnLineageID = "#{Text}", FastParse = "true" }
    run({
      step("DerivedColumn", {}, { text }, "Read", "Make"),
      step("DataConvert", {}, { { "Day dbDate", properties = fast } }, "Make"),
    }, { ["Step.Out"] = { "Day" } })
    assert.equal("2018-05-01;2019-06-02;;", rows "Step.Out")
  end)

  it("copy, change case and audit", function()
    run({
      step("CopyMap", {}, { { "Copy", properties = { copyColumnId = "#{Name}" } } }, "Read", "Copy"),
      step(
        "CharacterMap",
        { { "Name", usageType = "readWrite", properties = { MapFlags = 512 } } },
        { { "Low", properties = { MapFlags = 256, InputColumnLineageId = "#{Name}" } } },
        "Copy",
        "Map"
      ),
      step("Lineage", {}, { { "Task", properties = { LineageItemSelected = 7 } } }, "Map"),
    }, { ["Step.Out"] = { "Copy", "Name", "Low", "Task" }, ["Step.Bad"] = { "Id" } })
    assert.equal("Ann,ANN,ann,Flow;Robert,ROBERT,robert,Flow;,,,Flow;", rows "Step.Out")
    assert.equal("", rows "Step.Bad")
  end)

  local function split(on_error)
    local function case(name, order, text, disposition)
      return dtsx.output(
        name,
        {},
        { errorRowDisposition = disposition, properties = { Expression = text, EvaluationOrder = order } }
      )
    end
    return dtsx.component("Step", "ConditionalSplit", {
      dtsx.input("In", "Read"),
      case("Named", 1, '#{Name} != ""', on_error),
      case("First", 0, "#{Id} == 1"),
      dtsx.output("Rest", {}, { properties = { IsDefaultOut = true } }),
      error_output(),
    })
  end

  it("split in the order of evaluation, where a NULL condition is an error", function()
    local sinks = { ["Step.Named"] = { "Id" }, ["Step.Rest"] = { "Id" }, ["Step.Bad"] = { "Id" } }
    assert.matches("NULL", run({ split "FailComponent" }, sinks, 1).stderr)
    run({ split "RedirectRow" }, sinks)
    assert.same({ "2;", "", "3;" }, { rows "Step.Named", rows "Step.Rest", rows "Step.Bad" })
    run({ split "IgnoreFailure" }, sinks)
    assert.same({ "2;", "3;", "" }, { rows "Step.Named", rows "Step.Rest", rows "Step.Bad" })
  end)

  it("multicast, count, and unite by the mappings", function()
    local function mapped(old, new)
      return { old, properties = { OutputColumnLineageID = "#{Step.Out." .. new .. "}" } }
    end
    run({
      dtsx.component(
        "Both",
        "Multicast",
        { dtsx.input("In", "Read"), dtsx.output "A", dtsx.output "B", dtsx.output "C" }
      ),
      dtsx.component(
        "Count",
        "RowCount",
        { properties = { VariableName = "User::Seen" }, dtsx.input("In", "Both.B"), dtsx.output "Out" }
      ),
      dtsx.component("Step", "UnionAll", {
        dtsx.input("One", "Both.A", { mapped("Id", "Key"), mapped("Name", "Text") }),
        dtsx.input("Two", "Count", { mapped("Qty", "Text") }),
        dtsx.output("Out", { "Key i4", "Text", "Never i4" }),
      }),
    }, { ["Step.Out"] = { "Key", "Text", "Never" } })
    assert.equal("1,Ann,;2,Robert,;3,,;,7,;,x,;,12,;", rows "Step.Out")
    assert.truthy(folder:read("out/Package.lua"):find(':count("Seen")', 1, true))
  end)

  it("sample", function()
    for class, case in pairs { RowSampling = { 2, 4, 2 }, PctSampling = { 100, 6, 0 } } do
      run({
        dtsx.component("Step", class, {
          properties = { SamplingValue = case[1], SamplingSeed = 0 },
          dtsx.input("In", "Read"),
          dtsx.output("No", {}, { properties = { Selected = false } }),
          dtsx.output("Yes", {}, { properties = { Selected = true } }),
        }),
      }, { ["Step.Yes"] = { "Id" }, ["Step.No"] = { "Id" } })
      assert.same({ case[2], case[3] }, { #rows "Step.Yes", #rows "Step.No" })
    end
  end)
end)
