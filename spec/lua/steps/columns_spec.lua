local support = require "spec.support"

local ROWS = 'tw.rows({ "Id int", "Weather string", "[Order Date] date" }, { { 1, "Sun", "2018-05-01" } })'

describe("choosing columns", function()
  local folder = support.folder(before_each, after_each)

  it("select keeps, orders, renames and copies", function()
    assert.equal("Sky,Order Date,Weather\nSun,2018-05-01,Sun\n",
      folder:csv(ROWS .. ':select { "Sky = Weather", "[Order Date]", "Weather" }'))
  end)

  it("drop removes one column or several", function()
    assert.equal("Weather,Order Date\nSun,2018-05-01\n", folder:csv(ROWS .. ':drop "id"'))
    assert.equal("Weather\nSun\n", folder:csv(ROWS .. ':drop { "Id", "[Order Date]" }'))
  end)

  it("rename keeps the column in its place", function()
    assert.equal("Id,Sky,Order Date\n1,Sun,2018-05-01\n", folder:csv(ROWS .. ':rename "Sky = Weather"'))
  end)

  for _, step in ipairs { 'select "Wether"', 'drop "Wether"', 'rename "Sky = Wether"', 'convert "Wether int"' } do
    it(step .. " fails at its line and suggests the near name", function()
      folder:fails("local rows = " .. ROWS .. "\n\nrows:" .. step, "job.lua:3", "Wether", "Weather")
    end)
  end

  it("refuses to give two columns one name", function()
    folder:fails(ROWS .. ':rename "Id = Weather"', "job.lua:1", "Id")
    folder:fails(ROWS .. ':select { "Id", "Id = Weather" }', "job.lua:1", "Id")
  end)
end)
