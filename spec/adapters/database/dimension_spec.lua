local databases = require "spec.support.databases"
local support = require "spec.support"

local VALIDITY = 'valid_from = "ValidFrom", valid_to = "ValidTo", current = "IsCurrent", inferred = "IsInferred"'
local ROLES = 'key = "Id", surrogate = "Sk", fixed = "Born", changing = "Email", historical = "City", '
  .. 'previous = "OldTier = Tier", create = true, '
  .. VALIDITY
local HEADER = "Id,Born,Email,City,Tier"

databases.each(function(kind)
  local folder = support.folder(before_each, after_each)
  local connect
  before_each(function() connect = ("local db = tw.connect(%q); "):format(kind.fresh()) end)

  -- PostgreSQL keeps the case of a quoted name only.
  local function sql(text) return kind.name == "mysql" and text:gsub('"', "`") or text end
  local function execute(text) folder:succeeds(connect .. ("db:execute(%q)"):format(sql(text))) end
  local function rows(list, order)
    local query =
      sql(("SELECT %s FROM dim ORDER BY %s"):format(list:gsub("%w+", '"%0"'), ('"%s"'):format(order or "Sk")))
    local text = folder:succeeds(connect .. ('tw.read_sql(db, %q):write_csv "-"; tw.run()'):format(query))
    return (text:gsub("^.-\n", "", 1):gsub(" 00:00:00", ""):gsub("\n", " "):gsub(" $", ""))
  end

  -- Gives the counts of new, changed, versioned, inferred and unchanged rows, and the line and column of each error.
  local function write(text, given)
    folder:write("in.csv", text:gsub(" *| *", "\n"):gsub("_", " ") .. "\n")
    local counts = folder:succeeds(connect .. ([[
      tw.read_csv("in.csv"):write_dimension(db, "dim", { %s })
        .errors:select({ "ErrorLine", "ErrorColumn" }):write_csv "errors.csv"
      local s = tw.run().steps.write_dimension
      io.write(table.concat({ s.new, s.changed, s.versioned, s.inferred, s.unchanged }, " "))]]):format(given))
    return counts, (folder:read("errors.csv"):gsub("^.-\n", "", 1):gsub("\n", " "):gsub(" $", ""))
  end
  local function load(text, day) return write(HEADER .. "|" .. text, ("%s, as_of = %q"):format(ROLES, day)) end
  local function load_dated(text) return write(HEADER .. ",At|" .. text, ROLES .. ', as_of_column = "At"') end

  -- Gives the matched rows, and the unmatched.
  local function look_up(text, given)
    folder:write("facts.csv", text:gsub("|", "\n") .. "\n")
    folder:succeeds(connect .. ([[
      local found = tw.read_csv("facts.csv"):lookup_dimension(db, "dim", { %s })
      found:write_csv "found.csv"; found.unmatched:write_csv "unmatched.csv"; tw.run()]]):format(given))
    local function body(name) return (folder:read(name):gsub("^.-\n", "", 1):gsub("\n", "|"):gsub("|$", "")) end
    return body "found.csv", body "unmatched.csv"
  end

  local function create_caseless()
    local collation = ({ sqlite = "COLLATE NOCASE", mysql = "COLLATE utf8mb4_general_ci" })[kind.name]
    if not collation then
      execute "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
    end
    execute(
      ([[CREATE TABLE dim ("Sk" INT NOT NULL PRIMARY KEY, "Id" VARCHAR(9) %s, "City" VARCHAR(9),
      "ValidFrom" DATE, "ValidTo" DATE, "IsCurrent" SMALLINT, "IsInferred" SMALLINT)]]):format(
        collation or "COLLATE caseless"
      )
    )
  end

  describe("write_dimension, with rows that only the database refuses", function()
    local GIVEN = 'key = "Id", changing = "Email", historical = "City", as_of_column = "At", valid_from = "ValidFrom", '
      .. 'valid_to = "ValidTo"'
    before_each(function()
      execute 'CREATE TABLE city ("Name" VARCHAR(9) PRIMARY KEY)'
      execute "INSERT INTO city VALUES ('Rome'), ('Oslo')"
      execute [[CREATE TABLE dim ("Sk" INT NOT NULL PRIMARY KEY, "Id" INT, "Email" VARCHAR(9) CHECK ("Email" <> 'bad'),
        "City" VARCHAR(9), "ValidFrom" DATE, "ValidTo" DATE, FOREIGN KEY ("City") REFERENCES city ("Name"))]]
    end)
    local function load_cities(text) return write("Id,Email,City,At|" .. text:gsub("@", "2024-01-0"), GIVEN) end

    it("sends them to .errors, and loads the rest as if they were absent", function()
      assert.same({ "3 0 0 0 0", "3," }, { load_cities "1,a,Rome,@1 | 9,bad,Rome,@1 | 2,b,Rome,@1 | 3,c,Rome,@1" })
      local second = "1,a,Mars,@2 | 4,d,Oslo,@3 | 2,bad,Rome,@2 | 3,c2,Oslo,@2 | 4,d,Mars,@1 | 1,a2,Oslo,@3 | "
        .. "4,d,Rome,@2 | 4,bad,Oslo,@4 | 5,e,Mars,@1 | 5,bad,Rome,@2"
      assert.same({ "1 0 3 0 0", "2, 4, 6, 9, 10, 11," }, { load_cities(second) })
      assert.equal(
        "1,a2,Rome,@1,@3 2,b,Rome,@1, 3,c2,Rome,@1,@2 1,a2,Oslo,@3, 4,d,Oslo,@3, 4,d,Rome,@2,@3 3,c2,Oslo,@2,",
        (rows("Id, Email, City, ValidFrom, ValidTo"):gsub("2024%-01%-0", "@"))
      )
    end)

    it("fails the run at the row's line if nothing reads them", function()
      folder:write("in.csv", "Id,Email,City,At\n1,a,Rome,2024-01-01\n2,b,Mars,2024-01-01\n3,bad,Rome,2024-01-01\n")
      local job = ('tw.read_csv("in.csv"):write_dimension(db, "dim", { %s }); tw.run()'):format(GIVEN)
      folder:fails(connect .. job, "line 3")
      assert.equal("", rows "Id")
    end)
  end)

  describe("write_dimension", function()
    local PLAIN = 'key = "Id", historical = { "Size", "Price" }, current = "Live"'
    local function create_plain()
      local types = ({ mysql = "FLOAT, DECIMAL(9,2)", odbc = "REAL, DECIMAL(9,2)" })[kind.name] or "REAL, NUMERIC"
      execute(('CREATE TABLE dim ("Id" INT, "Size" %s, "Price" %s, "Live" INT)'):format(types:match "(%a+), (.*)"))
    end

    it("sees no change in a number that its column keeps in another form", function()
      create_plain()
      write("Id,Size,Price|1,1.23456789,1.50|2,1,20.00|3,1,20", PLAIN)
      assert.equal("0 0 1 0 2", (write("Id,Size,Price|1,1.23456789,1.50|2,1,20|3,1,2", PLAIN)))
    end)

    if kind.name == "sqlite" then
      it("starts no version unless the live one was closed", function()
        create_plain()
        write("Id,Size,Price|1,1,1|2,1,1", PLAIN)
        execute "CREATE TRIGGER keep BEFORE UPDATE ON dim WHEN OLD.Id = 1 BEGIN SELECT RAISE(IGNORE); END"
        assert.same({ "0 0 1 0 0", "2," }, { write("Id,Size,Price|1,2,1|2,2,1", PLAIN) })
      end)
    end

    it("applies Types 1, 2 and 3, and changes nothing the second time", function()
      assert.same({ "3 0 0 0 0", "" }, { load("a,1,a@,Rome,S | b,2,b@,Oslo,S | c,3,,Bern,S", "2024-01-01") })
      assert.equal("0 1 1 0 1", (load("a,1,a@,Kyiv,S | b,2,b@,Oslo,G | c,3,,Bern,S", "2024-02-01")))
      local third = "a,1,new@,Kyiv,G | b,2,b2@,Riga,P | c,3,,Bern,S | d,4,d@,Baku,S"
      assert.equal("1 1 1 0 1", (load(third, "2024-03-01")))
      local expected = "1,a,new@,Rome,S,,2024-01-01,2024-02-01 2,b,b2@,Oslo,G,S,2024-01-01,2024-03-01 "
        .. "3,c,,Bern,S,,2024-01-01, 4,a,new@,Kyiv,G,S,2024-02-01, 5,b,b2@,Riga,P,G,2024-03-01, "
        .. "6,d,d@,Baku,S,,2024-03-01,"
      local function all()
        local number = 0 -- an identity may leave gaps
        return (
          rows("Sk, Id, Email, City, Tier, OldTier, ValidFrom, ValidTo"):gsub("%d+(,%a,)", function(rest)
            number = number + 1
            return number .. rest
          end)
        )
      end
      assert.equal(expected, all())
      assert.equal("False False True True True True", rows "IsCurrent")
      assert.equal("0 0 0 0 4", (load(third, "2024-04-01")))
      assert.equal(expected, all())
    end)

    it("updates in place at the same date, and refuses an earlier one", function()
      load("a,1,,Rome,S", "2024-02-01")
      assert.equal("0 1 0 0 0", (load("a,1,,Oslo,S", "2024-02-01")))
      assert.same({ "0 0 0 0 0", "2,ValidFrom" }, { load("a,1,,Bern,S", "2024-01-01") })
      assert.equal("Oslo,2024-02-01,", rows "City, ValidFrom, ValidTo")
    end)

    it("dates a load by the run's start", function()
      write(HEADER .. "|a,1,,Rome,S", ROLES)
      assert.equal("0 0 1 0 0", (write(HEADER .. "|a,1,,Oslo,S", ROLES)))
    end)

    it("sends a changed fixed column, a NULL key and a repeated key to .errors, in order", function()
      load("a,1,,Rome,S | b,2,,Rome,S", "2024-01-01")
      local counts, bad =
        load("c,3,,Rome,S | a,9,,Oslo,S | ,1,,Rome,S | b,2,,Rome,S | c,3,,Oslo,S | b,2,,Oslo,S", "2024-02-01")
      assert.same({ "1 0 0 0 1", "3,Born 4,Id 6,Id 7,Id" }, { counts, bad })
      assert.equal("a,Rome b,Rome c,Rome", rows "Id, City")
    end)

    it("leaves the table as it was when nobody reads the errors", function()
      load("a,1,,Rome,S", "2024-01-01")
      folder:write("in.csv", HEADER .. "\nb,2,,Oslo,S\na,2,,Rome,S\n")
      folder:fails(
        connect .. ('tw.read_csv("in.csv"):write_dimension(db, "dim", { %s }); tw.run()'):format(ROLES),
        "line 3",
        "fixed"
      )
      assert.equal("a", rows "Id")
    end)

    it("plays a repeated key in time order, once", function()
      local history = "a,1,z@,Bern,P,2024-03-01 | a,1,x@,Rome,S,2024-01-01 | a,1,y@,Bern,G,2024-02-15 "
        .. "| a,1,x@,Kyiv,S,2024-02-01 | a,1,x@,Oslo,S,2024-02-01"
      assert.same({ "1 2 2 0 0", "" }, { load_dated(history) })
      local expected = "z@,Rome,S,,2024-01-01,2024-02-01 z@,Oslo,S,,2024-02-01,2024-02-15 z@,Bern,P,G,2024-02-15,"
      assert.equal(expected, rows("Email, City, Tier, OldTier, ValidFrom, ValidTo", "ValidFrom"))
      assert.same({ "0 0 0 0 5", "" }, { load_dated(history) })
      assert.same({ "0 0 0 0 0", "2,At 3,At" }, { load_dated "a,1,z@,Riga,P,2024-01-20 | a,1,z@,Riga,P," })
      assert.equal(expected, rows("Email, City, Tier, OldTier, ValidFrom, ValidTo", "ValidFrom"))
    end)

    it("goes by a stored hash, its own or the input's", function()
      local given = 'key = "Id", changing = "City", hash = "RowHash", create = true'
      write("Id,City|a,Rome|b,Oslo", given)
      assert.equal("0 1 0 0 1", (write("Id,City|a,Rome|b,Bern", given)))
      write("Id,City,RowHash|a,Rome,1|b,Bern,2", given)
      assert.equal("0 1 0 0 1", (write("Id,City,RowHash|a,Kyiv,1|b,Riga,3", given)))
      assert.equal("Rome,1 Riga,3", rows("City, RowHash", "Id"))
    end)

    it("goes by a modified timestamp", function()
      local given = 'key = "Id", changing = "City", modified = "At", create = true'
      write("Id,City,At|a,Rome,2024-02-01|b,Oslo,2024-02-01", given)
      assert.equal("0 1 0 0 1", (write("Id,City,At|a,Kyiv,2024-01-01|b,Bern,2024-03-01", given)))
      assert.equal("Rome,2024-02-01 Bern,2024-03-01", rows("City, At", "Id"))
    end)

    it("takes keys that the collation calls equal for one member, and numbers versions itself", function()
      create_caseless()
      local given = 'key = "Id", historical = "City", ' .. VALIDITY
      assert.same(
        { "2 0 0 0 0", "4,Id 5,City" },
        { write("Id,City|abc,Rome|x,Oslo|ABC,Bern|y,Much_too_long", given .. ', as_of = "2024-01-01"') }
      )
      assert.same(
        { "0 0 1 0 1", "4,Id" },
        { write("Id,City|Abc,Kyiv|X,Oslo|abc,Rome", given .. ', as_of = "2024-02-01"') }
      )
      assert.equal("1,abc,Rome,0 2,x,Oslo,1 3,abc,Kyiv,1", rows "Sk, Id, City, IsCurrent")
    end)

    it("counts and spreads changes over many batches", function()
      local function lines(round)
        return support.lines(
          HEADER,
          9000,
          function(i) return ("k%d,1,e%d,c%d,S"):format(i, i % 7 == 0 and round or 0, i % 10 == 0 and round or 0) end
        )
      end
      for round, expected in ipairs { "9000 0 0 0 0", "0 1157 900 0 6943", "0 1157 900 0 6943" } do
        assert.equal(
          expected,
          (write(lines(round):gsub("\n$", ""), ("%s, as_of = '2024-0%d-01'"):format(ROLES, round)))
        )
      end
      assert.equal(1285 + 2 * 128, select(2, rows("Email"):gsub("e3", "")))
    end)

    if kind.name == "postgres" then
      it("refuses a timestamp that its column would round, which would look changed in every load", function()
        execute 'CREATE TABLE dim ("Id" INT, "Seen" TIMESTAMP(0))'
        local given = 'key = "Id", changing = "Seen"'
        assert.same({ "0 0 0 0 0", "2,Seen" }, { write("Id,Seen|1,2024-01-01T10:00:00.5", given) })
      end)
    end

    it("finds mistakes before rows move", function()
      folder:write("in.csv", "Id,City\n")
      local function fails(given, ...)
        folder:fails(
          connect .. ('tw.read_csv("in.csv"):write_dimension(db, "dim", { key = "Id", %s })'):format(given),
          ...
        )
      end
      fails("create = true", '"City" has no role')
      fails('changing = "City"', "no table", "create = true")
      fails('historical = "City"', "needs valid_from")
      fails('changing = "City", fixed = "City"', "two roles")
      fails('changing = "City", as_of = "soon"', "as_of", "soon")
    end)
  end)

  describe("lookup_dimension", function()
    local DATES = 'on = "Id", add = "City", valid_from = "ValidFrom", valid_to = "ValidTo"'

    it("finds the version valid at a date, or the live one", function()
      load_dated "a,1,,Rome,S,2024-01-01 | a,1,,Oslo,S,2024-02-01"
      assert.same({ "a,2020-01-01,Rome|a,2024-01-31,Rome|a,2024-02-01,Oslo", "b,2024-01-01|,2024-01-01|a," }, {
        look_up("Id,At|a,2020-01-01|b,2024-01-01|a,2024-01-31|,2024-01-01|a,2024-02-01|a,", DATES .. ', at = "At"'),
      })
      assert.equal("a,Oslo", (look_up("Id|a", DATES)))
    end)

    it("infers one placeholder for each unknown key, which the next load fills in place", function()
      create_caseless()
      local given = 'key = "Id", historical = "City", as_of = "2024-01-01", ' .. VALIDITY
      write("Id,City|a,Rome", given)
      local lookup = 'on = "Who = Id", add = { "Sk", "Town = City" }, ' .. VALIDITY
      for _ = 1, 2 do
        assert.same(
          { "n,1,2,|A,2,1,Rome|N,3,2,|m,5,3,|n,6,2,", ",4" },
          { look_up("Who,N|n,1|A,2|N,3|,4|m,5|n,6", lookup) }
        )
      end
      assert.equal("0 0 0 1 0", (write("Id,City|N,Oslo", given)))
      assert.equal("1,a,Rome,0 2,n,Oslo,0 3,m,,1", rows "Sk, Id, City, IsInferred")
    end)

    it("shares placeholders between two lookups, and feeds a table of the same database", function()
      load("a,1,,Rome,S", "2024-01-01")
      folder:write("facts.csv", "Buyer,Payer\nx,y\ny,x\n")
      folder:succeeds(
        connect
          .. ([[
        tw.read_csv("facts.csv"):lookup_dimension(db, "dim", { on = "Buyer = Id", add = "B = Sk", %s })
          :lookup_dimension(db, "dim", { on = "Payer = Id", add = "P = Sk", %s })
          :write_table(db, "fact", { create = true })
        tw.run()
        local facts = db:query "SELECT * FROM fact"
        assert(facts[1].B == facts[2].P and facts[1].P == facts[2].B and facts[1].B ~= facts[1].P)]]):format(
            VALIDITY,
            VALIDITY
          )
      )
      assert.equal("a x y", rows "Id")
    end)
  end)
end)
