local support = require "spec.support"

local SALES = 'tw.rows({ "Qty int", "Price decimal(9,2)" }, { { 2, "1.25" }, { 0, "3" }, { nil, "4" }, { 5, "0.1" } })'
local TEXTS = 'tw.rows({ "Qty string", "Day string" }, { { "01", "13/05/2018" }, { "x", "14/05/2018" } })'

describe("computing", function()
  local folder = support.folder(before_each, after_each)

  describe("derive", function()
    it("adds columns, and later phrases see earlier ones", function()
      assert.equal("Qty,Price,Total,Big\n2,1.25,2.50,True\n0,3.00,0.00,False\n,4.00,,\n5,0.10,0.50,False\n",
        folder:csv(SALES .. ':derive { "Total = Qty * Price", "Big = Total > 1" }'))
    end)

    it("replaces a name in use, in its place", function()
      assert.equal("Qty,Price\n3,1.25\n1,3.00\n,4.00\n6,0.10\n", folder:csv(SALES .. ':derive "Qty = Qty + 1"'))
    end)

    it("fails on a row that it cannot compute, even if the column is dropped", function()
      folder:write("in.csv", "Qty\n1\n0\n")
      folder:fails([[local rows = tw.read_csv("in.csv", { columns = "Qty int" })
        rows:derive("Each = 10 / Qty"):drop("Each"):write_csv "-"; tw.run()]],
        "job.lua:2", "derive", "in.csv", "line 3", "Each", "zero")
    end)

    it("sends such rows to .errors with the step's input columns", function()
      assert.equal("Qty,Price,ErrorColumn\n0,3.00,Each\n", folder:succeeds("local s = " .. SALES .. [[
        :derive { "Qty = Qty - 0", "Each = 10 / Qty" }
        s:select("Each"):write_csv "good.csv"
        s.errors:drop({ "ErrorLine", "ErrorReason" }):write_csv "-"
        tw.run()]]))
      assert.equal("Each\n5\n\n2\n", folder:read "good.csv")
    end)

    it('keeps them with a NULL under on_error = "null"', function()
      assert.equal("Qty,Price,Each\n2,1.25,5\n0,3.00,\n,4.00,\n5,0.10,2\n",
        folder:csv(SALES .. ':derive("Each = 10 / Qty", { on_error = "null" })'))
    end)

    it("does not compute rows that a filter dropped", function()
      assert.equal("Each\n5\n2\n", folder:csv(SALES .. ':filter("Qty != 0"):derive("Each = 10 / Qty"):select "Each"'))
    end)

    it("fails at its line on a misspelt column or a type mismatch", function()
      folder:fails("local s = " .. SALES .. '\ns:derive "Total = Qty * Prise"', "job.lua:2", "Prise", "Price")
      folder:fails("local s = " .. SALES .. "\ns:derive 'Total = Qty * \"x\"'", "job.lua:2")
    end)
  end)

  describe("filter", function()
    it("drops false and NULL, and counts them", function()
      assert.equal("Qty,Price\n2,1.25\n5,0.10\n4\t2\t2\n", folder:succeeds(SALES .. [[
        :filter("Qty > 0"):write_csv "-"
        local step = tw.run().steps.filter
        print(step.read, step.written, step.filtered)]]))
    end)

    it("sends a row that it cannot judge to .errors", function()
      assert.equal("Price\n3.00\n", folder:csv("local s = " .. SALES .. [[
        :filter "10 / Qty > 1"
        s:discard()
        s.errors:select "Price"]]))
    end)

    it("needs a condition", function() folder:fails(SALES .. ':filter "Qty + 1"', "job.lua:1") end)

    it("asks for a declaration before it orders text that looks like numbers", function()
      folder:write("in.csv", "Qty\n9\n10\n")
      folder:fails([[tw.read_csv("in.csv"):filter 'Qty > "5"']], "job.lua:1", "Qty")
      assert.equal("Qty\n9\n", folder:csv [[tw.read_csv("in.csv", { columns = "Qty string" }):filter 'Qty > "5"']])
    end)
  end)

  describe("convert", function()
    it("types columns in place, and sends bad rows to .errors as they came", function()
      assert.equal("Qty,Day\n1,2018-05-13\n", folder:csv("local s = " .. TEXTS .. [[
        :convert { "Day date(dd/MM/yyyy)", "Qty int" }
        s.errors:select({ "Qty", "Day", "ErrorColumn" }):write_csv "bad.csv"
        s]]))
      assert.equal("Qty,Day,ErrorColumn\nx,14/05/2018,Qty\n", folder:read "bad.csv")
    end)

    it("fails on a bad value", function()
      folder:fails(TEXTS .. ':convert("Qty int"):discard(); tw.run()', "convert", "Qty", '"x"')
    end)

    it("does not drop decimals unasked", function()
      folder:fails(SALES .. ':convert("Price int"):discard(); tw.run()', "Price", "1.25")
    end)

    it('gives NULL under on_error = "null"', function()
      assert.equal("Qty,Day\n1,13/05/2018\n,14/05/2018\n",
        folder:csv(TEXTS .. ':convert("Qty int", { on_error = "null" })'))
    end)
  end)
end)
