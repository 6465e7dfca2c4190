-- A script sink that keeps totals for each store, and writes them when it closes.
local tw = require "tideway"

local stores = {}

tw.read_csv("sales.csv", { columns = "Qty int" }):sink {
  row = function(row)
    local store = stores[row.Store]
    if not store then
      store = { orders = 0, items = 0 }
      stores[row.Store] = store
    end
    store.orders, store.items = store.orders + 1, store.items + row.Qty
  end,
  close = function()
    local lines = {}
    for name, store in pairs(stores) do
      lines[#lines + 1] = ("%s,%d,%d\n"):format(name, store.orders, store.items)
    end
    table.sort(lines)
    local file = assert(io.open("out/result.csv", "w"))
    assert(file:write("Store,Orders,Items\n", table.concat(lines)))
    assert(file:close())
  end,
}
tw.run()
