-- Compares aggregate, pivot and distinct with plain Lua, whatever the threads, block size and memory.
local support = require "spec.support"

local SETTINGS = {
  "threads = 1",
  "threads = 4, block_size = 700",
  'threads = 4, block_size = 3000, memory = "64KB"',
  'threads = 1, block_size = 20000, memory = "64KB"',
  'threads = 3, block_size = 9000, memory = "1MB"',
}
local HEADER = "K,J,L,V,T,D"
local INPUT = [[local input = tw.read_csv("in.csv", { columns = { "J int", "V int", "D double" } }) ]]

-- NULL is the empty string, as in the file.
local function random_rows(count, key_count)
  local function sometimes(value) return math.random(8) > 1 and tostring(value) or "" end
  local rows = {}
  for i = 1, count do
    local key = math.random(key_count)
    rows[i] = {
      sometimes(("k"):rep(key % 23 + 1) .. key),
      sometimes(math.random(2)),
      "t" .. math.random(3),
      sometimes(math.random(-40, 40)),
      sometimes(("w"):rep(math.random(40)) .. math.random(9)),
      ("%.17g"):format(math.random() * 10 ^ math.random(-8, 8)),
    }
  end
  return rows
end

local function group(rows, key_of)
  local groups, by_key = {}, {}
  for _, row in ipairs(rows) do
    local key = key_of(row)
    if not by_key[key] then
      by_key[key] = { key = key }
      groups[#groups + 1] = by_key[key]
    end
    table.insert(by_key[key], row)
  end
  return groups
end

local function both_keys(row) return row[1] .. "," .. row[2] end

local function summary(rows, column, convert)
  local found, seen = { count = 0, distinct = 0 }, {}
  for _, row in ipairs(rows) do
    local value = row[column] ~= "" and convert(row[column])
    if value then
      found.count, found.distinct, seen[value] = found.count + 1, found.distinct + (seen[value] and 0 or 1), true
      found.sum = type(value) == "number" and (found.sum or 0) + value or nil
      if not found.least or value < found.least then found.least = value end
      if not found.most or value > found.most then found.most = value end
    end
  end
  return found
end

local function csv(header, items, fields_of)
  return support.lines(header, #items, function(i) return table.concat(fields_of(items[i]), ",") end)
end
local function itself(row) return row end

describe("beside a model,", function()
  local folder = support.folder(before_each, after_each)

  local function always(script, expected)
    for _, settings in ipairs(SETTINGS) do
      folder:succeeds("tw.settings { " .. settings .. " }; " .. INPUT .. script .. "; tw.run()")
      for name, text in pairs(expected) do
        support.same_text(text, folder:read(name), name .. ", " .. settings)
      end
    end
  end

  for seed, key_count in ipairs { 3, 900, 1000000 } do
    describe(("with up to %d keys,"):format(key_count), function()
      local rows
      before_each(function()
        math.randomseed(seed)
        rows = random_rows(12000, key_count)
        folder:write("in.csv", csv(HEADER, rows, itself))
      end)

      it("aggregate agrees", function()
        always(
          [[input:aggregate({ by = { "K", "J" }, "n = COUNT(*)", "c = COUNT(V)", "u = COUNT(DISTINCT V)",
          "s = SUM(V)", "lo = MIN(V)", "hi = MAX(V)", "tu = COUNT(DISTINCT T)", "tlo = MIN(T)", "thi = MAX(T)",
          "f = FIRST(T)", "z = LAST(T)", "vz = LAST(V)" }):write_csv "out.csv"]],
          {
            ["out.csv"] = csv("K,J,n,c,u,s,lo,hi,tu,tlo,thi,f,z,vz", group(rows, both_keys), function(g)
              local v, t = summary(g, 4, tonumber), summary(g, 5, tostring)
              return {
                g.key,
                #g,
                v.count,
                v.distinct,
                v.sum or "",
                v.least or "",
                v.most or "",
                t.distinct,
                t.least or "",
                t.most or "",
                g[1][5],
                g[#g][5],
                g[#g][4],
              }
            end),
          }
        )
      end)

      it("doubles are added in input order", function()
        local groups = group(rows, both_keys)
        local expected = csv("s,a,hi", groups, function(g)
          local d = summary(g, 6, tonumber)
          return { ("%.17g,%.17g,%.17g"):format(d.sum, d.sum / d.count, d.most) }
        end)
        folder:write("model.csv", expected)
        always(
          [[input:aggregate({ by = { "K", "J" }, "s = SUM(D)", "a = AVG(D)", "hi = MAX(D)" })
          :drop({ "K", "J" }):write_csv "out.csv"]],
          { ["out.csv"] = folder:csv [[tw.read_csv("model.csv", { columns = "* double" })]] }
        )
      end)

      it("pivot agrees", function()
        local listed = {}
        for _, row in ipairs(rows) do
          listed[#listed + 1] = row[3] ~= "t2" and row or nil
        end
        local function pivoted(field)
          return csv("K,J,t3,t1", group(listed, both_keys), function(g)
            local cells = { t1 = {}, t3 = {} }
            for _, row in ipairs(g) do
              table.insert(cells[row[3]], row)
            end
            return { g.key, summary(cells.t3, 4, tonumber)[field] or "", summary(cells.t1, 4, tonumber)[field] or "" }
          end)
        end
        always(
          [[for name, value in pairs { sum = "SUM(V)", distinct = "COUNT(DISTINCT V)" } do
            local wide = input:pivot { by = { "K", "J" }, name = "L", value = value, labels = { "t3", "t1" } }
            wide:write_csv(name .. ".csv")
            wide.errors:aggregate("n = COUNT(*)"):write_csv(name .. "-errors.csv")
          end]],
          {
            ["sum.csv"] = pivoted "sum",
            ["distinct.csv"] = pivoted "distinct",
            ["sum-errors.csv"] = ("n\n%d\n"):format(#rows - #listed),
          }
        )
      end)

      it("distinct agrees", function()
        local firsts, repeats, seen = {}, {}, {}
        for _, row in ipairs(rows) do
          table.insert(seen[both_keys(row)] and repeats or firsts, row)
          seen[both_keys(row)] = true
        end
        always(
          [[local plain = tw.read_csv "in.csv"
          local unique = plain:distinct { "K", "J" }
          unique:write_csv "firsts.csv"
          unique.duplicates:write_csv "repeats.csv"
          plain:distinct({ "K", "J" }):write_csv "alone.csv"]],
          {
            ["firsts.csv"] = csv(HEADER, firsts, itself),
            ["alone.csv"] = csv(HEADER, firsts, itself),
            ["repeats.csv"] = csv(HEADER, repeats, itself),
          }
        )
      end)

      it("a stream can be looked up in its own aggregate", function()
        local sizes = {}
        for _, g in ipairs(group(rows, both_keys)) do
          sizes[g.key] = #g
        end
        always(
          [[local key = { "K", "J" }
          input:lookup(input:aggregate { by = key, "n = COUNT(*)" }, { on = key, nulls_match = true })
            :select("n"):write_csv "out.csv"]],
          { ["out.csv"] = csv("n", rows, function(row) return { sizes[both_keys(row)] } end) }
        )
      end)
    end)
  end

  it("a pivot with thousands of labels stays within the budget", function()
    folder:write("in.csv", support.lines("K,L", 3000, function(i) return i % 1500 .. "," .. i % 2000 + 1 end))
    local output = folder:succeeds [[tw.settings { memory = "4MB", threads = 2 }
      local labels = {}
      for i = 1, 2000 do labels[i] = i end
      tw.read_csv("in.csv"):pivot({ by = "K", name = "L", value = "COUNT(*)", labels = labels, prefix = "n" })
        :filter("n2 > 0"):select({ "K", "n2", "n1502" }):write_csv "out.csv"
      print(tw.run().memory)]]
    assert.equal("K,n2,n1502\n1,1,1\n501,1,0\n", folder:read "out.csv")
    assert.is_true(tonumber(output) < 16 * 2 ^ 20, output)
  end)

  it("one huge group counts its distinct values within the budget", function()
    folder:write("in.csv", support.lines("V", 600000, function(i) return "value " .. i * 7919 % 400009 end))
    local output = folder:succeeds [[tw.settings { memory = "4MB", threads = 2, block_size = 16000 }
      tw.read_csv("in.csv"):aggregate({ "n = COUNT(*)", "u = COUNT(DISTINCT V)" }):write_csv "out.csv"
      print(tw.run().memory)]]
    assert.equal("n,u\n600000,400009\n", folder:read "out.csv")
    assert.is_true(tonumber(output) < 10 * 2 ^ 20, output)
  end)
end)
