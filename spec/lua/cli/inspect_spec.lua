local support = require "spec.support"

describe("tideway inspect", function()
  local folder = support.folder(before_each, after_each)

  -- What it prints must load the file as it stands.
  local function inspect(bytes, arguments)
    folder:write("in.csv", bytes)
    local result = folder:shell("tideway inspect in.csv " .. (arguments or ""))
    assert.equal(0, result.status, result.stderr)
    return result.stdout, function() return folder:csv(('tw.read_csv("in.csv", {\n%s})'):format(result.stdout)) end
  end

  local function type_of(values, arguments)
    local shown, load = inspect("A|B\n" .. table.concat(values, "|x\n") .. "|x\n", arguments)
    load()
    return shown:match '"A (.-)",([^\n]*)'
  end

  it("shows the layout", function()
    local shown, load = inspect "Sales report\n\nId;Net Price\n1;2.50\n2;10.125\n"
    support.contains(shown, "in.csv: 2 rows", "delimiter", ";", '"Id int"', '"[Net Price] decimal(5,3)"')
    assert.equal("Id,Net Price\n1,2.500\n2,10.125\n", load())
  end)

  for expected, samples in pairs {
    ["int"] = { { "0", "-5", "" } },
    ["bigint"] = { { "1", "3000000000" } },
    ["decimal(3,2)"] = { { "1.00", "2" } },
    ["double"] = { { "1.5E+03", "2" } },
    ["bool"] = { { "true", "FALSE" } },
    ["date"] = { { "2024-01-02" } },
    ["date(d/M/yyyy)"] = { { "01/02/2024", "13/02/2024" } },
    ["date(M-d-yyyy)"] = { { "01-02-2024", "2-13-2024" } },
    ["timestamp(d.M.yyyy H:mm)"] = { { "31.01.2024 09:30" } },
    ["string"] = {
      { "12", "007" },
      { "4111111111111111" },
      { ("9"):rep(45) },
      { "+4915112345678" },
      { "" },
      { "1", "x" },
    },
  } do
    it("finds " .. expected, function()
      for _, values in ipairs(samples) do
        assert.equal(expected, (type_of(values)))
      end
    end)
  end

  it("leaves dates as text when their order is undecidable", function()
    local found, remark = type_of { "01/02/2024", "03/04/2024" }
    assert.equal("string", found)
    support.contains(remark, "undecidable", "date(d/M/yyyy)", "date(M/d/yyyy)")
  end)

  it("reads numbers in a locale", function()
    assert.equal("decimal(10,2)", (type_of({ "1.234,50", "7" }, "--locale de-DE")))
    assert.equal("int", (type_of({ "1.234" }, "--locale de-DE")))
  end)

  it("judges the whole file", function()
    local shown = inspect(support.lines("A,B", 100000, function(i) return i < 100000 and i .. "," .. i or "01,0.5" end))
    support.contains(shown, '"A string", -- leading zeros', '"B decimal(6,1)"')
  end)

  it("quotes any name", function()
    local _, load = inspect '"say ""hi""",a\\b,x*,"two\nlines",[kg] int\n1,2,3,4,5\n'
    support.contains(load(), "1,2,3,4,5")
  end)

  it(
    "counts the rows that cannot be read",
    function()
      support.contains(
        inspect("A,B\n1,2\n" .. ("3\n"):rep(9), "--delimiter ,"),
        "9 more cannot be read",
        "line 3: too few"
      )
    end
  )

  it("reads JSON by the file's ending", function()
    folder:write("in.jsonl", '{"id":1,"a.b":"007","x=y":2.5}\n')
    local shown = folder:shell("tideway inspect in.jsonl").stdout
    support.contains(shown, "JSON Lines", '"id int"')
    assert.equal("id,a.b,x=y\n1,007,2.5\n", folder:csv(('tw.read_json("in.jsonl", {\n%s})'):format(shown)))
  end)
end)

describe("tideway inspect of a SQLite file that is missing", function()
  local folder = support.folder(before_each, after_each)

  it("says so, and does not make it", function()
    local result = folder:shell "tideway inspect sqlite:typo.db"
    assert.equal(1, result.status)
    support.contains(result.stderr, "sqlite:typo.db: no such file")
    assert.is_nil(folder:read "typo.db")
  end)
end)
