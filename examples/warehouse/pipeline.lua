-- Loads a small warehouse from a workbook: two dimensions, then the facts. Running it again changes nothing.
local tw = require "tideway"

-- For a server: DEMO_URL=mysql://user:password@host/database, or postgres://...
local db = tw.connect(os.getenv "DEMO_URL" or "sqlite:out/warehouse.db")

tw.calendar("2024-01-01", "2024-12-31")
  :write_table(db, "dim_date", { mode = "upsert", key = "Date_Key", create = true })

local rules = tw.knowledge_base [[
  domain "Country" {
    values = { "India", "Sweden", "United Kingdom" },
    corrections = { England = "United Kingdom", Sverige = "Sweden" },
    rules = { rule("No digits", function(value) return not value:find "%d" end) },
  }
]]

-- A move to another country starts a new version of the customer. A new name corrects every version.
tw.read_excel("shop.xlsx", { sheet = "Customers", columns = { "Customer string(10)", "Since date" } })
  :named("Customers")
  :cleanse(rules, "Country", { reject = "Invalid" })
  :named("Check country")
  :select({ "Customer", "Name", "Country", "Since" })
  :write_dimension(db, "dim_customer", {
    key = "Customer",
    surrogate = "CustomerKey",
    changing = "Name",
    historical = "Country",
    as_of_column = "Since",
    valid_from = "ValidFrom",
    valid_to = "ValidTo",
    create = true,
  })

tw.rejects({ limit = 100 }):select({ "Step", "Line", "Column", "Value" }):write_csv "out/rejected_customers.csv"
tw.run()

-- Each order points to the version of its customer that held on its day.
tw.read_excel(
  "shop.xlsx",
  { sheet = "Orders", columns = { "Order int", "Date date", "Qty int", "Price decimal(9,2)" } }
)
  :named("Orders")
  :derive("Total = (DT_NUMERIC,12,2)(Qty * Price)")
  :lookup(tw.read_sql(db, "SELECT * FROM dim_date"), { on = "Date", add = "Date_Key" })
  :named("Find date")
  :lookup_dimension(db, "dim_customer", {
    on = "Customer",
    add = "CustomerKey",
    at = "Date",
    valid_from = "ValidFrom",
    valid_to = "ValidTo",
  })
  :named("Find customer")
  :select({ "Order", "Date_Key", "CustomerKey", "Product", "Qty", "Total" })
  :write_table(db, "fact_sales", { mode = "upsert", key = "Order", create = true })

tw.rejects({ limit = 100 }):select({ "Step", "Line", "Column", "Value" }):write_csv "out/rejected_orders.csv"
tw.run()

tw.read_sql(db, "SELECT * FROM fact_sales")
  :lookup(tw.read_sql(db, "SELECT * FROM dim_date"), { on = "Date_Key", add = { "Month", "Month_Name" } })
  :lookup(tw.read_sql(db, "SELECT * FROM dim_customer"), { on = "CustomerKey", add = { "Name", "Country" } })
  :aggregate({ by = { "Month", "Month_Name", "Name", "Country" }, "Revenue = SUM(Total)" })
  :sort({ "Month", "Name" })
  :select({ "Month = Month_Name", "Name", "Country", "Revenue" })
  :write_csv "out/revenue.csv"
tw.run()
