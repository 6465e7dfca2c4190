-- A one-to-many script: a row for each box of up to five items.
local tw = require "tideway"

tw.read_csv("sales.csv", { columns = { "OrderId bigint", "Qty int" } })
  :script({
    columns = { "OrderId bigint", "Store string", "Box int", "Items int" },
    row = function(row, out)
      local order, store, qty = row.OrderId, row.Store, row.Qty
      for number = 1, math.ceil(qty / 5) do
        local box = out:add()
        box.OrderId, box.Store, box.Box, box.Items = order, store, number, math.min(5, qty - 5 * (number - 1))
      end
    end,
  })
  :write_csv "out/result.csv"
tw.run()
