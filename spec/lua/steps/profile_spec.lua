local support = require "spec.support"
local tw = require "tideway"

describe("profile", function()
  local folder = support.folder(before_each, after_each)

  local function read(name, text, columns)
    folder:write(name, text)
    return tw.read_csv(folder.path .. "/" .. name, { columns = columns, delimiter = "," })
  end

  local function profile(rows, options)
    local destination = rows:profile(folder.path .. "/out.json", options)
    tw.run()
    return destination.node.profile
  end

  local function column(cells, declaration)
    local text = support.lines("Id,V", #cells, function(i) return i .. "," .. cells[i] end)
    return profile(read("in.csv", text, declaration), { columns = "V" }).columns[1]
  end

  it("describes text", function()
    local found = column { "Éva 12", "Bo 34", "", '""', "Bo 34" }
    assert.same({ 1, 1, 3, false }, { found.nulls, found.empty, found.distinct, found.unique })
    assert.same(
      { "", "Éva 12", 0, 6, 4 },
      { found.min, found.max, found.min_length, found.max_length, found.mean_length }
    )
    assert.same({ value = "Bo 34", count = 2 }, found.commonest[1])
    assert.same({ { pattern = "Aa 99", count = 3 }, { pattern = "", count = 1 } }, found.patterns)
    assert.is_nil(found.mean)
  end)

  it("describes numbers, declared or not", function()
    for _, declaration in ipairs { {}, { "V int" }, { "V double" }, { "V decimal(30,0)" } } do
      local found = column({ 9, 10, -4, 9 }, declaration)
      assert.same({ "-4", "10", 6, 15 }, { found.min, found.max, found.mean, #found.histogram })
      assert.near(math.sqrt(134 / 3), found.stddev, 1e-12)
      assert.same({ from = 9, to = 10, count = 2 }, found.histogram[14])
    end
  end)

  it("keeps its accuracy at the extremes", function()
    assert.equal(1 / 3, column({ "1e300", "1", "-1e300" }).mean)
    assert.near(1, column({ "1000000000001", "1000000000002", "1000000000003" }).stddev, 1e-12)
    assert.equal("10000000000000000", column({ "9999999999999999", "10000000000000000" }).max)
    assert.same({ { from = 0, to = 1, count = 2 } }, column({ 0, 0 }).histogram)
    assert.same({ { from = 2.4, to = 2.6, count = 1 } }, column({ 2.5 }).histogram)
  end)

  it("names the type that all the values fit", function()
    for expected, cells in pairs {
      bigint = { "1", "-20" },
      ["decimal(5,2)"] = { "123.5", "0.25" },
      ["decimal(2,1)"] = { "1.0", "2.0" },
      double = { "1e3", "2.5" },
      date = { "2024-02-29", "2023-01-01" },
      ["date(d-M-yyyy)"] = { "30-09-2023", "01-02-2024" },
      timestamp = { "2024-02-29 10:00:00" },
    } do
      assert.equal(expected, column(cells).looks_like)
    end
    for _, cells in ipairs { { "007", "12" }, { "01", "1" }, { "1", "x" }, { "01/02/2024" }, { "" } } do
      assert.is_nil(column(cells).looks_like)
    end
    assert.is_nil(column({ "1" }, "V string").looks_like)
  end)

  it("calls a column unique only with no NULL and no repeat", function()
    assert.same({ true, false, false }, { column({ 1, 2 }).unique, column({ 1, "" }).unique, column({ 1, 1 }).unique })
    assert.same({ 0, false }, { column({}).distinct, column({}).unique })
  end)

  it("checks keys, dependencies and inclusions", function()
    local rows = read("in.csv", "Zip Code,City\n1,a\n1,a\n1,b\n2,c\n,d\n", "[Zip Code] int")
    local zips = read("zips.csv", "Zip,Note\n2,x\n2,y\n", "Zip bigint")
    local found = profile(rows, {
      keys = "Zip Code, City",
      dependencies = "Zip Code -> City",
      inclusion = { { on = "Zip Code = Zip", within = zips } },
    })
    assert.equal(5, found.rows)
    assert.same({ { columns = { "Zip Code", "City" }, strength = 0.6, violations = 2 } }, found.keys)
    assert.same(
      { { determinant = { "Zip Code" }, dependent = "City", strength = 0.8, violations = 1, examples = { "1" } } },
      found.dependencies
    )
    local inclusion = found.inclusions[1]
    assert.same({ 0.25, 3, { "1" } }, { inclusion.strength, inclusion.missing, inclusion.examples })
  end)

  it("gives the same figures whatever the threads and the memory", function()
    local function line(i) return ("%d,%.3f,%x"):format(i, i * 7919 % 50021 / 7, i * 104729 % 1000003) end
    folder:write("in.csv", support.lines("Id,Amount,Code", 200000, line))
    local job = 'tw.read_csv("in.csv"):profile "out.json"; tw.run()'
    folder:succeeds(job, "--threads 1")
    local expected = folder:read "out.json"
    support.contains(expected, "50021", "100000.5")
    for _, arguments in ipairs { "--threads 5", "--threads 3 --memory 8MB" } do
      folder:succeeds(job, arguments)
      support.same_text(expected, folder:read "out.json", arguments)
    end
  end)

  it("publishes nothing when the run fails", function()
    folder:write("in.csv", "A\n1\nx\n")
    folder:fails('tw.read_csv("in.csv", { columns = "A int" }):profile "out.html"; tw.run()', "line 3")
    assert.is_nil(folder:read "out.html")
  end)
end)
