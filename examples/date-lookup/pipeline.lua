-- Builds each order's date as text, as SSIS packages do, and finds its key in a date dimension.
local tw = require "tideway"

-- Some of the dates were typed as text, which the pattern reads. The others are real date cells.
local orders = tw.read_excel("orders.xlsx", { columns = { "Date date(dd-MM-yyyy)", "Amount decimal(9,2)" } })
  :derive [[FullDate = (DT_WSTR,4)YEAR(Date) + "-" + RIGHT("0" + (DT_WSTR,2)MONTH(Date),2) + "-"
                       + RIGHT("0" + (DT_WSTR,2)DAY(Date),2)]]
  :lookup(tw.read_csv "dim_date.csv", { on = "FullDate", add = "DateKey" })

orders:select({ "Order", "DateKey", "Amount" }):write_csv "out/orders.csv"
orders.unmatched:write_csv "out/errors.csv"
tw.run()
