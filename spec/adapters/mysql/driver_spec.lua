local databases = require "spec.support.databases"
local lfs = require "lfs"
local support = require "spec.support"

local folder = support.folder(before_each, after_each)

local function on(url, script) return ("local db = tw.connect(%q)\n%s"):format(url, script) end
local function fresh(script) return on(databases.mysql.fresh(), script) end

describe("reading from MySQL", function()
  it("gives its own types their values", function()
    local output = folder:succeeds(fresh [[
      db:execute [=[CREATE TABLE t (f FLOAT, g FLOAT, b BIT(1), w BIT(64), flag TINYINT(1), tiny TINYINT UNSIGNED,
          i INT UNSIGNED, u BIGINT UNSIGNED, y YEAR, z INT(5) ZEROFILL, e ENUM('x'), at TIMESTAMP(3) NULL, t TIME(6));
        INSERT INTO t VALUES (1234567.5, 0.1, 1, ~0, 0, 255, 4294967295, ~0, 2155, 7, 'x', '2020-01-02 03:04:05.6',
          '23:59:59.000001')]=]
      tw.read_sql(db, "SELECT * FROM t"):write_csv "-"]] .. "; tw.run()")
    assert.equal(
      "f,g,b,w,flag,tiny,i,u,y,z,e,at,t\n1234567.5,0.1,True,18446744073709551615,False,255,4294967295,"
        .. "18446744073709551615,2155,7,x,2020-01-02 03:04:05.6+00:00,23:59:59.000001\n",
      output
    )
  end)

  for _, case in ipairs {
    { "TIME", "24:00:00" },
    { "TIME", "838:59:59" },
    { "TIME", "-01:00:00" },
    { "DATE", "0000-00-00" },
    { "DATETIME", "2024-00-00 00:00:00" },
    { "TINYINT(1)", "2" },
  } do
    it(("makes a row error of the %s %s"):format(case[1], case[2]), function()
      local script = [[db:execute "SET sql_mode = ''; CREATE TABLE t (v %s); INSERT INTO t VALUES ('%s')"
        tw.read_sql(db, "SELECT v FROM t"):write_csv "out.csv"; tw.run()]]
      folder:fails(fresh(script:format(case[1], case[2])), case[2])
    end)
  end

  it(
    "binds values, and reads long ones whole",
    function()
      folder:succeeds(fresh [[
      for _, size in ipairs { 0, 250, 251, 252, 100000 } do
        local text = "'\\?\0" .. ("x"):rep(size) .. "'"
        assert(db:query("SELECT ? AS v", { text })[1].v == text)
      end
      db:execute "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (1)"
      assert(db:execute("UPDATE t SET n = ?", { 1 }) == 2)]])
    end
  )

  it("stops an endless query when enough is read", function()
    local script = [[tw.read_sql(db, "SELECT seq FROM seq_1_to_100000000000"):limit(2):write_csv "-"; tw.run()]]
    assert.equal("seq\n1\n2\n", folder:succeeds(fresh(script)))
  end)

  it("fails when the query does, midway", function()
    local sql = "SELECT 18446744073709551116 + seq AS n FROM seq_1_to_1000"
    folder:fails(fresh(("tw.read_sql(db, %q):write_csv 'out.csv'; tw.run()"):format(sql)), "out of range")
    assert.is_nil(folder:read "out.csv")
  end)

  it("fails when the server is killed midway", function()
    local server = databases.private "mysql"
    local script = [[
      local killed
      tw.read_sql(db, "SELECT seq FROM seq_1_to_100000000000")
        :script { row = function() killed = killed or os.execute(%q) end }:write_csv "out.csv"
      tw.run()]]
    folder:fails(on(server.fresh(), script:format(server.kill_command)), "Lost connection")
    assert.is_nil(folder:read "out.csv")
  end)
end)

describe("a MySQL table's description", function()
  it(
    "tells keys, parents, ranges and whether it can roll back",
    function()
      folder:succeeds(fresh [[
      db:execute [=[CREATE TABLE Parent (a INT, b INT, PRIMARY KEY (b, a)); CREATE TABLE old (n INT) ENGINE=MyISAM;
        CREATE TABLE Child (id INT AUTO_INCREMENT PRIMARY KEY, a INT, b INT, n TINYINT UNSIGNED NOT NULL UNIQUE,
          twice INT AS (2 * n), FOREIGN KEY (b, a) REFERENCES Parent (b, a))]=]
      local child = db:describe "CHILD"
      assert(child.name == "Child" and child.transactional and db:describe "old".transactional == false)
      assert(#child.keys == 2 and child.keys[1][1] == "id" and child.keys[2][1] == "n")
      assert(#child.parents == 1 and table.concat(child.parents[1].keys) == "ba")
      local id, a, _, n, twice = unpack(child.columns)
      assert(id.has_default and not a.has_default and twice.generated)
      assert(n.not_null and n.sql_type:find "^tinyint.* unsigned$")
      assert(not db:describe "none" and table.concat(db.dialect.tables(db)) == "ChildParentold")]])
    end
  )
end)

describe("a server that asks for a file", function()
  for _, word in ipairs { "sql_mode", "SELECT", "LOAD DATA" } do
    it("is sent nothing after " .. word, function()
      folder:write("marker", "private")
      folder:script [[tw.connect("mysql://u@127.0.0.1:" .. io.open "port":read() .. "/d")
        :execute(os.getenv "WORD" .. " LOCAL INFILE 'marker' INTO TABLE t")]]
      local result = folder:shell(
        ([[export WORD=%s; python3 %s marker "$WORD" &
        while [ ! -f port ] && kill -0 $!; do sleep 0.02; done; tideway run job.lua; wait]]):format(
          support.quote(word),
          support.quote(lfs.currentdir() .. "/spec/adapters/mysql/greedy_server.py")
        )
      )
      support.contains(result.stderr, "never sends one")
      assert.equal("", folder:read "received")
    end)
  end
end)

describe("TLS to MySQL", function()
  it("is not dropped when the server lacks it", function()
    for _, mode in ipairs { "verify", "require" } do
      folder:fails(on(databases.mysql.fresh() .. "?ssl=" .. mode, ""), "cannot connect", "TLS")
    end
  end)

  it("needs a trusted certificate for the host", function()
    local server = databases.private("mysql", { tls = true })
    finally(server.kill)
    local url, trusted = server.fresh(), "?ssl=verify&ssl_ca=" .. server.certificate
    local encrypted = [[assert(db:query "SHOW STATUS LIKE 'Ssl_cipher'"[1].Value ~= "")]]
    folder:succeeds(on(url .. trusted, encrypted))
    folder:succeeds(on(url .. "?ssl=require", encrypted))
    folder:fails(on(url .. "?ssl=verify", ""), "certificate", "ssl_ca")
    folder:fails(on(url:gsub("127%.0%.0%.1", "localhost") .. trusted, ""), "certificate")
  end)
end)
