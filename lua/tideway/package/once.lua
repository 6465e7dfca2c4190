-- Lets a task that was cut short run again without repeating what it had committed.
--
-- Each write (a run, a statement, a transaction) is known by its task, its script line and its turn there. Just before
-- a database commits, the write is recorded in the checkpoint as under way, with a token that also goes into the
-- database, in the same transaction. So whenever the process dies, the database itself tells whether it committed.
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
---@type { key: string, turns: table<string, integer> }?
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

events.on("committing", function(db)
  if not under_way then return end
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

---@param write tideway.Write
---@return table results
local function guard(write)
  local task = once.task
  if not task or under_way or commit.is_within_transaction() or not checkpoint.is_kept then return write.perform() end
  local line = (errors.where() or ""):match "[^/]*$" .. " " .. store.fingerprint(write.text or "")
  task.turns[line] = (task.turns[line] or 0) + 1
  local key = ("write %s %d in %s"):format(line, task.turns[line], task.key)
  local earlier, tokens, committed = checkpoint.find(key), {}, {}
  for _, db in ipairs(earlier and write.databases() or {}) do
    committed[db] = has_committed(earlier, db) or nil
    tokens[db.name] = committed[db] and assert(earlier).tokens[db.name]
  end
  under_way = { key = key, write = write, tokens = tokens, watch = changes.watch() }
  local ok, results = xpcall(function()
    local results
    if earlier and (earlier.finished or next(committed)) then
      results = write.complete(committed, earlier.finished)
      if not results then changes.redo(earlier.changes) end
      results = results or earlier.results
    else
      results = write.perform()
    end
    local record = record_of(under_way, results)
    record.finished = true
    checkpoint.add(key, record)
    return results
  end, errors.with_traceback)
  under_way = nil
  return ok and results or error(results, 0)
end

commit.once = guard

return once
