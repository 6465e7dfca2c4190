local databases = require "spec.support.databases"
local support = require "spec.support"

databases.each(function(kind)
  local folder = support.folder(before_each, after_each)
  local start

  before_each(
    function()
      start = ([[local db = tw.connect %q
      db:execute "CREATE TABLE t (id BIGINT PRIMARY KEY, name VARCHAR(20), price DECIMAL(9,2), born DATE)"
      local function add(...) return db:execute("INSERT INTO t VALUES (?, ?, ?, ?)", { ... }) end
      add(1, "it's ? 🙂\\", tw.decimal "1.50", tw.date(2024, 2, 29)); add(2, "")
      local function count() return db:query("SELECT COUNT(*) AS n FROM t")[1].n end
    ]]):format(kind.fresh()):gsub("\n", " ")
    end
  )

  it("binds values, and gives rows with their types", function()
    local output = folder:succeeds(start .. [[
      local rows = db:query("SELECT * FROM t WHERE id >= ? AND '?' = '?' ORDER BY id", 1)
      print(rows[1].id + 1, rows[1].name, rows[1].price * 2, rows[1].born.month, rows[2].name, rows[2].price)
      print(db:execute "UPDATE t SET price = 2")]])
    assert.equal("2\tit's ? 🙂\\\t3.00\t2\t\tnil\n2\n", output)
  end)

  it("is listed by inspect, which finds columns by a pattern", function()
    local url = kind.fresh()
    folder:succeeds(
      ("tw.connect(%q):execute 'CREATE TABLE orders (order_id BIGINT PRIMARY KEY, total DECIMAL(9,2))'"):format(url)
    )
    assert.matches("orders +total +decimal%(9,2%)", folder:shell("tideway inspect " .. support.quote(url)).stdout)
    local found = folder:shell("tideway inspect --find '*_ID' " .. support.quote(url)).stdout
    assert.matches("orders +order_id +bigint .* key", found)
    assert.not_matches("total", found)
  end)

  it("streams a query, and takes the script's types over the database's", function()
    local source = 'tw.read_sql(db, "SELECT * FROM t WHERE id < ? ORDER BY id", { 3 }, { columns = "price double" })'
    assert.equal(
      'id,name,price,born,y\n1,it\'s ? 🙂\\,1.5,2024-02-29,2024\n2,"",,,\n',
      folder:csv(start .. source .. ':derive("y = YEAR(born)")')
    )
  end)

  it(
    "reports bad SQL at its line",
    function() folder:fails(start .. '\ntw.read_sql(db, "SELECT missing FROM t")', "job.lua:2:", "missing") end
  )

  it("undoes a transaction that fails, with the files of its runs", function()
    local output = folder:succeeds(start .. [[
      local function load(file, fails)
        return pcall(db.transaction, db, function()
          add(3)
          tw.read_sql(db, "SELECT id FROM t ORDER BY id"):write_csv(file); tw.run()
          assert(not io.open(file) and not fails)
          return "done"
        end)
      end
      print(load("a.csv", true), count()); print(load "b.csv"); print(count())]])
    assert.equal("false\t2\ntrue\tdone\n3\n", output)
    assert.is_nil(folder:read "a.csv")
    assert.equal("id\n1\n2\n3\n", folder:read "b.csv")
  end)

  it("reads the script's temporary table", function()
    local source = [[db:execute "CREATE TEMPORARY TABLE picked AS SELECT id FROM t"
      tw.read_sql(db, "SELECT id FROM picked ORDER BY id"):write_table(db, "copy", { create = true }); tw.run()
      print(#db:query "SELECT id FROM copy")]]
    assert.equal("2\n", folder:succeeds(start .. source))
  end)

  if kind.name ~= "sqlite" then
    it("reads and creates in the schema that the script chose", function()
      local source = ([[local schema = "other_" .. db.name:gsub("%%W", ""):sub(-12):lower()
        db:execute("CREATE SCHEMA " .. schema); db:execute(%q .. schema)
        tw.rows("id bigint", { { 7 } }):write_table(db, "t", { create = true }); tw.run()
        tw.read_sql(db, "SELECT id FROM t"):write_csv "-"; tw.run()]]):format(
        kind.name == "mysql" and "USE " or "SET search_path = "
      )
      if kind.name == "odbc" then
        source = source:gsub("tw.rows.-\n", 'db:execute "CREATE TABLE t AS SELECT 7 AS id"\n')
      end
      assert.equal("id\n7\n", folder:succeeds(start .. source))
    end)
  end

  it("adds a column to the table that the run reads", function()
    local source = [[tw.read_sql(db, "SELECT id, id + 1 AS more FROM t")
      :write_table(db, "t", { mode = "update", add_columns = true }); print(tw.run().steps.write_table.updated)]]
    assert.equal("2\n", folder:succeeds(start .. source))
  end)

  it("commits no transaction that the script began by hand", function()
    local load = 'tw.rows("id int", { { 3 } }):write_table(db, "t"); tw.run()'
    folder:fails(start .. 'db:execute "BEGIN"; ' .. load, "db:transaction")
    folder:succeeds(start:gsub("db:execute.*", "") .. 'db:execute "BEGIN"; db:execute "ROLLBACK"; ' .. load)
  end)

  it("undoes what follows a change of tables in a transaction", function()
    local source = [[assert(not pcall(db.transaction, db, function()
        db:execute "CREATE TABLE u (id INT)"; add(3)
        tw.rows("id int", { { 4 } }):write_table(db, "t"); tw.run(); print(count()); error "broke"
      end)); print(count())]]
    assert.equal("4\n2\n", folder:succeeds(start .. source))
  end)

  it(
    "refuses SQL while a destination waits",
    function() folder:fails(start .. 'tw.rows("a", {}):write_csv "a.csv"; count()', "write_csv", "tw.run()") end
  )
end)

describe("a database URL", function()
  local url = require "tideway.adapters.database.url"

  it("is shown without its password, however that was typed", function()
    for _, password in ipairs { "s3cret", "s3cret@x", "s3cret/x", "s3cret?x", "x:s3cret#" } do
      local text = "postgres://me:" .. password .. "@host:5/db?password=s3cret"
      assert.same({ "postgres://me@host:5/db", password }, { url.shown(text), url.parse(text).password })
    end
    assert.equal("odbc:DSN=x", url.shown "odbc:DSN=x;UID=me;PWD={s3cret;Server=s3cret}")
  end)
end)
