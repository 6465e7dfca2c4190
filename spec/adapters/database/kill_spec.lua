local databases = require "spec.support.databases"
local support = require "spec.support"

local OLD_ROWS = 1000
local OLD = support.lines("id,name", OLD_ROWS, function(i) return i .. ",old" end)
local NEW = support.lines("id,name", 100000, function(i) return i .. "," .. ("new"):rep(20) end)

-- Each ends the other connections to the database that it runs in.
local CUT = {
  postgres = [[db:query("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
    .. " WHERE datname = current_database() AND pid <> pg_backend_pid()")]],
  mysql = [[for _, other in ipairs(db:query("SELECT id FROM information_schema.processlist"
    .. " WHERE db = DATABASE() AND id <> CONNECTION_ID()")) do db:execute("KILL " .. other.id) end]],
}
CUT.odbc = CUT.postgres

---A step that runs a shell command when the given row reaches it, and leaves the file `struck` to show that it did.
local function strike_at(row, command)
  return ([[:number "n":script { add = "m int", row = function(row)
    if row.n == %d then os.execute(%q) end
  end }:drop { "n", "m" }]]):format(row, "touch struck; " .. command)
end

databases.each(function(kind)
  local folder = support.folder(before_each, after_each)
  local server, connect

  setup(function() server = kind.name == "sqlite" and kind or databases.private(kind.name) end)
  teardown(function()
    if server.kill then server.kill() end
  end)

  before_each(function()
    connect = ("local db = tw.connect %q; "):format(server.fresh())
    folder:write("old.csv", OLD)
    folder:write("new.csv", NEW)
    folder:succeeds(connect .. [[db:execute "CREATE TABLE t (id BIGINT PRIMARY KEY, name VARCHAR(60))"
      tw.read_csv "old.csv":write_table(db, "t"); tw.run()]])
    -- The private PostgreSQL server answers a commit before writing it, so a crash could take the old rows too.
    if kind.name == "postgres" or kind.name == "odbc" then server.sql "CHECKPOINT" end
  end)

  local function load(mode, command)
    return connect
      .. ('tw.read_csv("new.csv", { columns = "id bigint" })%s%s:write_table(db, "t", { mode = %q }); tw.run()'):format(
        strike_at(95000, command),
        mode == "append" and (':filter "id > %d"'):format(OLD_ROWS) or "",
        mode
      )
  end

  local function assert_untouched()
    assert.equal("", folder:read "struck")
    support.same_text(OLD, folder:csv(connect .. 'tw.read_sql(db, "SELECT id, name FROM t ORDER BY id")'), "the table")
  end

  local MODES = { "append", "replace", "upsert" }

  for _, mode in ipairs(MODES) do
    it(("leaves the table as it was when Tideway is killed in mid-%s"):format(mode), function()
      local result = folder:run(load(mode, "kill -9 $PPID"))
      assert.equal(128 + 9, result.status, result.stderr)
      assert_untouched()
    end)
  end

  if kind.name == "sqlite" then return end

  for _, lost in ipairs { "server", "connection" } do
    describe(("when the %s is lost"):format(lost), function()
      local function fails(source_for)
        folder:write("cut.lua", 'local tw = require "tideway"; ' .. connect .. CUT[kind.name])
        local result = folder:run(source_for(lost == "server" and server.kill_command or "tideway run cut.lua --quiet"))
        server.start()
        assert.equal(1, result.status, result.stderr)
        assert.truthy(result.stderr:lower():find "connection", result.stderr)
        assert_untouched()
      end

      for _, mode in ipairs(MODES) do
        it(("fails in mid-%s, and leaves the table as it was"):format(mode), function()
          fails(function(command) return load(mode, command) end)
        end)
      end

      -- The result is far more than the sockets hold, so the server is still sending.
      it("fails in mid-read, and publishes no file", function()
        fails(function(command)
          local read = [[tw.read_sql(db, "SELECT a.id, REPEAT(b.name, 30) AS name FROM t a, t b")]]
          return connect .. read .. strike_at(10, command) .. ':write_csv "out.csv"; tw.run()'
        end)
        assert.is_nil(folder:read "out.csv")
      end)
    end)
  end
end)
