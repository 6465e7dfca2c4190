-- The files that a script keeps between runs. Each starts with a line that gives its kind and version.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"
local session = require "tideway.session"
local stored = require "tideway.package.stored"

local store = {}

local VERSION = 1
local NO_SUCH_FILE = 2

local problem = ffi.new "tw_error"
local function check(done) return done or errors.raise("%s", ffi.string(problem.reason)) end

local base ---@type string?

---Where the script's file of this kind is. The first call locks all of them against other runs.
---@param kind "state"|"checkpoint"
---@return string
function store.path(kind)
  if not base then
    local script = session.script or errors.raise "tw.state needs a script that is started by `tideway run`"
    local folder = (os.getenv "TIDEWAY_STATE" or ""):match ".+" or (script:match "^.*/" or "") .. ".tideway"
    local start, is_taken = folder .. "/" .. script:match "[^/]*$", ffi.new "bool[1]"
    local locked = session.rehearsal or C.tw_journal_lock(folder, start .. ".lock", is_taken, problem)
    if is_taken[0] then errors.raise("%s is already running: another run holds the lock %s.lock", script, start) end
    if not locked then
      errors.raise("%s. Set TIDEWAY_STATE to a folder for the script's state.", ffi.string(problem.reason))
    end
    base = start
  end
  return base .. "." .. kind
end

---@param kind "state"|"checkpoint"
---@return table[]? records at least one, or nil if there is no file
function store.read(kind)
  local path = store.path(kind)
  local file, reason, code = io.open(path, "rb")
  if code == NO_SUCH_FILE then return nil end
  if not file then return errors.raise("cannot read %s", reason) end
  local version, body = (file:read "*a" or ""):match("^tideway " .. kind .. " (%d+)\n(.*)$")
  file:close()
  if version and tonumber(version) > VERSION then
    errors.raise("%s has format version %s, which needs a newer Tideway", path, version)
  end
  local records = body and stored.decode(body)
  if records and type(records[1]) == "table" then return records end
  return errors.raise("%s is damaged. Restore it, or delete it to start afresh.", path)
end

---@param kind "state"|"checkpoint"
---@param records table[]
function store.replace(kind, records)
  local parts = { ("tideway %s %d\n"):format(kind, VERSION) }
  for i, record in ipairs(records) do
    parts[i + 1] = stored.encode(record, "tw." .. kind)
  end
  local text = table.concat(parts)
  check(C.tw_journal_replace(store.path(kind), text, #text, problem))
end

---@param kind "checkpoint"
---@param record table
function store.append(kind, record)
  local text = stored.encode(record, "the " .. kind)
  check(C.tw_journal_append(store.path(kind), text, #text, problem))
end

---@param text string
---@return string
function store.fingerprint(text)
  local digits = ffi.new("char[?]", C.TW_FINGERPRINT_SIZE + 1)
  C.tw_fingerprint(text, #text, digits)
  return ffi.string(digits)
end

return store
