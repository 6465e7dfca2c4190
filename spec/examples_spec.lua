local databases = require "spec.support.databases"
local support = require "spec.support"

local function copy_example(folder, name)
  local source = support.quote(require("lfs").currentdir() .. "/examples/" .. name)
  assert.equal(0, folder:shell("cp -R " .. source .. "/. . && rm -rf out && mkdir out").status)
end

describe("the example", function()
  local folder = support.folder(before_each, after_each)

  for _, name in ipairs(support.list "examples") do
    it(name .. " writes what it is expected to", function()
      copy_example(folder, name)
      local result =
        folder:shell "env -u DEMO_URL -u WAREHOUSE_URL tideway run pipeline.lua && diff -r -x '*.db' expected out"
      assert.equal(0, result.status, result.stderr .. result.stdout)
      assert.is_nil(result.stderr:find "never reaches a destination", result.stderr)
    end)
  end
end)

for _, kind in ipairs { databases.sqlite, databases.mysql } do
  describe("the warehouse on " .. kind.name, function()
    local folder = support.folder(before_each, after_each)
    local url

    local function load()
      local result =
        folder:shell("DEMO_URL=" .. support.quote(url) .. " tideway run pipeline.lua && diff -r expected out")
      assert.equal(0, result.status, result.stderr .. result.stdout)
    end

    local function rows(sql) return folder:csv(("tw.read_sql(tw.connect(%q), %q)"):format(url, sql)) end

    local function tables()
      return {
        dates = rows "SELECT * FROM dim_date ORDER BY 1",
        customers = rows "SELECT * FROM dim_customer ORDER BY CustomerKey",
        facts = rows "SELECT * FROM fact_sales ORDER BY 1",
      }
    end

    before_each(function()
      url = kind.fresh()
      copy_example(folder, "warehouse")
      load()
    end)

    it("holds every day, each version of a customer, and facts that point to the version of their day", function()
      assert.equal(folder:csv 'tw.calendar("2024-01-01", "2024-12-31")', tables().dates)
      assert.equal(
        [[
Customer,Name,Country,ValidFrom,ValidTo
C1,Ada Archer,United Kingdom,2024-01-01 00:00:00,2024-04-01 00:00:00
C1,Ada Archer,India,2024-04-01 00:00:00,
C2,Björn Baker,Sweden,2024-01-01 00:00:00,
C3,Chen Cooper,India,2024-01-15 00:00:00,
]],
        rows "SELECT Customer, Name, Country, ValidFrom, ValidTo FROM dim_customer ORDER BY Customer, ValidFrom"
      )
      assert.equal(
        [[
Order,Date_Key,Customer,Country,Product,Qty,Total
1001,20240201,C1,United Kingdom,Lamp,2,39.98
1002,20240201,C2,Sweden,"Table, oak",1,240.00
1003,20240229,C1,United Kingdom,Hinge,1,3.50
1006,20240503,C3,India,"5"" pipe",10,40.50
1007,20240504,C1,India,Lamp,1,19.99
]],
        rows [[SELECT `Order`, Date_Key, Customer, Country, Product, Qty, Total
               FROM fact_sales LEFT JOIN dim_customer USING (CustomerKey) ORDER BY 1]]
      )
    end)

    it("is not changed by a second run", function()
      local first = tables()
      load()
      assert.same(first, tables())
    end)
  end)
end

describe("the warehouse on postgres", function()
  local folder = support.folder(before_each, after_each)

  it("writes the same files, on a second run too", function()
    copy_example(folder, "warehouse")
    local run = ("DEMO_URL=%s tideway run pipeline.lua"):format(support.quote(databases.postgres.fresh()))
    local result = folder:shell(("%s && %s && diff -r expected out"):format(run, run))
    assert.equal(0, result.status, result.stderr .. result.stdout)
  end)
end)

for _, kind in ipairs { databases.mysql, databases.postgres } do
  describe("the nightly load on " .. kind.name, function()
    local folder = support.folder(before_each, after_each)

    it("writes the same files", function()
      copy_example(folder, "nightly")
      local url = support.quote(kind.fresh())
      local result = folder:shell(("WAREHOUSE_URL=%s tideway run pipeline.lua && diff -r expected out"):format(url))
      assert.equal(0, result.status, result.stderr .. result.stdout)
    end)
  end)
end

local function table_as_csv(markdown)
  local lines = {}
  for line in markdown:gmatch "|([^\n]*)\n" do
    local cells = {}
    for cell in line:gmatch " *(.-) *|" do
      cells[#cells + 1] = cell:find '[,"]' and '"' .. cell:gsub('"', '""') .. '"' or cell
    end
    if not line:find "^[-:| ]+$" then lines[#lines + 1] = table.concat(cells, ",") .. "\n" end
  end
  return table.concat(lines)
end

-- A Lua block that requires tideway is a whole script, and runs among the files of the sales example. A table right
-- below it is what it writes to standard output.
describe("the script in", function()
  local folder = support.folder(before_each, after_each)

  local pages = { "README.md" }
  for _, name in ipairs(support.list "docs") do
    pages[#pages + 1] = name:find "%.md$" and "docs/" .. name or nil
  end

  for _, page in ipairs(pages) do
    local text = support.read(page) .. "\n"
    for start, source, after in text:gmatch "()```lua\n(.-)```\n()" do
      if source:find 'require "tideway"' then
        local line = select(2, text:sub(1, start):gsub("\n", "")) + 1
        it(("%s, line %d, runs"):format(page, line), function()
          copy_example(folder, "sales")
          local output, shown = folder:succeeds(source), text:match("^\n(|.-\n)\n", after)
          if shown then assert.equal(table_as_csv(shown), output) end
        end)
      end
    end
  end
end)
