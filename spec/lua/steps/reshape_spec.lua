local support = require "spec.support"

local SETTINGS = {
  "threads = 1",
  "threads = 4, block_size = 64",
  'threads = 3, block_size = 3000, memory = "1MB"',
}
local COUNT = 6000
local INPUT = 'local s = tw.read_csv("in.csv", { columns = { "Id int", "V* int" } });'

describe("against a plain model,", function()
  local folder, rows = support.folder(before_each, after_each), {}

  local function line(row) return table.concat({ row.id, row.note, row[1] or "", row[2] or "", row[3] or "" }, ",") end

  before_each(function()
    math.randomseed(4)
    folder:write(
      "in.csv",
      support.lines("Id,Note,V1,V2,V3", COUNT, function(i)
        rows[i] = { id = i, note = ("n"):rep(math.random(0, 300)) }
        for k = 1, 3 do
          rows[i][k] = math.random(3) > 1 and math.random(20) or nil
        end
        return line(rows[i])
      end)
    )
  end)

  local function each(make)
    local lines = {}
    for _, row in ipairs(rows) do
      make(row, function(text) lines[#lines + 1] = text .. "\n" end)
    end
    return table.concat(lines)
  end
  local function where(test)
    return each(function(row, add) return test(row) and add(line(row)) end)
  end

  local function check(script, expected)
    for _, settings in ipairs(SETTINGS) do
      local output = folder:csv(("tw.settings { %s }; %s %s"):format(settings, INPUT, script))
      support.same_text(expected, output:match "\n(.*)", settings)
    end
  end

  it("split gives each row to the first true branch, and union stacks them", function()
    local function branch(row) return (row[1] or 0) > 10 and 1 or (row[2] or 99) < 8 and 2 or 3 end
    local function rows_of(number)
      return where(function(row) return branch(row) == number end)
    end
    check('local a, b, c = s:split { "V1 > 10", "V2 < 8" }; c:union(a, b)', rows_of(3) .. rows_of(1) .. rows_of(2))
  end)

  it("a stream's union with itself is numbered, and limited", function()
    local function numbered(first, last)
      return each(function(row, add) return row.id <= last and add(line(row) .. "," .. first + row.id) end)
    end
    check('s:union(s):number "N"', numbered(0, COUNT) .. numbered(COUNT, COUNT))
    check(
      ('s:union(s):limit(%d):number("N", { start = -4 })'):format(COUNT + 7),
      numbered(-5, COUNT) .. numbered(COUNT - 5, 7)
    )
    check('s:union(s):limit(3):number "N"', numbered(0, 3))
  end)

  it("merge puts sorted branches back together", function()
    check('local a, b, c = s:split { "V1 > 10", "V2 < 8" }; b:merge(c, a, "Id")', where(function() return true end))
  end)

  it("unpivot keeps each row's cells together", function()
    local function cells(keep_nulls)
      local number = 0
      return each(function(row, add)
        for k = 1, 3 do
          if row[k] or keep_nulls then
            number = number + 1
            add(("%d,%s,%d,%s,%d"):format(row.id, row.note, k, row[k] or "", number))
          end
        end
      end)
    end
    check('s:unpivot({ columns = "V*" }):number "N"', cells(false))
    check('s:unpivot({ columns = "V*", keep_nulls = true }):number "N"', cells(true))
    check('s:unpivot({ columns = "V*" }):limit(2):number "N"', cells(false):match "^.-\n.-\n")
  end)

  for size, slack in pairs { ["rows = 600"] = 0, ["percent = 10"] = 100 } do
    it("sample with " .. size .. " parts the rows evenly, by its seed alone", function()
      local function ids(seed)
        return folder:csv(("%s s:sample({ %s, seed = %d }):select 'Id'"):format(INPUT, size, seed))
      end
      local chosen, count, early = {}, 0, 0
      for id in ids(1):gmatch "%d+" do
        chosen[tonumber(id)], count, early = true, count + 1, early + (tonumber(id) <= COUNT / 2 and 1 or 0)
      end
      assert.near(600, count, slack)
      assert.near(300, early, 70)
      assert.not_equal(ids(1), ids(2))
      check(
        ("local t = s:sample { %s, seed = 1 }; t:union(t.rest)"):format(size),
        where(function(row) return chosen[row.id] end) .. where(function(row) return not chosen[row.id] end)
      )
    end)
  end

  it(
    "rows that waited at one fork can wait again at the next",
    function()
      assert.equal(
        "n\n1\n2\n1\n2\n",
        folder:csv [[local s = tw.rows("n int", { { 1 }, { 2 } }); s = s:join(s, { on = "n" }); s:union(s)]]
      )
    end
  )

  it("forks that meet again keep to the budget", function()
    local memory = folder:succeeds('tw.settings { threads = 2, block_size = 16384, memory = "4MB" };' .. INPUT .. [[
      for _ = 1, 5 do s = s:union(s) end
      local a, b = s:split "V1 > 10"
      a:union(b):sample({ rows = 190000 }):write_csv "out.csv"
      print(tw.run().memory)]])
    assert.is_true(#folder:read "out.csv" > 28e6)
    assert.is_true(tonumber(memory) < 14e6, memory)
  end)
end)
