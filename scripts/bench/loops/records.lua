-- A script source that types the records of a file.
local tw = require "tideway"

tw.source({
  columns = {
    "OrderId bigint",
    "OrderDate date(dd-MM-yyyy)",
    "CustomerId string",
    "Store string",
    "Product string",
    "Qty int",
    "Price decimal(9,2)",
    "Country string",
    "Note string",
  },
  rows = function(out)
    for fields in tw.records("sales.csv", { skip = 1 }) do
      out:add():fill(fields)
    end
  end,
}):write_csv "out/result.csv"
tw.run()
