-- Builds each order's date as text, as SSIS packages do, and finds its key in a date dimension.
local tw = require "tideway"

local orders = tw.read_csv("orders.csv", { columns = "Date date(d/M/yyyy)" })
  :derive [[FullDate = (DT_WSTR,4)YEAR(Date) + "-" + RIGHT("0" + (DT_WSTR,2)MONTH(Date),2) + "-"
                       + RIGHT("0" + (DT_WSTR,2)DAY(Date),2)]]
  :lookup(tw.read_csv "dim_date.csv", { on = "FullDate", add = "DateKey" })

orders:select({ "Order", "DateKey", "Amount" }):write_csv "out/orders.csv"
orders.unmatched:write_csv "out/errors.csv"
tw.run()
