-- A script source that makes up its rows.
local tw = require "tideway"

local SIZES = { "small", "medium", "large" }

tw.source({
  columns = { "Id int", "Size string", "Bucket int", "Square bigint" },
  rows = function(out)
    for id = 1, 3000000 do
      local row = out:add()
      row.Id, row.Size, row.Bucket, row.Square = id, SIZES[id % 3 + 1], id * 7 % 1000, id * id
    end
  end,
}):write_csv "out/result.csv"
tw.run()
