local support = require "spec.support"

describe("join", function()
  local folder = support.folder(before_each, after_each)

  -- The script for a join of left.csv with right.csv, with the result in `s`.
  local function join(left, right, options, left_columns, right_columns)
    folder:write("left.csv", left)
    folder:write("right.csv", right)
    return ([[local right = tw.read_csv("right.csv", { columns = %s })
      local s = tw.read_csv("left.csv", { columns = %s }):join(right, { %s })
      ]]):format(right_columns or "nil", left_columns or "nil", options)
  end

  local function output(...) return folder:csv(join(...) .. "s") end
  local function refused(script, ...) return folder:fails(script .. 's:write_csv "out.csv"; tw.run()', ...) end

  local LEFT, RIGHT = "k,a\nx,1\ny,2\n,3\n", "b,k\n4,z\n5,x\n6,\n7,x\n"

  it("keeps the left order, and gives right-only rows last with their key", function()
    assert.equal("k,a,b\nx,1,5\nx,1,7\ny,2,\n,3,\nz,,4\n,,6\n", output(LEFT, RIGHT, 'on = "k", kind = "full"'))
    assert.equal("b\n5\n7\n\n\n4\n6\n", folder:csv(join(LEFT, RIGHT, 'on = "k", kind = "full"') .. 's:select "b"'))
  end)

  it(
    "keeps both keys if their names differ",
    function() assert.equal("k,j\nx,x\ny,\n,z\n", output("k\nx\ny\n", "j\nz\nx\n", 'on = "k = j", kind = "full"')) end
  )

  it(
    "fails on an unmatched row that nothing reads",
    function()
      refused(join(LEFT, RIGHT, 'on = "k"'), "left.csv", "line 3", "no match in the right side's k", ".unmatched")
    end
  )

  it("names both partners of a row that may have one", function()
    refused(join(LEFT, RIGHT, 'on = "k", kind = "left", matches = "one"'), "left.csv", "line 2", "lines 3 and 5")
    assert.equal("k,b\nz,4\n", output("k\nz\n", RIGHT, 'on = "k", matches = "one"'))
  end)

  it("crosses every row with every row, and loses none to an empty side", function()
    assert.equal("a,b\n1,x\n1,y\n2,x\n2,y\n", output("a\n1\n2\n", "b\nx\ny\n", 'kind = "cross"'))
    refused(join("a\n1\n", "b\n", 'kind = "cross"'), "the right side has no rows")
  end)

  it(
    "matches without regard to case and spaces if asked",
    function()
      assert.equal("k,b\n É ,1\n", output("k\n É \n", "k,b\né,1\n", 'on = "k", ignore_case = true, trim = true'))
    end
  )

  it("gives a full join's key a type that holds both sides", function()
    local function keys(left, right, a, b)
      return output("k\n" .. left, "k\n" .. right, 'on = "k", kind = "full"', '"k ' .. a .. '"', '"k ' .. b .. '"')
    end
    assert.equal("k\n1.00\n2.00\n2.50\n", keys("1\n2\n", "2.5\n1\n", "int", "decimal(5,2)"))
    assert.equal("k\n1\n4294967297\n", keys("1\n", "4294967297\n1\n", "int", "bigint"))
    assert.equal("k\n0.5\n2\n", keys("0.5\n", "2\n0.5\n", "double", "decimal(5,2)"))
    assert.equal("k\na\nabc\n", keys("a\n", "abc\n", "string(1)", "string(3)"))
    refused(
      join("k\n1\n", "k\n" .. ("9"):rep(38), 'on = "k", kind = "full"', '"k decimal(5,2)"', '"k decimal(38,0)"'),
      "right.csv",
      "line 2",
      "one type"
    )
  end)

  it("refuses a wrong plan", function()
    folder:fails(join("k,v\n", "k,V\n", 'on = "k"'), "job.lua:2", "two columns", "rename")
    folder:fails(join(LEFT, RIGHT, 'on = "k"', '"k int"'), "job.lua:2", "different types")
    folder:fails(join(LEFT, RIGHT, ""), "on must name the key")
    folder:fails(join(LEFT, RIGHT, 'on = "k", kind = "cross"'), "takes no")
  end)

  local SETTINGS = {
    "threads = 1",
    "threads = 4, block_size = 300",
    'threads = 1, memory = "64KB"',
    'threads = 3, block_size = 1000, memory = "64KB"',
    'threads = 2, block_size = 4096, memory = "1MB"',
  }

  -- Runs a script under each of the settings, and expects the same files.
  local function always(script, files)
    for _, settings in ipairs(SETTINGS) do
      folder:succeeds(("tw.settings { %s }; %s; tw.run()"):format(settings, script))
      for name, expected in pairs(files) do
        support.same_text(expected, folder:read(name), script .. " with " .. settings)
      end
    end
  end

  -- Rows are { key, value }, and an empty key is NULL.
  local function random_rows(count, key_count, hot_share)
    local rows = {}
    for i = 1, count do
      local draw = math.random()
      local key = draw < 0.01 and "" or draw < 0.01 + hot_share and "hot" or "k" .. math.random(key_count)
      rows[i] = { key, i .. ("-"):rep(math.random(0, 20)) }
    end
    return rows
  end

  local function csv(header, rows)
    return support.lines(header, #rows, function(i) return table.concat(rows[i], ",") end)
  end

  local function model(left, right, kind, matches, nulls_match)
    local partners, seen, paired, unmatched = {}, {}, {}, {}
    for _, row in ipairs(right) do
      local list = matches ~= "last" and partners[row[1]] or {}
      if matches == "all" or not list[1] then list[#list + 1] = row end
      partners[row[1]] = (row[1] ~= "" or nulls_match) and list or nil
    end
    for _, row in ipairs(left) do
      seen[row[1]] = partners[row[1]]
      for _, partner in ipairs(partners[row[1]] or kind ~= "inner" and { { "", "" } } or {}) do
        paired[#paired + 1] = { row[1], row[2], partner[2] }
      end
      if kind == "inner" and not partners[row[1]] then unmatched[#unmatched + 1] = row end
    end
    for _, row in ipairs(kind == "full" and right or {}) do
      if not seen[row[1]] then paired[#paired + 1] = { row[1], "", row[2] } end
    end
    return { ["out.csv"] = csv("k,a,b", paired), ["unmatched.csv"] = csv("k,a", unmatched) }
  end

  local WRITE = 's:write_csv "out.csv"; s.unmatched:write_csv "unmatched.csv"'

  local function agrees(left, right, kind, matches, nulls_match)
    local options = ('on = "k", kind = %q, matches = %q, nulls_match = %s'):format(kind, matches, nulls_match)
    always(join(csv("k,a", left), csv("k,b", right), options) .. WRITE, model(left, right, kind, matches, nulls_match))
  end

  for seed, kind in ipairs { "inner", "left", "full" } do
    it("agrees with a model as a " .. kind .. " join", function()
      math.randomseed(seed)
      for _, matches in ipairs { "all", "first" } do
        for _, nulls_match in ipairs { false, true } do
          agrees(random_rows(2000, 2500, 0), random_rows(3000, 2500, 0), kind, matches, nulls_match)
        end
      end
      agrees({}, random_rows(500, 100, 0), kind, "all", false)
      agrees(random_rows(500, 100, 0), {}, kind, "all", false)
    end)
  end

  it("agrees with the model on a hot key", function()
    math.randomseed(4)
    agrees(random_rows(300, 20000, 0.02), random_rows(40000, 20000, 0.3), "full", "all", false)
  end)

  it("agrees with the model on very wide rows", function()
    math.randomseed(5)
    local left, right = random_rows(20, 12, 0), random_rows(30, 15, 0)
    for i = 1, 20, 3 do
      left[i][2], right[i][2] = ("l"):rep(20000 * i), ("r"):rep(16000 * i)
    end
    left[2][1], right[2][1] = ("k"):rep(70000), ("k"):rep(70000)
    agrees(left, right, "full", "all", false)
  end)

  it("agrees with the model when a stream is joined with itself", function()
    math.randomseed(6)
    local rows = random_rows(3000, 1500, 0)
    folder:write("in.csv", csv("k,a", rows))
    for _, kind in ipairs { "inner", "full" } do
      local script = 'local t = tw.read_csv "in.csv"; local s = t:join(t:rename "b = a", { on = "k", kind = %q }); '
      always(script:format(kind) .. WRITE, model(rows, rows, kind, "all"))
    end
  end)

  it("agrees with the model as a lookup", function()
    math.randomseed(7)
    local left, right = random_rows(2000, 2500, 0), random_rows(3000, 2500, 0.1)
    for _, choice in ipairs { "first", "last" } do
      local script = join(csv("k,a", left), csv("k,b", right), ('on = "k", duplicates = %q'):format(choice))
      always(script:gsub(":join", ":lookup") .. WRITE, model(left, right, "inner", choice))
    end
  end)

  it("reports the same first error and the same rejects, whatever the settings", function()
    local left = support.lines("k,a", 3000, function(i) return ("k%d,%s"):format(i, i % 700 == 0 and "bad" or i) end)
    local right = support.lines("k,b", 4000, function(i) return ("k%d,%d"):format(i % 500 == 0 and i - 9 or i, i) end)
    local function fails(script, ...)
      for _, settings in ipairs(SETTINGS) do
        refused(("tw.settings { %s }; %s"):format(settings, script), ...)
      end
    end
    local script = join(left, right, 'on = "k"', '"a int"')
    fails(script, "left.csv", "line 501", "no match")
    fails(script:gsub(":join", ":lookup"), "right.csv", "line 501", "already, on line 492")
    fails(script:gsub('on = "k"', '%0, matches = "one"'), "left.csv", "line 492", "lines 492 and 501")
    always(
      script .. 's:discard(); tw.rejects { limit = 99 }:select("Line"):write_csv "rejects.csv"',
      { ["rejects.csv"] = "Line\n501\n701\n1001\n1401\n1501\n2001\n2101\n2501\n2801\n3001\n" }
    )
  end)

  it("stops at a limit within the partners of one row", function()
    local many = support.lines("b", 9000, tostring)
    always(
      join("a\nx\ny\n", many, 'kind = "cross"') .. 's:limit(5000):write_csv "out.csv"',
      { ["out.csv"] = support.lines("a,b", 5000, function(i) return "x," .. i end) }
    )
  end)

  it("says so when it cannot spill", function()
    local script = join("k\n1\n", support.lines("k", 50000, tostring), 'on = "k"')
    refused('tw.settings { memory = "64KB", temp = "missing" }; ' .. script, "missing")
  end)
end)
