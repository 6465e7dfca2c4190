-- Joins each day's visitors with its weather. Neither file is sorted first. 3 May has no weather, and 2 May has two.
local tw = require "tideway"

local visitors = tw.read_csv("visitors.csv", { columns = { "Date date(dd/MM/yyyy)", "Visitors int" } })
local weather = tw.read_csv("weather.csv", { columns = "Date date(dd/MM/yyyy)" })

-- Every day, once for each report of its weather.
visitors:join(weather, { on = "Date", kind = "left" }):write_csv "out/left.csv"

-- The days that have weather, each with its first report, and the others apart.
local inner = visitors:join(weather, { on = "Date", matches = "first" })
inner:write_csv "out/inner.csv"
inner.unmatched:write_csv "out/unmatched.csv"
tw.run()
