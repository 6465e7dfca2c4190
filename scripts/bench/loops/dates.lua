-- Dates: when each order is due, its fiscal year, and the days since its store's order before it.
local tw = require "tideway"

local NEW_TERMS, previous = tw.date "2020-01-01", {}

tw.read_csv("sales.csv", { columns = { "OrderId bigint", "OrderDate date(dd-MM-yyyy)" } })
  :select({ "OrderId", "Store", "OrderDate" })
  :script({
    add = { "Due date", "FiscalYear int", "Gap int" },
    row = function(row)
      local ordered, store = row.OrderDate, row.Store
      row.Due = ordered + (ordered < NEW_TERMS and 30 or 14)
      row.FiscalYear = ordered.year + (ordered.month >= 4 and 1 or 0)
      row.Gap, previous[store] = ordered - (previous[store] or ordered), ordered
    end,
  })
  :write_csv "out/result.csv"
tw.run()
