local databases = require "spec.support.databases"
local support = require "spec.support"

databases.each(function(kind)
  local folder = support.folder(before_each, after_each)
  local opening

  before_each(
    function()
      opening = ("local db = tw.connect(%q)\n"):format(kind.fresh())
        .. [[local function show(sql) tw.read_sql(db, sql):write_csv("-", { header = false }); tw.run() end
      local function load(name, options)
        local table = tw.read_csv("in.csv"):write_table(db, name, options)
        table.errors:write_csv "errors.csv"
        local step = tw.run().steps.write_table
        io.write(("%d+ %d~ %d- %d!\n"):format(step.inserted, step.updated, step.deleted, step.rejected))
        io.flush()
      end
      ]]
    end
  )

  local function run(source) return folder:succeeds(opening .. source) end
  local function fails(source, ...) return folder:fails(opening .. source, ...) end
  local function items() return run [[show "SELECT id, name FROM item ORDER BY id"]] end
  local function error_lines()
    return (folder:csv([[tw.read_csv("errors.csv"):select "ErrorLine"]]):gsub("^%a+\n", ""):gsub("\n", " "))
  end
  local function make_items()
    run [[
      db:execute "CREATE TABLE shelf (id INTEGER PRIMARY KEY)"
      db:execute "INSERT INTO shelf VALUES (1)"
      db:execute [=[CREATE TABLE item (id INTEGER PRIMARY KEY, name VARCHAR(5) NOT NULL,
        qty INTEGER DEFAULT 7 CHECK (qty >= 0), shelf INTEGER, FOREIGN KEY (shelf) REFERENCES shelf (id))]=]
      db:execute "INSERT INTO item (id, name) VALUES (1, 'one'), (2, 'two')"]]
  end

  describe("write_table", function()
    it("brings every type back as it went in, in another time zone", function()
      folder:script(opening .. [[
        local function rows() return tw.rows({ "id int", "b bool", "n bigint", "m decimal(9,2)", "w decimal(38,10)",
          "f double", "d date", "t time", "ts timestamp", "tz timestamptz", "g guid", "x bytes", "s string" }, {
          { 1, true, "-9223372036854775807", "-1234567.89", "1234567890123456789012345678.0123456789", 0.1,
            "2024-02-29", "23:59:59.123456", "2024-03-10 02:30:00.5", "2024-03-10 02:30:00+00:00",
            "6f9619ff-8b86-d011-b42d-00c04fc964ff", "00ff5c0a", "😀 \\N \\ \t \r\n ' \" ?" },
          { 2, false, 0, 0, 0, 1e300, "9999-12-31", "00:00:00", "1969-12-31 23:59:59", "1969-12-31 23:59:59+00:00",
            nil, "00", "" },
          { 3 } }) end
        rows():write_table(db, "every", { create = true })
        rows():write_json "sent.json"
        tw.run()
        tw.read_sql(db, "SELECT * FROM every ORDER BY id", nil, { columns = "tz timestamptz" }):write_json "back.json"
        tw.run()]])
      folder:shell "export TZ=America/New_York; tideway run job.lua"
      assert.equal(assert(folder:read "sent.json"), folder:read "back.json")
    end)

    it("keeps the moment of a timestamp that has an offset", function()
      local source = [[tw.rows("at timestamptz", { { "2024-03-10 02:30:00+05:30" } })
        :write_table(db, "moments", { create = true })
        tw.run()
        tw.read_sql(db, "SELECT * FROM moments", nil, { columns = "at timestamptz" })
          :filter [=[at == (DT_DBTIMESTAMPOFFSET,7)"2024-03-09 21:00:00+00:00"]=]
          :aggregate "n = COUNT(*)":write_csv "-"
        tw.run()]]
      assert.equal("n\n1\n", run(source))
    end)

    it("quotes awkward names", function()
      folder:write("in.csv", 'select,"a ""b`; c?",100%\n1,2,3\n')
      local source = [[load("my order", { create = true, mode = "upsert", key = "select" })
        show("SELECT * FROM " .. db.dialect.quote "my order")]]
      assert.equal("1+ 0~ 0- 0!\n1,2,3\n", run(source))
      assert.equal("0+ 1~ 0- 0!\n1,2,3\n", run(source))
    end)

    it("goes by name, and leaves other columns to their defaults", function()
      make_items()
      folder:write("in.csv", "NAME,Id\nsix,6\n")
      assert.equal("1+ 0~ 0- 0!\n6,six,7,\n", run [[load "item"; show "SELECT * FROM item WHERE id = 6"]])
    end)

    it("refuses a plan that does not fit the table", function()
      make_items()
      folder:write("in.csv", "id,nmae\n3,x\n")
      fails([[load "item"]], '"nmae"', "add_columns")
      fails([[load "itme"]], 'no table "itme"', "create")
      folder:write("in.csv", "id\n3\n")
      fails([[load "item"]], '"name"', "NOT NULL")
      fails([[load("item", { mode = "update" })]], "only the key")
      fails([[load("new", { mode = "upsert", create = true })]], "needs a key")
    end)

    it("adds columns", function()
      make_items()
      folder:write("in.csv", "id,name,colour\n3,x,red\n")
      local source = [[load("item", { add_columns = true }); show "SELECT id, colour FROM item ORDER BY id"]]
      assert.equal("1+ 0~ 0- 0!\n1,\n2,\n3,red\n", run(source))
    end)

    local MIXED = "id,name,qty,shelf\n3,a,1,1\n1,dup,1,1\n4,too long,1,1\n5,b,-1,1\nx,c,1,1\n6,d,1,9\n7,,1,1\n"
      .. "3,e,1,1\n8,f,1,\n"

    it("sends bad rows to .errors in input order, and loads the rest", function()
      make_items()
      folder:write("in.csv", MIXED)
      assert.equal("2+ 0~ 0- 7!\n", run [[load "item"]])
      assert.equal("3 4 5 6 7 8 9 ", error_lines())
      support.contains(folder:read "errors.csv", "\n1,dup,1,1,3,", "\nx,c,1,1,6,id,")
      assert.equal("1,one\n2,two\n3,a\n8,f\n", items())
    end)

    it("fails at the first bad row if nobody reads .errors, and changes nothing", function()
      make_items()
      folder:write("in.csv", MIXED)
      fails([[tw.read_csv("in.csv"):write_table(db, "item"); tw.run()]], "in.csv", "line 3")
      fails([[tw.read_csv("in.csv"):write_table(db, "item", { mode = "replace" }); tw.run()]], "line 4")
      folder:write("in.csv", "id,name,qty\n1,a,1\n3,b,1\n4,c,-1\n")
      fails([[tw.read_csv("in.csv"):write_table(db, "item", { mode = "upsert" }); tw.run()]], "line 4")
      assert.equal("1,one\n2,two\n", items())
    end)

    it("replaces", function()
      make_items()
      folder:write("in.csv", "id,name\n2,new\n")
      assert.equal("1+ 0~ 0- 0!\n", run [[load("item", { mode = "replace" })]])
      assert.equal("2,new\n", items())
      folder:write("in.csv", "id,name\n")
      run [[load("item", { mode = "replace" })]]
      assert.equal("", items())
    end)

    for mode, expected in pairs {
      upsert = { "1+ 1~ 0- 4!\n", "4 5 6 7 ", "1,uno\n2,two\n3,new\n" },
      update = { "0+ 1~ 0- 5!\n", "3 4 5 6 7 ", "1,uno\n2,two\n" },
      delete = { "0+ 0~ 2- 4!\n", "3 4 5 7 ", "" },
    } do
      it("can " .. mode .. " by the primary key", function()
        make_items()
        folder:write("in.csv", "id,name,qty,shelf\n1,uno,1,1\n3,new,1,\n1,again,1,1\n,none,1,1\n2,neg,-1,1\n4,x,1,9\n")
        assert.same(expected, { run(("load('item', { mode = %q })"):format(mode)), error_lines(), items() })
      end)
    end

    it("finds each of many bad rows", function()
      make_items()
      local bad = {}
      local function line(i)
        if i % 10 == 0 or i == 19995 then bad[#bad + 1] = i + 1 .. " " end
        return ("%d,n,%d,%d"):format(i % 20 == 0 and i + 1 or i + 2, i == 19995 and -1 or 1, i % 20 == 10 and 9 or 1)
      end
      folder:write("in.csv", support.lines("id,name,qty,shelf", 20000, line))
      assert.equal("17999+ 0~ 0- 2001!\n", run [[tw.settings { block_size = 4096 }; load "item"]])
      assert.equal(table.concat(bad), error_lines())
    end)

    it("appends as if row by row, with the same reasons and identities at any block size", function()
      local seed, taken, loaded = 7, {}, {}
      local function random(most)
        seed = seed * 16807 % 2147483647
        return seed % most + 1
      end
      local function line(i)
        local id, code, is_long = random(1200), random(2400), random(40) == 1
        local qty, shelf = random(12) == 1 and -1 or 1, random(40) == 1 and 9 or 1
        if qty == 1 and shelf == 1 and not (is_long or taken[id] or taken[-code]) then
          taken[id], taken[-code], loaded[#loaded + 1] = true, true, i .. "\n"
        end
        return ("%d,%d,%d,%d,%d,%s"):format(i, id, code, qty, shelf, ("x"):rep(is_long and 201 or 200))
      end
      folder:write("in.csv", support.lines("line,id,code,qty,shelf,note", 900, line))
      make_items()
      local function outcome(block_size)
        run [[db:execute "DROP TABLE IF EXISTS part"
          db:execute(("CREATE TABLE part (n %s, line INTEGER, id INTEGER UNIQUE, code INTEGER UNIQUE, "
            .. "qty INTEGER CHECK (qty >= 0), shelf INTEGER, note VARCHAR(200), "
            .. "CONSTRAINT shelved FOREIGN KEY (shelf) REFERENCES shelf (id))"):format(db.dialect.identity))]]
        run(("tw.settings { block_size = %d }; load 'part'"):format(block_size))
        assert.equal(table.concat(loaded), run [[show "SELECT line FROM part ORDER BY n"]])
        return folder:read "errors.csv" .. run [[show "SELECT n FROM part ORDER BY n"]]
      end
      support.same_text(outcome(4096), outcome(2 ^ 20))
    end)

    if kind.name ~= "mysql" then
      it("lets the parent of a deferred foreign key come later in the run", function()
        make_items()
        run [[db:execute [=[CREATE TABLE part (id INTEGER PRIMARY KEY,
            shelf INTEGER REFERENCES shelf (id) DEFERRABLE INITIALLY DEFERRED)]=]
          tw.rows({ "id int", "shelf int" }, { { 1, 2 } }):write_table(db, "part", { mode = "upsert" }).errors:discard()
          tw.rows("id int", { { 2 } }):write_table(db, "shelf")
          tw.run()]]
        assert.equal("1,2\n", run [[show "SELECT id, shelf FROM part"]])
      end)
    end

    it("upserts without a column that only new rows need", function()
      make_items()
      folder:write("in.csv", "id,qty\n1,5\n3,5\n2,5\n")
      assert.equal("0+ 2~ 0- 1!\n", run [[load("item", { mode = "upsert" })]])
      assert.equal("3 ", error_lines())
    end)

    it("does not guess between two unique keys", function()
      run [[db:execute "CREATE TABLE t (a INT UNIQUE, b INT UNIQUE)"]]
      folder:write("in.csv", "a,b\n1,2\n")
      fails([[load("t", { mode = "upsert" })]], "needs a key")
    end)

    if kind.name == "postgres" or kind.name == "odbc" then
      it("sends a row that a trigger raises at to .errors", function()
        make_items()
        run [[db:execute [=[CREATE FUNCTION halt() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$]=]
          db:execute "CREATE TRIGGER t BEFORE INSERT ON item FOR EACH ROW WHEN (NEW.id = 4) EXECUTE FUNCTION halt()"]]
        folder:write("in.csv", "id,name\n3,a\n4,b\n")
        assert.equal("1+ 0~ 0- 1!\n0+ 1~ 0- 1!\n", run [[load "item"; load("item", { mode = "upsert" })]])
      end)
    end

    if kind.name == "postgres" then
      it("upserts by an identity that is generated always", function()
        run [[db:execute "CREATE TABLE t (id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name TEXT)"]]
        folder:write("in.csv", "id,name\n3,a\n")
        assert.equal("1+ 0~ 0- 0!\n0+ 1~ 0- 0!\n", run [[for _ = 1, 2 do load("t", { mode = "upsert" }) end]])
      end)
    end

    it("replaces rows that are each other's parents", function()
      run [[db:execute "CREATE TABLE staff (id INT PRIMARY KEY, boss INT, FOREIGN KEY (boss) REFERENCES staff (id))"]]
      folder:write("in.csv", "id,boss\n1,\n2,1\n")
      assert.equal("2+ 0~ 0- 0!\n2+ 0~ 0- 0!\n", run [[for _ = 1, 2 do load("staff", { mode = "replace" }) end]])
    end)

    if kind.name == "sqlite" or kind.name == "postgres" then
      it("refuses the rows that a trigger skips, however they are sent", function()
        make_items()
        run(kind.name == "sqlite" and [[
          db:execute "CREATE TRIGGER skip BEFORE INSERT ON item WHEN NEW.name = 'no' BEGIN SELECT RAISE(IGNORE); END"
        ]] or [[
          db:execute [=[CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$;
            CREATE TRIGGER skip BEFORE INSERT ON item FOR EACH ROW WHEN (NEW.name = 'no') EXECUTE FUNCTION skip()]=] ]])
        folder:write("in.csv", "id,name\n1,a\n3,no\n4,b\n")
        assert.equal("1+ 1~ 0- 1!\n", run [[load("item", { mode = "upsert" })]])
        assert.equal("3 ", error_lines())
        folder:write("in.csv", "id,name\n" .. ("1,dup\n"):rep(5000) .. "5,no\n6,c\n")
        assert.equal("1+ 0~ 0- 5001!\n", run [[load "item"]])
      end)
    end

    if kind.name == "sqlite" then
      for _, clause in ipairs { "IGNORE", "REPLACE", "ROLLBACK" } do
        it("loses no row to ON CONFLICT " .. clause, function()
          run(([[db:execute "CREATE TABLE item (id INT PRIMARY KEY, name TEXT UNIQUE ON CONFLICT %s)"]]):format(clause))
          folder:write("in.csv", "id,name\n1,a\n2,a\n3,b\n")
          assert.equal("2+ 0~ 0- 1!\n", run [[load("item", { mode = "upsert" })]])
          assert.equal("1,a\n3,b\n", items())
        end)
      end

      it("gives the reason of a trigger that ends the transaction", function()
        make_items()
        run [[db:execute "CREATE TRIGGER halt BEFORE UPDATE ON item BEGIN SELECT RAISE(ROLLBACK, 'closed'); END"]]
        folder:write("in.csv", "id,name\n1,a\n")
        fails([[load("item", { mode = "update" })]], "closed")
      end)

      it("loads a temporary table, and keeps the text in a strict ANY", function()
        folder:write("in.csv", "id,a\n1,007\n")
        local source = [[db:execute "CREATE TEMP TABLE t (id INT PRIMARY KEY, a ANY) STRICT"
          load("t", { mode = "upsert", create = true }); show "SELECT * FROM t"]]
        assert.equal("1+ 0~ 0- 0!\n1,007\n", run(source))
      end)

      it("appends through a view's trigger", function()
        make_items()
        run [[db:execute [=[CREATE VIEW v AS SELECT id FROM item;
          CREATE TRIGGER fill INSTEAD OF INSERT ON v BEGIN INSERT INTO item (id, name) VALUES (NEW.id, 'v'); END]=] ]]
        folder:write("in.csv", "id\n1\n3\n")
        assert.equal("1+ 0~ 0- 1!\n", run [[load "v"]])
        assert.equal("1,one\n2,two\n3,v\n", items())
      end)

      it("finds keys that another program spelt", function()
        run [[db:execute [=[CREATE TABLE t (g UUID, at DATETIME, tz TIMESTAMPTZ, n INT, PRIMARY KEY (g, at, tz));
          INSERT INTO t VALUES ('6F9619FF-8B86-D011-B42D-00C04FC964FF', '2024-01-01T10:00:00.500',
            '2024-01-01T01:00:00+01:00', 1)]=] ]]
        local row = "6f9619ff-8b86-d011-b42d-00c04fc964ff,2024-01-01 10:00:00.%s,2024-01-01 00:00:00Z,2\n"
        folder:write("in.csv", "g,at,tz,n\n" .. row:format "5" .. row:format "5000001")
        assert.equal("1+ 1~ 0- 0!\n", run [[load("t", { mode = "upsert" })]])
        assert.equal("0+ 0~ 2- 0!\n", run [[load("t", { mode = "delete" })]])
      end)

      it("refuses text that a column would turn into another number", function()
        run [[db:execute "CREATE TABLE t (n NUMERIC, s STRING)"]]
        local good = "007,0.5\n0.30000000000000004,0a\n9007199254740993,\n1.50000000000000000000,0\n"
        folder:write("in.csv", "n,s\n12345678901234567.89,a\n1,007\n" .. good)
        assert.equal("4+ 0~ 0- 2!\n", run [[load "t"]])
        assert.equal("2 3 ", error_lines())
      end)
    end

    if kind.name == "mysql" then
      it("refuses what an ENUM would take for a place, or a DOUBLE would round", function()
        run [[db:execute "CREATE TABLE t (size ENUM('1', '2', '5'), d DOUBLE(5,2))"]]
        folder:write("in.csv", "size,d\n3,1\n5,1.234\n5,1e-9\n5,1.25\n")
        assert.equal("1+ 0~ 0- 3!\n", run [[load "t"]])
        assert.equal("5,1.25\n", run [[show "SELECT * FROM t"]])
      end)
    end

    it("leaves the table as it was when killed", function()
      make_items()
      local result = folder:run(opening .. [[
        tw.source { columns = { "id int", "name string" }, rows = function(out)
          for i = 1, 200000 do out:add():fill { i, "x" } end
          io.open("killed", "w"):close()
          os.execute "kill -9 $PPID"
        end }:write_table(db, "item", { mode = "replace" })
        tw.run()]])
      assert.truthy(result and folder:read "killed")
      assert.equal("1,one\n2,two\n", items())
    end)
  end)

  describe("write_sql", function()
    it("executes for each row, and sends refused rows to .errors", function()
      make_items()
      folder:write("in.csv", "id,name\n3,a\n1,dup\n4,\n5,it's\n")
      run [[tw.read_csv("in.csv", { columns = "id int" })
        :write_sql(db, "INSERT INTO item (name, id) VALUES (?, ?)", { "name", "id" }).errors:write_csv "errors.csv"
        tw.run()]]
      assert.equal("3 4 ", error_lines())
      assert.equal("1,one\n2,two\n3,a\n5,it's\n", items())
    end)
  end)
end)
