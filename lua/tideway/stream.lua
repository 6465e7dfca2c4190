-- Streams and destinations: what the calls of a script return. They only describe; see plan.lua.
local catalog = require "tideway.catalog"
local errors = require "tideway.errors"
local events = require "tideway.events"
local names = require "tideway.names"
local options = require "tideway.options"
local types = require "tideway.types"

---@class tideway.Destination
---@field node tideway.Node
---@field errors tideway.Stream the rows that the step could not handle, with ErrorLine, ErrorColumn and ErrorReason
local Destination = {}

---@class tideway.Stream
---@field node tideway.Node
---@field index integer which of the node's outputs it is
---@field schema tideway.Schema
---@field side? tideway.Side
---@field discarded? boolean
---@field errors tideway.Stream the rows that the step could not handle, with ErrorLine, ErrorColumn and ErrorReason
---@field unmatched tideway.Stream
---@field rest tideway.Stream
local Stream = {}

---Labels the step in messages and reports.
---@generic T
---@param self T
---@param name string
---@return T
local function named(self, name)
  ---@cast self tideway.Stream
  self.node.name = options.value("named: the name", "string", name)
  return self
end

Stream.named, Destination.named = named, named

---@return { name: string, type: string }[]
function Stream:columns()
  events.emit("used", self.node)
  local columns = {}
  for i, column in ipairs(self.schema) do
    columns[i] = { name = column.name, type = types.name(column.type) }
  end
  return columns
end

local SIDE_NAMES = { errors = true, unmatched = true, rest = true, duplicates = true }

local function side_output(self, name, methods)
  local known = names.sorted_keys(methods)
  for _, output in ipairs(self.node.outputs) do
    if output.side and output.side.name == name then return output end
    known[#known + 1] = output.side and output.side.name or nil
  end
  if type(name) ~= "string" or name:find "^_" then return nil end
  if SIDE_NAMES[name] then
    errors.raise(
      "%s has no .%s. A side output is a field of the stream that its own step returned.",
      self.node.kind,
      name
    )
  end
  errors.raise("there is no %s here. %s", errors.quote(name), names.advice(name, known, "steps and side outputs"))
end

local stream_metatable, destination_metatable = {}, {}
local steps = {}

function stream_metatable.__index(self, name)
  if catalog.methods[name] and not steps[name] then
    local declare = require(catalog.methods[name])[name]
    steps[name] = function(stream, ...)
      if getmetatable(stream) ~= stream_metatable then errors.raise("write stream:%s(...) with a colon", name) end
      options.check_surplus(name, declare, 1, stream, ...)
      return declare(stream, ...)
    end
  end
  return Stream[name] or steps[name] or side_output(self, name, catalog.methods)
end

function destination_metatable.__index(self, name)
  if catalog.methods[name] then
    errors.raise(
      "%s is a destination, so no step can follow it. Keep its stream in a variable and use that twice.",
      self.node.kind
    )
  end
  return Destination[name] or side_output(self, name, Destination)
end

local stream = {}

---@param node tideway.Node
---@param schema tideway.Schema
---@param side? tideway.Side
---@return tideway.Stream
function stream.new(node, schema, side)
  local fields = { node = node, index = #node.outputs + 1, schema = schema, side = side or false, discarded = false }
  node.outputs[fields.index] = setmetatable(fields, stream_metatable)
  return fields
end

---@param node tideway.Node
---@return tideway.Destination
function stream.destination(node) return setmetatable({ node = node }, destination_metatable) end

local OWN_FIELDS = { node = true, index = true, schema = true, side = true, discarded = true, errors = true }

---Whether a stream has a field or a method of this name already.
---@param name string
---@return boolean
function stream.is_taken(name) return (OWN_FIELDS[name] or Stream[name] or catalog.methods[name]) ~= nil end

---@param value any
---@return boolean
function stream.is(value) return getmetatable(value) == stream_metatable end

---@param what string
---@param value any
---@return tideway.Stream
function stream.check(what, value)
  if not stream.is(value) then
    local found = getmetatable(value) == destination_metatable and "destination" or type(value)
    errors.raise(
      "%s must be a stream, such as tw.read_csv gives, not %s",
      what,
      value == nil and "nil" or "a " .. found
    )
  end
  return value
end

return stream
