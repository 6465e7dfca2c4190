-- ODBC. The SQL depends on the server, so each connection gets a dialect of its own.
local ffi = require "ffi"
local C = require "tideway.c"
local O = require "tideway.plugin" "odbc"
local catalogue = require "tideway.adapters.odbc.catalogue"
local errors = require "tideway.errors"
local keywords = require "tideway.adapters.odbc.keywords"
local sql_of = require "tideway.adapters.odbc.servers"
local statement = require "tideway.adapters.database.statement"

local dialect = { name = "odbc", tables = catalogue.tables, describe = catalogue.describe }

local problem = ffi.new "tw_error"

local function check(db, succeeded)
  if not succeeded then errors.raise("%s: %s", db.name, ffi.string(problem.reason)) end
end

---@param db tideway.Database
function dialect.begin(db) check(db, O.tw_odbc_begin(db.handle, problem)) end

---@param db tideway.Database
function dialect.commit(db) check(db, O.tw_odbc_end(db.handle, true, problem)) end

---@param db tideway.Database
function dialect.rollback(db) check(db, O.tw_odbc_end(db.handle, false, problem)) end

---@param url string
---@return any tw_db
---@return string? reason
---@return table? dialect
function dialect.connect(url)
  local complete, secrets = keywords.complete(url:sub(#"odbc:" + 1))
  if not complete then
    return nil, secrets --[[@as string]]
  end
  local handle = O.tw_odbc_connect(complete, problem)
  if handle == nil then return nil, require("tideway.secrets").without(ffi.string(problem.reason), secrets) end
  local server = ffi.new "tw_odbc_server"
  O.tw_odbc_identify(handle, server)
  local own = sql_of(ffi.string(server.product), ffi.string(server.quote))
  if own.microseconds then O.tw_odbc_keep_to_microseconds(handle) end
  for _, sql in ipairs(own.session or {}) do
    local outcome, reason = statement.execute(handle, statement.new("connect", sql))
    if outcome ~= C.TW_DB_DONE then
      C.tw_db_close(handle)
      return nil, tostring(reason)
    end
  end
  return handle, nil, setmetatable(own, { __index = dialect })
end

return dialect
