local support = require "spec.support"

describe("sort", function()
  local folder = support.folder(before_each, after_each)

  it("is stable, with NULL lowest, in both directions", function()
    local rows = 'tw.rows({ "k int", "v" }, { { 10, "a" }, { nil, "b" }, { -9, "c" }, { 10, "d" }, { 9, "e" } })'
    assert.equal("k,v\n,b\n-9,c\n9,e\n10,a\n10,d\n", folder:csv(rows .. ':sort("k")'))
    assert.equal("k,v\n10,a\n10,d\n9,e\n-9,c\n,b\n", folder:csv(rows .. ':sort("K DESC")'))
  end)

  it("orders text by code point, without case, or by a locale", function()
    local rows = 'tw.rows("s", { { "b" }, { "Ä" }, { "B" }, { "a" }, { "" }, { "ab" } })'
    assert.equal('s\n""\nB\na\nab\nb\nÄ\n', folder:csv(rows .. ':sort("s")'))
    assert.equal('s\n""\na\nab\nb\nB\nÄ\n', folder:csv(rows .. ':sort { "s", ignore_case = true }'))
    assert.equal('s\n""\na\nÄ\nab\nb\nB\n', folder:csv(rows .. ':sort("s", { locale = "de-DE" })'))
  end)

  it("orders every type by its value", function()
    for type, sorted in pairs {
      bigint = { "-9223372036854775808", "-257", "-256", "-1", "0", "255", "256", "9223372036854775807" },
      ["decimal(38,1)"] = { "-" .. ("9"):rep(37) .. ".0", "-922337203685477580.9", "0.5", "922337203685477580.8" },
      double = { "-1500", "-0.5", "0", "0.001", "2" },
      timestamptz = { "2024-01-01 10:00:00+02:00", "2024-01-01 09:00:00+00:00" },
      bytes = { "00", "0000", "0F", "F0" },
    } do
      local reversed = support.lines("x", #sorted, function(i) return sorted[#sorted + 1 - i] end)
      folder:write("in.csv", reversed)
      local actual = folder:csv(('tw.read_csv("in.csv", { columns = "x %s" }):sort("x")'):format(type))
      assert.equal("x\n" .. table.concat(sorted, "\n") .. "\n", actual)
    end
  end)

  it("asks for the type of an undeclared column of numbers", function()
    folder:write("in.csv", "n\n10\n9\n")
    folder:fails('tw.read_csv("in.csv"):sort "n"', "job.lua:1:", "looks like numbers", '"n string"')
    assert.equal("n\n10\n9\n", folder:csv 'tw.read_csv("in.csv", { columns = "n string" }):sort("n")')
  end)

  for seed = 1, 4 do
    it("agrees with a plain model whatever the threads and memory, seed " .. seed, function()
      math.randomseed(seed)
      local rows, stem, spread = {}, ("x"):rep(seed * 9 - 9), 10 ^ seed
      for i = 1, 6000 do
        local text = math.random(20) > 1 and stem .. ("ab"):rep(math.random(0, 3)) .. math.random(spread) or nil
        local padding = ("p"):rep(math.random(500) == 1 and 40000 or 1)
        rows[i] = { s = text, n = math.random(9) > 1 and math.random(-spread, spread) or nil, i = i, padding = padding }
      end
      local function lines()
        return support.lines(
          "s,n,i,p",
          #rows,
          function(i) return table.concat({ rows[i].s or "", rows[i].n or "", rows[i].i, rows[i].padding }, ",") end
        )
      end
      folder:write("in.csv", lines())
      table.sort(rows, function(a, b)
        if a.s ~= b.s then return (a.s or "") < (b.s or "") end
        if a.n ~= b.n then return (a.n or -math.huge) > (b.n or -math.huge) end
        return a.i < b.i
      end)
      for _, settings in ipairs {
        "threads = 1",
        "threads = 4, block_size = 900",
        'threads = 3, memory = "64KB", block_size = 2000',
        'threads = 2, memory = "2MB", block_size = 5000',
      } do
        local script =
          'tw.settings { %s }; tw.read_csv("in.csv", { columns = { "s string", "n int" } }):sort { "s", "n desc" }'
        support.same_text(lines(), folder:csv(script:format(settings)), settings)
      end
    end)
  end

  it("says so when the temporary folder cannot take the rows, and publishes nothing", function()
    folder:write("in.csv", support.lines("s", 50000, function(i) return "row " .. i % 977 end))
    folder:script 'tw.settings { temp = "." }; tw.read_csv("in.csv"):sort("s"):limit(1):write_csv "out.csv"; tw.run()'
    local result = folder:shell "ulimit -f 100; tideway run job.lua --memory 64KB"
    assert.equal(1, result.status)
    support.contains(result.stderr, "sort: ", "temporary folder .", "--memory")
    assert.same({ "in.csv", "job.lua" }, folder:list())
  end)
end)
