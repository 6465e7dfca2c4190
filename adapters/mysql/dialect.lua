-- How to connect to MySQL and MariaDB, and how their SQL differs.
local C = require "tideway.c"
local catalog = require "tideway.adapters.mysql.catalog"
local ffi = require "ffi"
local names = require "tideway.names"
local url = require "tideway.adapters.database.url"

local dialect = {
  name = "mysql",
  ddl_commits = true,
  identity = "BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY",
  quote = catalog.quote,
  tables = catalog.tables,
  describe = catalog.describe,
}
dialect.read_only = "SET SESSION TRANSACTION READ ONLY"

local URL_OPTIONS = { socket = true, ssl = true, ssl_ca = true }
local TLS_MODES = { disable = true, require = true, verify = true }

---@param text string
---@return any? handle a tw_db
---@return string? reason
function dialect.connect(text)
  local parts = url.parse(text)
  local query = parts.query
  for name in pairs(query) do
    -- The name is not shown, since it may be part of a password that lacks its escapes.
    if not URL_OPTIONS[name] then
      return nil, "the URL has an unknown option; the options are socket, ssl and ssl_ca"
    end
  end
  if not (parts.host or query.socket) then return nil, "the URL needs a host, or ?socket=PATH" end
  if
    parts.host and parts.host:find ":" and not parts.host:find "^[%x.]*:[%x.]*:[%x:.]*$" or (parts.port or 0) > 65535
  then
    return nil, "the URL must look like mysql://user:password@host:port/database"
  end
  local is_local = query.socket or url.is_local(parts.host)
  local tls = query.ssl or (is_local and not query.ssl_ca) and "disable" or "verify"
  if not TLS_MODES[tls] then return nil, "ssl must be disable, require or verify" end
  local problem = ffi.new "tw_error" --[[@as any]]
  local handle = require "tideway.plugin"("mysql").tw_mysql_connect(
    ffi.new("tw_mysql_options", {
      host = parts.host,
      port = parts.port or 3306,
      socket = query.socket,
      user = parts.user,
      password = parts.password,
      database = parts.path,
      authority_file = query.ssl_ca,
      encrypts = tls ~= "disable",
      verifies = tls == "verify",
    }),
    problem
  )
  if handle ~= nil then return handle end
  local reason = ffi.string(problem.reason)
  if tls == "verify" and (reason:find "SSL" or reason:find "TLS") then
    reason = reason .. ". Name the server's authority with ?ssl_ca=FILE, or do without TLS with ?ssl=disable"
  end
  return nil, reason
end

---A statement such as TRUNCATE ends the transaction. Without autocommit, what follows it is in a new one.
---@param db tideway.Database
function dialect.begin(db)
  db:exec "SET autocommit = 0"
  db:exec "BEGIN"
end

local function ending(sql)
  return function(db)
    db:exec(sql)
    db:try "SET autocommit = 1"
  end
end
dialect.commit, dialect.rollback = ending "COMMIT", ending "ROLLBACK"

local LONGEST_WAIT_FOR_SELF = 10

---Readies a second connection to change tables for the first, whose own transaction may hold their locks.
---@param db tideway.Database
---@param other tideway.Database
function dialect.follow(db, other)
  local home = db:rows("SELECT DATABASE() AS name")[1].name
  if home then other:exec("USE " .. dialect.quote(home)) end
  if db.depth > 0 then other:exec("SET SESSION lock_wait_timeout = " .. LONGEST_WAIT_FOR_SELF) end
end

local TYPE_NAMES = {
  [C.TW_BOOL] = "TINYINT(1)",
  [C.TW_INT] = "INT",
  [C.TW_BIGINT] = "BIGINT",
  [C.TW_DOUBLE] = "DOUBLE",
  [C.TW_DATE] = "DATE",
  [C.TW_TIME] = "TIME(6)",
  [C.TW_TIMESTAMP] = "DATETIME(6)",
  -- MySQL has no such types (its TIMESTAMP ends in 2038), so a comment tells `describe` what the column holds.
  [C.TW_TIMESTAMPTZ] = "DATETIME(6) COMMENT 'timestamptz'",
  [C.TW_GUID] = "CHAR(36) CHARACTER SET ascii COMMENT 'guid'",
}

-- An index holds 3,072 bytes and a row 65,535, at four bytes to a character.
local USUAL_KEY, LONGEST_KEY, LONGEST_VARCHAR = 255, 768, 1000
-- Each server reads only its own comment. Both collations heed case, accents and trailing spaces.
local EXACT = " /*M! COLLATE utf8mb4_nopad_bin */ /*!80017 COLLATE utf8mb4_0900_bin */"

---@param type tideway.Type
---@param is_key? boolean
---@return string
function dialect.type_name(type, is_key)
  if type.kind == C.TW_DECIMAL then return ("DECIMAL(%d,%d)"):format(type.precision, type.scale) end
  if type.kind == C.TW_BYTES then return is_key and ("VARBINARY(%d)"):format(USUAL_KEY) or "LONGBLOB" end
  if type.kind ~= C.TW_STRING then return TYPE_NAMES[type.kind] end
  local length = type.length
  if is_key then length = length == 0 and USUAL_KEY or math.min(length, LONGEST_KEY) end
  if length == 0 or length > LONGEST_VARCHAR then return "LONGTEXT CHARACTER SET utf8mb4" end
  return ("VARCHAR(%d) CHARACTER SET utf8mb4%s"):format(length, is_key and EXACT or "")
end

---@param name string
---@param definitions string[]
---@return string create
---@return string quoted
---@return string drop
function dialect.temporary(name, definitions)
  local quoted = dialect.quote(name)
  local create = ("CREATE TEMPORARY TABLE %s (%s) ENGINE=InnoDB"):format(quoted, table.concat(definitions, ", "))
  return create, quoted, "DROP TEMPORARY TABLE IF EXISTS " .. quoted
end

---@param target string
---@param source string
---@param assignments string[][]
---@param condition string
---@return string
function dialect.update_from(target, source, assignments, condition)
  local settings = {}
  for i, assignment in ipairs(assignments) do
    settings[i] = ("t.%s = %s"):format(assignment[1], assignment[2])
  end
  return ("UPDATE %s t JOIN %s s ON %s SET %s"):format(target, source, condition, table.concat(settings, ", "))
end

---@param target string
---@param source string
---@param condition string
---@return string
function dialect.delete_from(target, source, condition)
  return ("DELETE t FROM %s t JOIN %s s ON %s"):format(target, source, condition)
end

---A foreign key is checked row by row, so rows that are each other's parents must be parted before all are deleted.
---@param db tideway.Database
---@param described table
function dialect.before_emptying(db, described)
  for _, parent in ipairs(described.parents) do
    for _, name in ipairs(parent.table == described.sql and parent.columns or {}) do
      if not described.columns[names.search(described.columns, name)].not_null then
        db:offer(("UPDATE %s SET %s = NULL"):format(described.sql, dialect.quote(name))) -- if refused, DELETE decides
      end
    end
  end
end

---@param a string
---@param b string
---@param type tideway.Type
---@return string
function dialect.differs(a, b, type)
  local form = type.kind == C.TW_STRING and "CAST(CONVERT(%s USING utf8mb4) AS BINARY)" or "%s"
  return ("(NOT (%s <=> %s))"):format(form:format(a), form:format(b))
end

return dialect
