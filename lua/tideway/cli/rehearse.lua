-- What check and preview share: runs a script without its writes, and tells a mistake from what follows from that.
local errors = require "tideway.errors"
local events = require "tideway.events"
local plan = require "tideway.plan"
local script = require "tideway.cli.script"
local secrets = require "tideway.secrets"
local session = require "tideway.session"

local rehearse = {}

local MISSING_FILE = { "no such file", "no file", "does not exist" }
local MISSING_TABLE = { "no table", "no such table", "does not exist", "doesn't exist", "invalid object name" }
local DATABASE_DIFFERS = { "no such column", "unknown column '", "invalid column name", "set add_columns = true" }
local REFUSED_WRITE = { "readonly database", "read-only transaction", "read only transaction" }

---A skipped write whose target the script went on to read, as it was before.
---@type tideway.Skip?
local stale

---The first run that left rows unread, and so gave the script other counts and rows than a real one.
---@type tideway.Skip?
local partial

---@param format string
---@param ... any
function rehearse.say(format, ...) io.stdout:write(secrets.hide(format:format(...)), "\n") end

local function mentions(message, phrases)
  for _, phrase in ipairs(phrases) do
    if message:lower():find(phrase:lower(), 1, true) then return true end
  end
  return false
end

local function note_stale(node)
  for _, skip in ipairs(node.origin and session.skips or {}) do
    local target = skip.target or {}
    local is_read = target.file and target.file == plan.file_of(node.origin)
    if is_read or target.database and target.database.name == node.origin then stale = stale or skip end
  end
end

local function note_partial(_, program)
  if partial or not (program.is_idle or program.is_cut) then return end
  partial = { what = "reading of all rows", where = errors.where() }
end

local function explains(skip, message)
  local target = skip.target
  if not target then return mentions(message, MISSING_FILE) or mentions(message, MISSING_TABLE) end
  if target.database then -- a load makes its own table; SQL can make any
    if target.table and not mentions(message, { target.table:match "[^.]*$" }) then return false end
    return mentions(message, MISSING_TABLE) or mentions(message, DATABASE_DIFFERS)
  end
  if not target.file or not mentions(message, MISSING_FILE) then return false end
  return mentions(message, { target.file:match "[^/]*$", "*" })
end

---The skipped write from which a failure may follow.
---@return tideway.Skip?
local function cause_of(problem)
  local message = tostring(problem)
  if not errors.is(problem) then -- the script's own test of a result, unless it calls what is not there
    if mentions(message, { "attempt to call", "global '" }) then return nil end
    for _, skip in ipairs(session.skips) do
      if not (skip.target and skip.target.file) or mentions(message, MISSING_FILE) then return skip end
    end
    return partial
  end
  if mentions(message, REFUSED_WRITE) then return { what = "query that writes", where = problem.where } end
  for _, skip in ipairs(session.skips) do
    if explains(skip, message) then return skip end
  end
  return (problem.report or mentions(message, { "no column", "unknown column" })) and stale or nil
end

---Whether the rows that a step now gets may be other than a real run's.
---@return boolean
function rehearse.is_unsure()
  for _, skip in ipairs(session.skips) do
    if skip.what == "lookup_dimension" then return true end
  end
  return stale ~= nil
end

---@param mode "check"|"preview"
---@param options { file: string, set: string[][] }
---@return integer status
function rehearse.run(mode, options)
  session.rehearsal = mode
  events.on("declared", note_stale)
  events.on("run_finished", note_partial)
  local complain, complaints, cause = script.complain, {}, nil
  ---@diagnostic disable-next-line: duplicate-set-field
  function script.complain(text) complaints[#complaints + 1] = text end
  events.on("script_finished", function(outcome) cause = not outcome.ok and cause_of(outcome.problem) or nil end)
  local status = script.run(options, function() end)
  if cause and status == 1 and #complaints == 1 then
    rehearse.say("%s: the %s was skipped, which leaves the rest unchecked.", cause.where or options.file, cause.what)
    rehearse.say("The script stopped at this, which may only follow from that:\n  %s", complaints[1]:match "[^\n]*")
    status = 0
  elseif complaints[1] then
    complain(table.concat(complaints, "\n"))
  elseif session.skips[1] then
    local first = session.skips[1]
    local format = "%s: the %s was skipped; from here on, whatever depends on a write is unchecked."
    rehearse.say(format, first.where or options.file, first.what)
  end
  if status == 0 then
    rehearse.say("%s: no mistakes found%s. Nothing was written.", options.file, cause and " up to there" or "")
  end
  return status
end

return rehearse
