-- What an unfinished run of a script has done: a heading, then one record for each thing, appended as it happens.
-- A later record under the same key replaces an earlier one. Success deletes the file.
local errors = require "tideway.errors"
local events = require "tideway.events"
local secrets = require "tideway.secrets"
local session = require "tideway.session"
local store = require "tideway.package.store"
local stored = require "tideway.package.stored"

local checkpoint = {}

---Whether tasks are recorded at all.
checkpoint.is_kept = session.script ~= nil and not session.rehearsal

local earlier, scripts_seen = {}, {}

local function refuse(change)
  errors.raise("cannot resume: %s since the checkpoint was made. Run without --resume to start afresh.", change)
end

---@param key string
---@return table? record from the run that is being resumed
function checkpoint.find(key) return earlier[key] end

---@param key string
---@param record table
function checkpoint.add(key, record)
  if checkpoint.is_kept then store.append("checkpoint", { key = key, record = record }) end
end

local function fingerprint_of(path)
  local file = io.open(path, "rb")
  if not file then return "" end
  local text = file:read "*a"
  file:close()
  return store.fingerprint(text)
end

---Notes a file that declares tasks, which must be the same when they are resumed.
---@param path string
function checkpoint.depend_on(path)
  if scripts_seen[path] or path == session.script or not checkpoint.is_kept then return end
  scripts_seen[path] = true
  local key, now = "script " .. path, fingerprint_of(path)
  if earlier[key] and earlier[key].fingerprint ~= now then refuse(path .. " has changed") end
  checkpoint.add(key, { fingerprint = now })
end

-- Secrets are left out, since even a fingerprint lets a short one be guessed.
local function parameters()
  local shown = {}
  for _, values in ipairs { session.given, session.params or {} } do
    for name, value in pairs(values) do
      shown[name] = secrets.hide(type(value) == "string" and value or stored.encode(value, "a parameter"))
    end
  end
  return store.fingerprint(stored.encode(shown, ""))
end

local function open()
  local heading = { script = fingerprint_of(session.script), parameters = parameters() }
  local records = session.resume and store.read "checkpoint" or { heading }
  if records[1].script ~= heading.script then refuse(session.script .. " has changed") end
  if records[1].parameters ~= heading.parameters then refuse "the parameters have changed" end
  for i = 2, #records do
    earlier[records[i].key] = records[i].record
  end
  store.replace("checkpoint", records) -- without any record that a crash cut short
  events.on("script_succeeded", function() os.remove(store.path "checkpoint") end)
end

local is_open = not checkpoint.is_kept

---Starts a new checkpoint, or with --resume goes on with the old one.
function checkpoint.open()
  if not is_open then open() end
  is_open = true
end

return checkpoint
