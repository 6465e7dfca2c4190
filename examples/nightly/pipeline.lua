-- Loads each file of a drop folder into a warehouse, and archives it. After a failure or a kill, `--resume` goes on
-- from the task that was cut short. It moves the files in drop/, so try it on a copy of this folder.
local tw = require "tideway"

local params = tw.params {
  drop = "drop",
  archive = "archive",
  warehouse = { default = "sqlite:out/warehouse.db", env = "WAREHOUSE_URL" },
}
local db = tw.connect(params.warehouse)

local rules = tw.knowledge_base [[
  domain "Country" {
    values = { "India", "Sweden", "United Kingdom" },
    corrections = { England = "United Kingdom", Sverige = "Sweden" },
    rules = { rule("No digits", function(value) return not value:find "%d" end) },
  }
]]

-- The rejects go to a table, so that they commit with the rows that passed.
local function stage(path)
  tw.read_csv(path, { columns = { "OrderId int", "Day date", "Customer string(10)", "Amount decimal(9,2)" } })
    :named("Orders")
    :cleanse(rules, "Country", { reject = "Invalid" })
    :select({ "OrderId", "Day", "Customer", "Country", "Amount" })
    :write_table(db, "stage_orders", { mode = "replace", create = true })
  tw.rejects({ limit = 100 }):write_table(db, "rejected_orders", { create = true })
  return tw.run().steps.Orders.read
end

-- The SQL names no columns, since each database quotes them in its own way.
local function read_table(name) return tw.read_sql(db, "SELECT * FROM " .. name) end

local function staged(columns) return read_table("stage_orders"):sort({ "Day", "OrderId" }):select(columns) end

local function load_customers()
  staged({ "Customer", "Country", "Day" }):write_dimension(db, "dim_customer", {
    key = "Customer",
    surrogate = "CustomerKey",
    historical = "Country",
    as_of_column = "Day",
    valid_from = "ValidFrom",
    valid_to = "ValidTo",
    create = true,
  })
  tw.run()
end

-- The facts and their line in the audit table commit together.
local function load_facts(name, rows_read)
  db:transaction(function()
    staged({ "OrderId", "Day", "Customer", "Amount" })
      :lookup_dimension(db, "dim_customer", {
        on = "Customer",
        add = "CustomerKey",
        at = "Day",
        valid_from = "ValidFrom",
        valid_to = "ValidTo",
      })
      :drop("Customer")
      :write_table(db, "fact_orders", { create = true })
    local loaded = tw.run().steps.write_table.inserted
    db:execute("INSERT INTO audit VALUES (?, ?, ?, ?)", { name, rows_read, loaded, rows_read - loaded })
  end)
end

-- The audit table's key stops a file's facts from being loaded twice.
tw.task("prepare", function()
  tw.fs.mkdir(params.archive)
  tw.rows({ "File string(200)", "RowsRead int", "RowsLoaded int", "RowsRejected int" }, {})
    :write_table(db, "audit", { create = true, key = "File" })
  tw.run()
end)

-- A task's result is restored, so a resumed run sees the same list though some files have moved.
local paths = tw.task("list", function() return tw.files(params.drop .. "/*.csv") end)

for _, path in ipairs(paths) do
  local name = path:match "[^/]*$"
  local rows_read = tw.task("stage " .. name, function() return stage(path) end, { retries = 2 })
  tw.task("customers " .. name, load_customers)
  tw.task("facts " .. name, function() load_facts(name, rows_read) end)
  tw.task("archive " .. name, function()
    if tw.fs.exists(path) then tw.fs.move(path, params.archive) end -- a kill may have come just after the move
  end)
end

read_table("audit"):sort("File"):write_csv "out/audit.csv"
read_table("rejected_orders")
  :sort({ "Source", "Line" })
  :select({ "Source", "Line", "Value" })
  :write_csv "out/rejected.csv"
tw.run()
