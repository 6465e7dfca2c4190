local support = require "spec.support"

describe("grouping", function()
  local folder = support.folder(before_each, after_each)
  local SALES = [[tw.rows({ "Store", "Qty int", "Price decimal(9,2)", "Note" }, {
    { "b", 1, "1.00" }, { nil, 2, "0.10", "x" }, { "B", 0, "2.50", "Zug" }, { "b", 4, "0.01", "Äpfel" }, { nil },
    { "c" }, { "b", 4, "0.01", "zebra" } })]]
  local function sales(steps) return folder:csv(SALES .. steps) end

  describe("aggregate", function()
    it(
      "gives groups in order of first appearance, with NULL as a key",
      function()
        assert.equal(
          "Store,N,Q,D,S,A,M\nb,3,3,2,1.08,3,0.340000\n,2,1,1,0.20,2,0.100000\nB,1,1,1,0.00,0,2.500000\nc,1,0,0,,,\n",
          sales [[:aggregate { by = "Store", "N = COUNT(*)", "Q = count(Qty)", "D = COUNT(DISTINCT Qty)",
          "S = SUM(Qty * Price)", "A = AVG(Qty)", "M = AVG(Price)" }]]
        )
      end
    )

    it(
      "types its results",
      function()
        assert.equal(
          "bigint bigint decimal(38,2) double decimal(38,6) decimal(9,2) ",
          folder:succeeds(
            "for _, column in ipairs("
              .. SALES
              .. [[:aggregate { "a = COUNT(*)", "b = SUM(Qty)", "c = SUM(Price)",
          "d = AVG(Qty)", "e = AVG(Price)", "f = MIN(Price)" }:columns()) do io.write(column.type, " ") end]]
          )
        )
      end
    )

    it(
      "rounds a decimal mean's halves away from zero",
      function()
        assert.equal(
          "K,A\np,0.000001\nn,-0.000001\n",
          folder:csv [[tw.rows({ "K", "V decimal(9,6)" },
        { { "p", "0.000001" }, { "p", 0 }, { "n", "-0.000001" }, { "n", 0 } }):aggregate { by = "K", "A = AVG(V)" }]]
        )
      end
    )

    it("gives one row for no input, unless there is a key", function()
      assert.equal("N,S\n0,\n", sales [[:filter("Qty > 9"):aggregate { "N = COUNT(*)", "S = SUM(Qty)" }]])
      assert.equal("Store,N\n", sales [[:filter("Qty > 9"):aggregate { by = "Store", "N = COUNT(*)" }]])
    end)

    it("ignores case if asked, and keeps the first spelling", function()
      assert.equal("Store\nb\n\nc\n", (sales([[:aggregate { by = "Store", ignore_case = true }]]):gsub('""', "")))
      assert.equal("N\n2\n", sales [[:aggregate { "N = COUNT(DISTINCT Store)", ignore_case = true }]])
    end)

    it("orders text by code point or by locale", function()
      assert.equal("A,Z\nZug,Äpfel\n", sales [[:aggregate { "A = MIN(Note)", "Z = MAX(Note)" }]])
      assert.equal("A,Z\nÄpfel,Zug\n", sales [[:aggregate { "A = MIN(Note)", "Z = MAX(Note)", locale = "de-DE" }]])
    end)

    it("leaves a row that fails out of every measure", function()
      assert.equal("N,S\n6,14\nQty,ErrorLine,ErrorColumn\n0,3,S\n", folder:succeeds("local totals = " .. SALES .. [[
        :aggregate { "N = COUNT(*)", "S = SUM(7 / Qty + Qty / 4)" }
        totals:write_csv "-"
        totals.errors:select({ "Qty", "ErrorLine", "ErrorColumn" }):write_csv "bad.csv"
        tw.run()]]) .. folder:read "bad.csv")
      assert.equal("N,S\n7,12\n", sales [[:aggregate { "N = COUNT(*)", "S = SUM(7 / Qty)", on_error = "null" }]])
    end)

    it("fails on a sum that its type cannot hold, but not on one that comes back", function()
      local function sum(type, rows) return ([[tw.rows("V %s", { %s }):aggregate "S = SUM(V)"]]):format(type, rows) end
      local most = '{ "9223372036854775807" }, '
      assert.equal("S\n9223372036854775806\n", folder:csv(sum("bigint", most .. "{ 1 }, { -2 }")))
      for type, row in pairs {
        bigint = most,
        double = "{ 1e308 },",
        ["decimal(38,0)"] = ('{ "%s" },'):format(("9"):rep(38)),
      } do
        for count = 2, 4 do
          folder:fails("(" .. sum(type, row:rep(count)) .. '):write_csv "-"; tw.run()', "too large for a " .. type)
        end
      end
    end)

    it("explains mistakes before data moves", function()
      folder:write("in.csv", "K,V\na,10\nb,9\n")
      for phrase, message in pairs {
        ["X = MAX(V)"] = "V is undeclared",
        ["X = SUM([v])"] = "V is undeclared",
        ["X = AVG(K)"] = "takes numbers",
        ["X = SUMM(V)"] = "SUM",
        ["COUNT(*)"] = "Name = ",
        ["X = COUNT(K) / COUNT(V)"] = "derive",
        ["X = MAX(DISTINCT K)"] = "only COUNT",
        ["k = COUNT(*)"] = "two columns",
      } do
        folder:fails(('tw.read_csv("in.csv"):aggregate { by = "K", %q }'):format(phrase), "job.lua:1", message)
      end
    end)
  end)

  describe("distinct", function()
    it("keeps the first row of each key, or of all columns", function()
      assert.equal(
        "Store,Qty\nb,1\n,2\nc,\n",
        sales [[:distinct("Store", { ignore_case = true }):select { "Store", "Qty" }]]
      )
      assert.equal("Store,Qty\nb,1\n,2\nB,0\nb,4\n,\nc,\n", sales [[:select({ "Store", "Qty" }):distinct()]])
    end)

    it("streams, so that a limit stops an endless source", function()
      folder:script [[tw.read_csv("-"):distinct():limit(1):write_csv "-"; tw.run()]]
      assert.equal("y\ny\n", folder:shell("yes | tideway run job.lua --quiet").stdout)
    end)
  end)

  describe("pivot", function()
    it(
      "matches labels of any type by their written form",
      function()
        assert.equal(
          "Store,Q4,Q1,Q9\nb,0.02,1.00,\n",
          sales [[:filter('Store == "b"')
        :pivot { by = "Store", name = "Qty", value = "SUM(Price)", labels = { 4, 1, 9 }, prefix = "Q" }]]
        )
      end
    )

    it("takes Booleans and long numbers as labels", function()
      local pivot = 'tw.rows("K %s", { { %s } }):pivot { name = "K", value = "COUNT(*)", labels = { %s } }'
      assert.equal("True,False\n0,1\n", folder:csv(pivot:format("bool", "false", "true, false")))
      assert.equal("100000000000001\n1\n", folder:csv(pivot:format("bigint", "1e14 + 1", "1e14 + 1")))
    end)

    it(
      "fails on a label that is not listed",
      function()
        folder:fails(
          SALES .. [[:pivot({ name = "Qty", value = "COUNT(*)", labels = { 1 } }):write_csv "-"; tw.run()]],
          "row 2",
          "Qty",
          "not one of the labels"
        )
      end
    )
  end)
end)
