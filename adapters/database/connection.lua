-- tw.connect. All connects to one URL share one connection, so a run has one transaction for each database.
local ffi = require "ffi"
local C = require "tideway.c"
local effect = require "tideway.adapters.database.effect"
local errors = require "tideway.errors"
local events = require "tideway.events"
local names = require "tideway.names"
local options = require "tideway.options"
local plan = require "tideway.plan"
local session = require "tideway.session"
local statement = require "tideway.adapters.database.statement"
local url = require "tideway.adapters.database.url"

---@class tideway.Database
---@field name string its URL without secrets
---@field dialect table
---@field handle any tw_db
---@field depth integer how many transactions are open, one within the other
---@field if_undone? function[] to call if the innermost of them is rolled back
---@field has_session? boolean a second connection might not see what this one does, or might wait for it
---@field is_begun_by_hand? boolean the script's own SQL has opened a transaction
---@field user? tideway.Builder the run that is using the connection
local Database = {}
Database.__index = Database

function Database:__tostring() return self.name end

local ADAPTERS = {
  sqlite = "sqlite",
  mysql = "mysql",
  mariadb = "mysql",
  postgres = "postgres",
  postgresql = "postgres",
  odbc = "odbc",
}
local SAVEPOINT = { set = "SAVEPOINT tw", undo = "ROLLBACK TO SAVEPOINT tw", release = "RELEASE SAVEPOINT tw" }

-- The URLs are kept here, where printing a connection cannot show them.
local urls = setmetatable({}, { __mode = "k" })
local connected = setmetatable({}, { __mode = "v" })

local function adapter_of(text)
  local scheme = (text:match "^([%w+]+):" or ""):lower()
  if not ADAPTERS[scheme] then
    errors.raise(
      "connect: the URL must start with sqlite:, mysql://, postgres:// or odbc:. %s",
      scheme ~= "" and names.advice(scheme, names.sorted_keys(ADAPTERS), "schemes")
        or 'For a file, write "sqlite:name.db".'
    )
  end
  return require("tideway.adapters." .. ADAPTERS[scheme] .. ".dialect")
end

---@return tideway.Database
local function open(text)
  local adapter, name = adapter_of(text), url.shown(text)
  local handle, reason, dialect = adapter.connect(text)
  if not handle then errors.raise("cannot connect to %s: %s", name, reason) end
  local db = setmetatable(
    { name = name, dialect = dialect or adapter, handle = ffi.gc(handle, C.tw_db_close), depth = 0 },
    Database
  )
  urls[db] = text
  if session.rehearsal and db.dialect.read_only then db:exec(db.dialect.read_only) end
  return db
end

---@param sql string
---@param params? any
---@return integer outcome
---@return integer|string # the rows changed, or the reason
function Database:try(sql, params) return statement.execute(self.handle, statement.new("execute", sql, params)) end

---@param sql string
---@param params? any
---@return integer changed
function Database:exec(sql, params)
  local outcome, result = self:try(sql, params)
  if outcome ~= C.TW_DB_DONE then errors.raise("%s: %s", self.name, result) end
  return result --[[@as integer]]
end

---Like exec, but when the data is at fault it gives nil and the reason.
---@param sql string
---@return integer? changed
---@return string? refusal
function Database:offer(sql)
  local outcome, result = self:try(sql)
  if outcome == C.TW_DB_FAILED then errors.raise("%s: %s", self.name, result) end
  if outcome == C.TW_DB_REFUSED then return nil, tostring(result) end
  return tonumber(result)
end

---Calls `action`, and undoes what it did if it gives the reason for a refusal.
---@param action fun(): string?
---@param is_trial? boolean undo it anyway
---@return string? refusal
function Database:attempt(action, is_trial)
  local savepoint = self:savepoint()
  self:exec(savepoint.set)
  local refusal = action()
  if refusal or is_trial then self:exec(savepoint.undo) end
  if savepoint.release then self:exec(savepoint.release) end
  return refusal
end

---@param sql string
---@param params? any
---@param by_position? boolean
---@return table[]
function Database:rows(sql, params, by_position)
  local rows, problem = statement.rows(self.handle, statement.new("query", sql, params), by_position)
  return rows or errors.raise("%s: %s", self.name, problem)
end

---@param name string
---@return table?
function Database:describe(name) return self.dialect.describe(self, name) end

---@return { set: string, undo: string, release: string }
function Database:savepoint() return self.dialect.savepoint or SAVEPOINT end

---A second connection to the same database, which the caller closes.
---@return tideway.Database
function Database:another() return open(urls[self]) end

function Database:disconnect() C.tw_db_close(ffi.gc(self.handle, nil)) end

---@param action fun(other: tideway.Database)
function Database:apart(action)
  local other = self:another()
  local ok, problem = pcall(function()
    if self.dialect.follow then self.dialect.follow(self, other) end
    action(other)
  end)
  other:disconnect()
  if not ok then error(problem, 0) end
end

