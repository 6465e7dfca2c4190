-- tw.state: a plain table that is kept between runs. Loading this module reads it, and locks it.
local events = require "tideway.events"
local session = require "tideway.session"
local store = require "tideway.package.store"
local stored = require "tideway.package.stored"

local last_saved = (store.read "state" or { {} })[1]

---@type table<any, any>
local state = stored.copy(last_saved, "tw.state")

---The state as it would be saved. The greatest of no rows is nil, so nil keeps a value: a watermark must not be lost.
---@return table
local function snapshot()
  local values = stored.copy(state, "tw.state")
  for key, value in pairs(last_saved) do
    if values[key] == nil then values[key] = value end
  end
  return values
end

local function save()
  local values = snapshot()
  if not session.rehearsal and stored.encode(values, "") ~= stored.encode(last_saved, "") then
    store.replace("state", { values })
  end
  last_saved = values
  for key, value in pairs(values) do
    if state[key] == nil then state[key] = stored.copy(value, "") end
  end
end

events.on("script_succeeded", save)

return { state = state, save = save }
