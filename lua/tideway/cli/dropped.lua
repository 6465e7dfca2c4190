-- Warns of steps whose result the script dropped. They do nothing, since no step changes the stream it is called on.
local errors = require "tideway.errors"
local events = require "tideway.events"
local session = require "tideway.session"

local dropped = {}

-- Only the places in the script are kept, so a loop holds neither plans nor a growing list.
---@type table<string, { id: integer, is_used: boolean? }>
local places = {}

-- The steps that have not been used so far, each with the state of its place.
---@type table<tideway.Node, table>
local unused = setmetatable({}, { __mode = "k" })

local function note_declared(node)
  if not node.inputs[1] then return end
  local place = not node.internal and ("%s: warning: the result of %s"):format(node.where or "?", node.kind)
  unused[node] = places[place] or { id = node.id }
  if place then places[place] = unused[node] end
end

local function note_used(last)
  local pending = { last }
  while pending[1] do
    local node = table.remove(pending)
    if unused[node] then
      unused[node].is_used = true
      unused[node] = nil
      for _, input in ipairs(node.inputs) do
        pending[#pending + 1] = input.node
      end
    end
  end
end

-- An error that the script goes on from may have cut a chain of steps short of its destination.
local function excuse_all()
  for _, state in pairs(places) do
    state.is_used = true
  end
end

local function warn()
  local found = {}
  for place, state in pairs(places) do
    found[#found + 1] = not state.is_used and place or nil
  end
  table.sort(found, function(a, b) return places[a].id < places[b].id end)
  for _, place in ipairs(found) do
    session.warn(place .. " never reaches a destination, so it does nothing. A step returns a new stream: keep that.")
  end
end

function dropped.attach()
  events.on("declared", note_declared)
  events.on("used", note_used)
  events.on("task_finished", function(outcome) return outcome.status == "failed" and excuse_all() end)
  errors.observe(excuse_all)
  events.on("script_succeeded", warn)
end

return dropped
