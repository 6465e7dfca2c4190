local databases = require "spec.support.databases"
local support = require "spec.support"

local folder = support.folder(before_each, after_each)

local function run(script)
  return folder:succeeds(
    ("local db = tw.connect(%q)\n%s; tw.run()"):format(databases.mysql.fresh(), script)
  )
end

for _, infile in ipairs { "ON", "OFF" } do
  describe("loading MySQL with local_infile " .. infile, function()
    lazy_setup(function() databases.mysql.fresh() end)
    before_each(
      function() databases.mysql.sql("SET GLOBAL max_allowed_packet = 262144, local_infile = " .. infile) end
    )
    after_each(
      function() databases.mysql.sql "SET GLOBAL max_allowed_packet = DEFAULT, local_infile = ON" end
    )

    it("keeps text, bytes, bits and moments, whatever the database's character set", function()
      local rows =
        'n,s,b,bit,flag,at\n1,é😀\\N\t\'\\,00FF5C09,5,True,%s\n2,"",,,,\n3,\\N,,0,False,\n4,"a\r\nb",,,,\n5,NULL,,,,\n'
      folder:write("in.csv", rows:format "9999-01-01 05:30:00.000001 +05:30")
      local output = run [[
        db:execute [=[ALTER DATABASE CHARACTER SET latin1; CREATE TABLE t (n INT, s TEXT CHARACTER SET utf8mb4, b BLOB,
          `bit` BIT(3), flag BIT(1), at DATETIME(6) COMMENT 'timestamptz')]=]
        tw.read_csv("in.csv", { columns = { "at timestamptz" } }):write_table(db, "t"); tw.run()
        tw.read_sql(db, "SELECT * FROM t ORDER BY n"):write_csv "-"]]
      assert.equal(rows:format "9999-01-01 00:00:00.000001", output)
    end)

    it("refuses each row that would be changed or skipped", function()
      folder:write(
        "in.csv",
        table.concat({
          "n,tiny,at,fine,y,e,d",
          "1,1,2020-01-01 00:00:00,,2020,a,1.5",
          "1,,,,,,",
          "3,999,,,,,",
          "4,,2020-01-01 00:00:00.5,,,,",
          "5,,,00:00:00.0000001,,,",
          "6,,,,20,,",
          "7,,,,,b,",
          "8,,,,,,0.0000000000000000000000000000001",
          "9,,,,,,\n",
        }, "\n")
      )
      local output = run [[
        db:execute [=[CREATE TABLE t (n INT PRIMARY KEY, tiny TINYINT, at DATETIME, fine TIME(6), y YEAR, e ENUM('a'),
          d DECIMAL(65,30))]=]
        tw.read_csv "in.csv":write_table(db, "t").errors:select "ErrorLine":write_csv "bad.csv"; tw.run()
        tw.read_sql(db, "SELECT n FROM t ORDER BY n"):write_csv "-"]]
      assert.equal("n\n1\n9\n", output)
      assert.equal("ErrorLine\n3\n4\n5\n6\n7\n8\n9\n", folder:read "bad.csv")
    end)

    it("loads more than a packet holds", function()
      local rows = support.lines("n,s", 20000, function(i) return i .. "," .. ("x"):rep(1 + i % 200) end)
      folder:write("in.csv", rows)
      support.same_text(
        rows,
        run [[
        db:execute "CREATE TABLE t (n INT PRIMARY KEY, s TEXT)"
        tw.read_csv "in.csv":write_table(db, "t"); tw.run()
        tw.read_sql(db, "SELECT * FROM t ORDER BY n"):write_csv "-"]]
      )
    end)
  end)
end

describe("a MySQL column that Tideway defines", function()
  it(
    "is described as the type that it was made for",
    function()
      run [[local types = require "tideway.types"
      local names = "string string(9) bytes bool int bigint double decimal(38,30) date time timestamp timestamptz guid"
      for name in names:gmatch "%S+" do
        local type = types.parse_type(name)
        db:execute(("CREATE OR REPLACE TABLE t (v %s)"):format(db.dialect.type_name(type)))
        assert(types.equal(db:describe "t".columns[1].type, type), name)
      end
      tw.rows({ "n" }, {}):write_csv "out.csv"]]
    end
  )

  it("keeps text keys apart that differ only in case, accents or spaces", function()
    local output = run [[
      local key = db.dialect.type_name(require "tideway.types".STRING, true)
      db:execute(("CREATE TABLE t (k %s PRIMARY KEY)"):format(key))
      db:execute "INSERT INTO t VALUES ('e'), ('E'), ('é'), ('e ')"
      tw.read_sql(db, "SELECT COUNT(*) AS n FROM t WHERE k = 'e'"):write_csv "-"]]
    assert.equal("n\n1\n", output)
  end)
end)
