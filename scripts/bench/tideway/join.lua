local tw = require "tideway"

local shipments = tw.read_csv("shipments.csv", { columns = "OrderId bigint" })

tw.read_csv(
  "sales.csv",
  { columns = { "OrderId bigint", "OrderDate date(dd-MM-yyyy)", "Qty int", "Price decimal(9,2)" } }
)
  :join(shipments, { on = "OrderId", kind = "left" })
  :write_csv "out/result.csv"
tw.run()