local function control(db, word, usual)
  local how = db.dialect[word] or usual
  if type(how) == "string" then
    db:exec(how)
  else
    how(db)
  end
end

---Begins a transaction or, within one, a part that can be undone alone.
---@return tideway.Transaction
function Database:begin()
  local is_inner, point = self.depth > 0, {}
  for word, sql in pairs(self:savepoint()) do
    point[word] = sql:gsub("%f[%w]tw$", "tw_" .. self.depth)
  end
  if is_inner then
    self:exec(point.set)
  elseif self.is_begun_by_hand then
    errors.raise("%s: this would commit the transaction that the script's BEGIN opened. Use db:transaction.", self.name)
  else
    events.emit("beginning", self)
    control(self, "begin", "BEGIN")
  end
  self.depth = self.depth + 1
  local is_open, outer, own = true, self.if_undone, {}
  self.if_undone = own
  local function finish(action, settle)
    return function()
      if not is_open then return end
      action()
      is_open, self.depth, self.if_undone = false, self.depth - 1, outer
      for _, listener in ipairs(own) do
        settle(listener)
      end
    end
  end
  return {
    name = not is_inner and self.name or nil,
    commit = finish(function()
      if not is_inner and session.rehearsal then
        control(self, "rollback", "ROLLBACK")
      elseif not is_inner then
        events.emit("committing", self)
        control(self, "commit", "COMMIT")
      elseif point.release then
        self:exec(point.release)
      end
    end, function(listener) self:on_rollback(listener) end),
    rollback = finish(function() -- if this fails the connection is lost, and the server rolls back by itself
      if is_inner then
        self:try(point.undo)
      else
        pcall(control, self, "rollback", "ROLLBACK")
      end
    end, function(listener) listener() end),
  }
end

---Calls `listener` if what has been written so far is rolled back.
---@param listener function
function Database:on_rollback(listener)
  if self.if_undone then table.insert(self.if_undone, listener) end
end

---Reserves the connection for a run.
---@param builder tideway.Builder
function Database:reserve(builder)
  if self.user == builder then return end
  if self.user then errors.raise("%s is in use by the run that this script is part of", self.name) end
  self.user = builder
  builder:defer(function() self.user = nil end)
end

---Makes the run's writes to this database one transaction.
---@param builder tideway.Builder
function Database:join(builder)
  self:reserve(builder)
  if builder.transactions[self] then return end
  builder.transactions[self] = true
  table.insert(builder.transactions, self:begin())
end

local function check_free(db, method)
  if getmetatable(db) ~= Database then errors.raise("write db:%s(...) with a colon", method) end
  plan.refuse_waiting(method)
  if db.user then errors.raise("%s: a script cannot use %s while its own run does; use write_sql", method, db.name) end
end

---Runs a statement at once, with a value for each ?, and returns how many rows it changed.
---@param sql string
---@param params? any a list, or one value
---@return integer
function Database:execute(sql, params)
  check_free(self, "execute")
  if session.rehearsal then
    statement.new("execute", sql, params)
    session.skipped("execute", { database = self })
    return 0
  end
  return effect.statement(self, sql, function() return self:exec(sql, params) end)
end

---Runs a query at once, and returns its rows by column name.
---@param sql string
---@param params? any a list, or one value
---@param given? { by_position: boolean? } makes each row a list, and puts the names in the result's `columns`
---@return table[]
function Database:query(sql, params, given)
  check_free(self, "query")
  local by_position = options.check("query", { by_position = "boolean" }, given).by_position
  local function rows() return self:rows(sql, params, by_position) end
  if not session.rehearsal then return effect.statement(self, sql, rows) end
  if self.dialect.read_only then return rows() end
  return require("tideway.commit").within(self:begin(), rows) -- a query may write, and a rehearsal never commits
end

---Calls `action` in one transaction. Runs inside it join it, and their files wait for its commit.
---@param action fun(db: tideway.Database): any
---@return any ... what `action` returns
function Database:transaction(action)
  check_free(self, "transaction")
  options.value("transaction: its argument", "function", action)
  return effect.transaction({ self }, function() return self:begin() end, function() return action(self) end)
end

---@class tideway
local tw = {}

---Connects to "sqlite:file.db", "mysql://...", "postgres://..." or "odbc:...".
---@param text string
---@return tideway.Database
function tw.connect(text)
  if type(text) ~= "string" or text:find "%z" then errors.raise("connect takes a URL, not %s", type(text)) end
  url.guard(text)
  local adapter = adapter_of(text)
  local key = adapter.identify and adapter.identify(text) or text
  local db = connected[key] or open(text)
  connected[key] = db
  events.emit("connecting", db)
  return db
end

---@param step string
---@param db any
---@return tideway.Database
local function check(step, db)
  if getmetatable(db) ~= Database then errors.raise("%s takes a database first, as tw.connect gives", step) end
  return db
end

return { connect = tw.connect, check = check, ADAPTERS = ADAPTERS }
