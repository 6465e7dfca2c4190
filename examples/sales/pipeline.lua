-- Loads a day's sales: types them, prices them, finds their keys in two dimensions, and sets bad rows aside.
local tw = require "tideway"

local customers = tw.read_csv "customers.csv"
local dates = tw.read_csv("dates.csv", { columns = "Date date" })

tw.read_csv("sales.csv", { columns = { "Date date(dd/MM/yyyy)", "Qty int", "Price decimal(9,2)" } })
  :named("Sales")
  :filter("Qty > 0")
  :derive("Total = Qty * Price")
  :lookup(customers, { on = "Customer", add = "CustomerKey" })
  :named("Find customer")
  :lookup(dates, { on = "Date", add = "DateKey" })
  :named("Find date")
  :select({ "Order", "DateKey", "CustomerKey", "Product", "Qty", "Total" })
  :write_csv "out/facts.csv"

tw.rejects({ limit = 100 }):select({ "Step", "Line", "Column", "Value" }):write_csv "out/rejects.csv"
tw.run()
