local tw = require "tideway"

local columns = { "OrderId bigint", "OrderDate date(dd-MM-yyyy)", "Qty int", "Price decimal(9,2)" }

tw.read_csv("sales.csv", { columns = columns })
  :derive [[DateText = (DT_WSTR,4)YEAR(OrderDate) + "-" + RIGHT("0" + (DT_WSTR,2)MONTH(OrderDate),2) + "-"
                       + RIGHT("0" + (DT_WSTR,2)DAY(OrderDate),2)]]
  :lookup(tw.read_csv "dim_date.csv", { on = "DateText = Date", add = "Date_Key", unmatched = "keep" })
  :write_csv "out/result.csv"
tw.run()
