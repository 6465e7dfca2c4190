-- What is particular to PostgreSQL. What all databases share is in spec/adapters/database.
local databases = require "spec.support.databases"
local support = require "spec.support"
local tw = require "tideway"
local types = require "tideway.types"

local function fails(action, ...) support.contains(select(2, pcall(action)), ...) end

describe("PostgreSQL", function()
  local folder = support.folder(before_each, after_each)
  local url, db
  lazy_setup(function()
    url = databases.postgres.fresh()
    db = tw.connect(url)
  end)

  local function job(source, at) return ("local db = tw.connect(%q); %s"):format(at or url, source) end
  local function csv(sql, params)
    return folder:succeeds(job(("tw.read_sql(db, %q, %s):write_csv '-'; tw.run()"):format(sql, params or "nil")))
  end

  it("finds ? marks only outside strings, names, comments and dollar quotes", function()
    local rows = db:query(
      [[SELECT '?''?' AS a, E'\'?' AS b, '\' AS c, $$?$$ AS d, $x$ $$? $x$ AS e, -- ?
      /* ? /* ? */ ? */ ? AS "f?", 1 AS g$x$, '{"k":1}'::jsonb ?? 'k' AS h LIMIT?; -- ?]],
      { "v", 1 }
    )
    assert.same({ { a = "?'?", b = "'?", c = "\\", d = "?", e = " $$? ", ["f?"] = "v", ["g$x$"] = 1, h = true } }, rows)
    assert.same({ { h = true } }, db:query [[SELECT '{"k":1}'::jsonb ? 'k' AS h; -- no values]])
    fails(function() db:query("SELECT ?", { 1, 2 }) end, "marks in the statement is 1", "values is 2")
  end)

  it("takes values wherever it would take literals", function()
    assert.same(
      { { a = "bc", b = true, c = true } },
      db:query("SELECT substr('abc', ?) AS a, DATE '2020-01-02' > ? AS b, ? IS NULL AS c", { 2, "2020-01-01", n = 3 })
    )
    fails(function() db:query("SELECT ?", { "a\0b" }) end, "NUL")
  end)

  it("repeats a statement after its table has changed", function()
    for _, case in ipairs { { "int", "1" }, { "date", "2020-01-01" } } do
      db:execute("DROP TABLE IF EXISTS again; CREATE TABLE again (a " .. case[1] .. ")")
      for _ = 1, 3 do
        assert.equal(1, db:execute("INSERT INTO again VALUES (?)", { case[2] }))
      end
    end
  end)

  it("reads the same with and without values", function()
    local sql =
      [[SELECT E'a\tb\\N\n\b\f\x0b\x01\\' AS t, '\N' AS n, NULL::int AS z, '\x00ff'::bytea AS b, 1.50::numeric AS free,
      ARRAY[1, 2] AS list, '1 day'::interval AS span, 0.1::real AS r, '2020-06-01 12:00+02'::timestamptz AS at]]
    local expected =
      't,n,z,b,free,list,span,r,at\n"a\tb\\N\n\b\f\v\1\\",\\N,,00FF,1.50,"{1,2}",1 day,0.1,2020-06-01 10:00:00+00:00\n'
    assert.equal(expected, csv(sql))
    assert.equal(expected, csv(sql .. " WHERE 1 = ?", "{ 1 }"))
    assert.same({ { TimeZone = "UTC" } }, db:query "SHOW timezone")
  end)

  it("refuses values that no type of ours holds", function()
    for _, value in ipairs { "'infinity'::date", "'NaN'::numeric(5,2)", "'0044-03-15 BC'::date" } do
      folder:fails(job(("tw.read_sql(db, %q):write_csv '-'; tw.run()"):format("SELECT " .. value .. " AS odd")), "odd")
    end
  end)

  it(
    "stops a long read early, and the transaction around it goes on",
    function()
      assert.equal(
        "n\n1\n1\n",
        folder:succeeds(job [[
      db:transaction(function()
        db:execute "CREATE TABLE early AS SELECT 1 AS a"
        tw.read_sql(db, "SELECT generate_series(1, 1e12::bigint) AS n FROM early"):limit(1):write_csv "-"
        tw.run()
      end)
      print(#db:query "TABLE early")]])
      )
    end
  )

  it("fails a commit that the server turns into a rollback", function()
    fails(function()
      db:transaction(function() pcall(db.execute, db, "SELECT 1 / 0") end)
    end, "rolled back")
  end)

  it("keeps notices off standard error, and does not hang on a COPY", function()
    assert.equal("", folder:run(job [[db:execute "DO $$ BEGIN RAISE WARNING 'hush'; END $$"]]).stderr)
    fails(function() db:execute "CREATE TABLE fed (a int); COPY fed FROM STDIN" end, "write_table")
    assert.equal(2, db:execute "COPY (VALUES (1), (2)) TO STDOUT")
  end)

  it("describes domains, collations, keys and other schemas", function()
    db:execute [[CREATE SCHEMA "Mart"; CREATE DOMAIN code AS varchar(3) NOT NULL;
      CREATE TABLE parent (a int, b int, PRIMARY KEY (b, a));
      CREATE TABLE "Mart"."Child" (c code COLLATE "C" UNIQUE, id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        x int, y int, twice int GENERATED ALWAYS AS (x * 2) STORED, FOREIGN KEY (y, x) REFERENCES parent)]]
    local child = db:describe "mart.child"
    assert.equal('"Mart"."Child"', child.sql)
    assert.equal("string(3)", types.name(child.columns[1].type))
    assert.equal('character varying(3) COLLATE "C"', child.columns[1].sql_type)
    assert.is_true(child.columns[1].not_null and child.columns[2].has_default and child.columns[5].generated)
    assert.same({ { "id" }, { "c" } }, child.keys)
    assert.same({ { columns = { "y", "x" }, table = "parent", keys = { "b", "a" } } }, child.parents)
    assert.is_nil(db:describe "child")
    assert.equal("Mart.Child", db.dialect.tables(db)[1])
  end)

  it("fails a read whose server dies", function()
    local server = databases.private "postgres"
    local source = [[
      tw.read_sql(db, "SELECT generate_series(1, 1e12::bigint) AS n"):write_csv "-"
      tw.run()]]
    folder:script(job(source, server.fresh()))
    local result = folder:shell(
      ("{ tideway run job.lua --quiet; echo status $? >&2; } | { head -n 2; %s; cat >/dev/null; }"):format(
        server.kill_command
      )
    )
    assert.equal("n\n1\n", result.stdout)
    support.contains(result.stderr, "status 1", "connection was lost")
  end)

  describe("TLS", function()
    it("is verified by default except on loopback", function()
      local settings = require("tideway.adapters.postgres.connect").settings
      assert.equal("verify-full", settings("postgres://db.example/x").sslmode)
      assert.equal("verify-full", settings("postgres://localhost/x?host=db.example").sslmode)
      assert.equal("verify-full", settings("postgres:///x").sslmode)
      assert.equal("prefer", settings("postgresql://127.0.0.1/x").sslmode)
    end)

    it("needs a trusted certificate for the right host", function()
      local server = databases.private("postgres", { tls = true })
      local secure = server.fresh()
      local trusting = "?ssl=verify&ssl_ca=" .. server.certificate
      local check = 'print(db:query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")[1].ssl)'
      assert.equal("true\n", folder:succeeds(job(check, secure .. trusting)))
      assert.equal("true\n", folder:succeeds(job(check, secure .. "?ssl=require")))
      assert.equal("false\n", folder:succeeds(job(check, secure .. "?ssl=disable")))
      local message = folder:fails(job(check, secure .. "?ssl=verify"), "certificate verify failed", "ssl_ca")
      assert.is_nil(message:find(secure:match ":(%x+)@", 1, true))
      folder:fails(job(check, secure:gsub("127%.0%.0%.1", "localhost") .. trusting), "does not match host name")
      folder:fails(job(check, url .. "?ssl=require"), "does not support SSL")
      server.kill()
    end)
  end)

  it("#load sends to the errors what COPY would change or refuse", function()
    db:execute [[CREATE TABLE loaded (t text, "At" timestamp, n smallint);
      CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$;
      CREATE TRIGGER skip BEFORE INSERT ON loaded FOR EACH ROW WHEN (NEW.n = 4) EXECUTE FUNCTION skip()]]
    folder:write(
      "in.csv",
      't,At,n\n\\.,2020-01-01 00:00:00.123456,1\nb,2020-01-01 00:00:00.1234567,2\nc,,40000\nd,,4\n"\\N\t\r\n",,5\n'
    )
    local rejects =
      folder:succeeds(job [[tw.read_csv("in.csv"):write_table(db, "loaded").errors:write_csv "-"; tw.run()]])
    support.contains(rejects, "finer than the microseconds", "out of range", "skipped by a trigger")
    assert.same(
      { { t = "\\.", at = "2020-01-01 00:00:00.123456" }, { t = "\\N\t\r\n" } },
      db:query [[SELECT t, "At"::text AS at FROM loaded ORDER BY n]]
    )
  end)

  it("refuses a time that its column would round", function()
    db:execute "CREATE TABLE coarse (at timestamp(0))"
    folder:write("in.csv", "at\n2020-01-01 23:59:59.6\n")
    folder:fails(job [[tw.read_csv("in.csv"):write_table(db, "coarse"); tw.run()]], "line 2", "decimals of a second")
  end)
end)
