local support = require "spec.support"

local SETTINGS = {
  "threads = 4",
  "threads = 1, block_size = 64",
  "threads = 4, block_size = 64",
  "threads = 4, block_size = 1000",
  "threads = 1, portable = true",
  "threads = 4, block_size = 300, portable = true",
}

local PIPELINE = [[
  local stores = tw.read_csv "stores.csv"
  local sales = tw.read_csv("sales.csv", { columns = { "Day date(dd-MM-yyyy)", "Qty int", "Price decimal(9,2)" } })
  local priced = sales:filter("Qty != 7"):derive { "Total = Qty * Price", "Each = 100 / Qty", "Up = UPPER(Note)" }
  local keyed = priced:lookup(stores, { on = "Store", add = "Key" })
  keyed:write_csv "good.csv"
]]

local NOTES = { "", '""', "plain", '"a, b"', '"two\nlines"', '5" pipe', '"say ""hi"""', "café", '"\n1,2,3,4,5\n"' }

describe("whatever the threads, block size or processor,", function()
  local folder = support.folder(before_each, after_each)

  before_each(function()
    local random = math.random
    math.randomseed(1)
    folder:write("stores.csv", support.lines("Store,Key", 95, function(i) return ("S%d,%d"):format(i, i * 3) end))
    folder:write("sales.csv", support.lines("Day,Store,Qty,Price,Note", 20000, function(i)
      local quantity = i > 5000 and random(50) == 1 and "many" or random(i > 5000 and 0 or 1, 20)
      return ("%02d-%02d-2020,S%d,%s,%d.%d,%s"):format(random(28), random(12), random(i > 5000 and 100 or 95), quantity,
        random(500), random(0, 99), NOTES[random(#NOTES)])
    end))
  end)

  local function assert_always_the_same(outcome)
    local expected = outcome "tw.settings { threads = 1 };"
    for _, settings in ipairs(SETTINGS) do
      support.same_text(expected, outcome("tw.settings { " .. settings .. " };"), settings)
    end
    return expected
  end

  it("rows, side outputs and counts are the same", function()
    local output = assert_always_the_same(function(settings)
      local counts = folder:succeeds(settings .. PIPELINE .. [[
        sales.errors:write_csv "unreadable.csv"
        priced.errors:write_csv "failed.csv"
        keyed.unmatched:write_csv "missed.csv"
        for _, step in ipairs(tw.run().steps) do
          assert(step.read > 0 and step.read == step.written + step.filtered + step.rejected, step.name)
          print(step.name, step.read, step.written, step.filtered, step.rejected)
        end]])
      return counts .. folder:shell("cat good.csv unreadable.csv failed.csv missed.csv").stdout
    end)
    support.contains(output, "read_csv 2\t20000\t")
  end)

  it("the rejects are the same", function()
    local output = assert_always_the_same(function(settings)
      return folder:succeeds(settings .. PIPELINE .. 'tw.rejects({ limit = 20000 }):write_csv "-"; tw.run()')
    end)
    support.contains(output, "\nread_csv 2,", "\nderive,", "\nlookup,")
  end)

  it("the rejects published beyond their limit are the same", function()
    assert_always_the_same(function(settings)
      local message = folder:fails(settings .. PIPELINE .. 'tw.rejects({ limit = 99 }):write_csv "bad.csv"; tw.run()')
      return message .. folder:read "bad.csv"
    end)
  end)

  it("a failure names the same row", function()
    assert_always_the_same(function(settings) return folder:fails(settings .. PIPELINE .. "tw.run()", "sales.csv") end)
  end)
end)
