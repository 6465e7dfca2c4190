-- Exact money: each order's total, less a rebate on large ones, and its store's takings so far.
local tw = require "tideway"

local REBATE, takings = tw.decimal "12.50", {}

tw.read_csv("sales.csv", { columns = { "OrderId bigint", "Qty int", "Price decimal(9,2)" } })
  :select({ "OrderId", "Store", "Qty", "Price" })
  :script({
    add = { "Total decimal(12,2)", "Takings decimal(18,2)" },
    row = function(row)
      local total = row.Price * row.Qty
      if total > 1000 then total = total - REBATE end
      local so_far = (takings[row.Store] or 0) + total
      takings[row.Store], row.Total, row.Takings = so_far, total, so_far
    end,
  })
  :write_csv "out/result.csv"
tw.run()
