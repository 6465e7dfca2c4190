-- Turns a file with any number of Col3 columns into four fixed columns, and back.
local tw = require "tideway"

local wide = tw.read_csv("wide.csv", { columns = "Col3* int" })
local long = wide:unpivot { columns = "Col3*", name = "Col3Type", value = "Col3Value" }
long:write_csv "out/long.csv"

local labels = {}
for _, column in ipairs(wide:columns()) do
  labels[#labels + 1] = column.name:match "^Col3(.+)"
end

long
  :pivot({ by = { "Col1", "Col2" }, name = "Col3Type", value = "SUM(Col3Value)", labels = labels, prefix = "Col3" })
  :write_csv "out/wide.csv"
tw.run()
