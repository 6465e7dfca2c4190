-- Reads a file whose lines have any number of Col3 fields into a fixed layout of ten integers.
local tw = require "tideway"

local columns = { "Col1 string", "Col2 string" }
for n = 1, 10 do
  columns[#columns + 1] = "Col3t" .. n .. " int"
end

local wide = tw.source {
  columns = columns,
  rows = function(out)
    for fields in tw.records("readings.csv", { skip = 1 }) do
      out:add():fill(fields)
    end
  end,
}

wide:write_csv "out/fixed.csv"
wide.errors:select({ "Col1", "ErrorLine", "ErrorColumn" }):write_csv "out/errors.csv"
tw.run()
