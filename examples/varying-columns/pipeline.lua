-- Reads a file whose lines have any number of Col3 fields into a fixed layout of ten integers, and loads it.
local tw = require "tideway"

local db = tw.connect "sqlite:out/readings.db"
db:execute "CREATE TABLE IF NOT EXISTS readings (Col1 TEXT, Col2 TEXT, Col3t1 INT, Col3t2 INT, Col3t3 INT)"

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

-- The table dates from when the file had three Col3 fields, and gains the columns that it lacks.
wide:write_table(db, "readings", { mode = "replace", add_columns = true })
tw.run()

tw.read_sql(db, "SELECT * FROM readings ORDER BY Col1"):write_csv "out/table.csv"
tw.run()
