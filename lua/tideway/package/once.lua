-- Lets a task that was cut short run again without repeating what it had committed.
--
-- Each write (a run, a statement, a transaction) is known by its task, its script line and its turn there. Just before
-- a database commits, the write is recorded in the checkpoint as under way, with a token that also goes into the
-- database, in the same transaction. So whenever the process dies, the database itself tells whether it committed.
--
-- A turn means the same write only if the task takes the same path, so what it had read by then is recorded too.
local changes = require "tideway.package.changes"
local checkpoint = require "tideway.package.checkpoint"
local commit = require "tideway.commit"
local errors = require "tideway.errors"
local events = require "tideway.events"
local store = require "tideway.package.store"
local stored = require "tideway.package.stored"

local once = {}

local LEDGER = "tideway_commits"
local CREATE_LEDGER = "CREATE TABLE " .. LEDGER .. " (job VARCHAR(32) NOT NULL PRIMARY KEY, token VARCHAR(64) NOT NULL)"

---The task that is running, if any.
---@type { key: string, turns: table<string, integer>, reads: table<string, table>? }?
once.task = nil

local under_way, has_ledger, tokens_made = nil, setmetatable({}, { __mode = "k" }), 0

local function system(name) return require("tideway.system")[name].written end
local function this_job()
  return store.fingerprint(system "MachineName" .. require("tideway.plan").file_of(store.path "checkpoint"))
end

-- Before the transaction, since making a table would end it on some servers. The user may lack the right.
events.on("beginning", function(db)
  if not under_way or has_ledger[db] ~= nil then return end
  if not db:describe(LEDGER) then db:try(CREATE_LEDGER) end
  has_ledger[db] = db:describe(LEDGER) ~= nil
end)

-- A write's results are seldom needed again, so one that cannot be saved does not stop it.
local function record_of(write, results, variables)
  local can_save, saved = pcall(stored.copy, results, "")
  return { results = can_save and saved or { n = 0 }, changes = write.watch.since(variables), tokens = write.tokens }
end

local function record_reads()
  local task = assert(once.task)
  for key, list in pairs(task.reads or {}) do
    checkpoint.add(key, { list = list })
  end
  task.reads = nil
end

events.on("committing", function(db)
  if not under_way then return end
  record_reads()
  tokens_made = tokens_made + 1
  local job, token = this_job(), system "ExecutionInstanceGUID" .. tokens_made
  under_way.tokens[db.name] = has_ledger[db] and { job = job, token = token } or {}
  if has_ledger[db] then
    db:exec("DELETE FROM " .. LEDGER .. " WHERE job = ?", { job })
    db:exec("INSERT INTO " .. LEDGER .. " (job, token) VALUES (?, ?)", { job, token })
  end
  checkpoint.add(under_way.key, record_of(under_way, under_way.write.results()))
end)

local function has_committed(record, db)
  local mark = record.tokens[db.name]
  if record.finished or not mark then return mark ~= nil end
  if not mark.token then
    errors.raise(
      "cannot resume: the last run stopped while committing to %s, where the table %s could not be made to tell "
        .. "whether it had. Check the database, and run without --resume.",
      db.name,
      LEDGER
    )
  end
  return db:rows("SELECT 1 AS found FROM " .. LEDGER .. " WHERE job = ? AND token = ?", { mark.job, mark.token })[1]
    ~= nil
end

---Within a transaction, only a write to some other database commits by itself.
local function can_last(write)
  if not commit.is_within_transaction() then return not under_way end
  local databases = write.databases()
  for _, db in ipairs(databases) do
    if db.depth == 0 then return true end
  end
  return write.is_block and not databases[1]
end

---@return table<tideway.Database, true> committed
---@return table tokens of those
local function committed_by(earlier, write)
  local committed, tokens, unasked = {}, {}, {}
  for name in pairs(earlier.tokens) do
    unasked[name] = true
  end
  for _, db in ipairs(write.databases()) do
    committed[db], unasked[db.name] = has_committed(earlier, db) or nil, nil
    tokens[db.name] = committed[db] and earlier.tokens[db.name]
  end
  local doubtful = write.is_block and not earlier.finished and next(unasked)
  -- Leaving out such a block would lose its writes to the outer database, and repeating it would double its own.
  if write.is_block and commit.is_within_transaction() then doubtful = next(tokens) or next(unasked) end
  if doubtful then
    errors.raise(
      "cannot resume: the last run may have committed only part of a transaction, in %s. "
        .. "Check the database, and run without --resume.",
      doubtful
    )
  end
  return committed, tokens
end

local function next_key(kind, scope, text)
  local line = (errors.where() or ""):match "[^/]*$" .. " " .. store.fingerprint(text or "")
  scope.turns[line] = (scope.turns[line] or 0) + 1
  return ("%s %s %d in %s"):format(kind, line, scope.turns[line], scope.key)
end

local function copy_of(value)
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = copy_of(item)
  end
  return copy
end

---@param text string
---@param list table
---@return table
local function recall(text, list)
  local task = once.task
  if not (task and checkpoint.is_kept) or under_way then return list end
  local key = next_key("read", task, "read " .. text)
  local earlier = checkpoint.find(key)
  if earlier then return copy_of(earlier.list) end
  task.reads = task.reads or {}
  task.reads[key] = copy_of(list) -- the script may change its own
  return list
end

---@param write tideway.Write
---@return table results
local function guard(write)
  local outer = under_way
  if not (once.task and checkpoint.is_kept and can_last(write)) then return write.perform() end
  local scope, is_inner = outer or assert(once.task), commit.is_within_transaction()
  local key = next_key("write", scope, write.text)
  local earlier, committed, tokens = checkpoint.find(key), {}, {}
  if earlier then
    committed, tokens = committed_by(earlier, write)
  end
  -- An inner write's files, and its rows in the outer database, were undone with the transaction.
  local was_finished = earlier and earlier.finished and not is_inner
  under_way = { key = key, turns = {}, write = write, tokens = tokens, watch = changes.watch() }
  local ok, results = xpcall(function()
    local results
    if earlier and (was_finished or next(committed)) then
      results = write.complete(committed, was_finished)
      if not results then changes.redo(earlier.changes) end
      results = results or earlier.results
    else
      results = write.perform()
    end
    local record = record_of(under_way, results)
    record.finished = true
    local databases, appends = write.databases()
    if databases[1] or appends then record_reads() end
    checkpoint.add(key, record)
    return results
  end, errors.with_traceback)
  under_way = outer
  return ok and results or error(results, 0)
end

commit.once, commit.recall = guard, recall

return once
