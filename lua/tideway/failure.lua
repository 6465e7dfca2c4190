-- Words the error record of a failed run: the step, the place in the input, the cause and the way out.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"

local failure = {}

local TO_KEEP_UNMATCHED = { lookup = ' Or set unmatched = "keep".', join = ' Or set kind = "left".' }

local function way_out(node, side, too_many)
  if too_many then
    return ("That passes the limit of %d in tw.rejects. Nothing is published but the rejects."):format(too_many)
  end
  local output = side.branch or ("." .. side.name)
  local advice = "To set such rows aside, lead the step's %s to a destination or to :discard(), or read tw.rejects."
  return advice:format(output) .. (side.name == "unmatched" and TO_KEEP_UNMATCHED[node.kind] or "")
end

---Where a position is: its origin's name, its line, and both in words.
---@param origins { name: string, unit: string }[]
---@param position any uint64_t
---@return string? source
---@return integer? line
---@return string? words
function failure.place(origins, position)
  local lines = 2 ^ C.TW_LINE_BITS
  local origin, line = origins[tonumber(position / lines)], tonumber(position % lines)
  if origin then return origin.name, line, ("%s, %s %d"):format(origin.name, origin.unit, line) end
end

---@param record any tw_error
---@param vertex? tideway.Vertex the step at fault
---@param origins { name: string, unit: string }[]
---@param too_many? integer the limit of rejects, if passing it is the failure
---@return tideway.Error
function failure.fields(record, vertex, origins, too_many)
  local source, line, words = failure.place(origins, record.position)
  local fields = { source = source, line = line, reason = ffi.string(record.reason) }
  local place = { words }
  if record.column[0] ~= 0 then
    fields.column = ffi.string(record.column)
    place[#place + 1] = "column " .. fields.column
  end
  if record.has_value then
    fields.value = ffi.string(record.value)
    place[#place + 1] = "value " .. errors.quote(fields.value)
  end
  fields.message = (place[1] and table.concat(place, ", ") .. ": " or "") .. fields.reason
  if vertex then
    fields.step, fields.where, fields.message = vertex.name, vertex.node.where, vertex.name .. ": " .. fields.message
    if record.output > 0 then
      fields.message = fields.message
        .. "\n"
        .. way_out(vertex.node, vertex.node.outputs[record.output + 1].side, too_many)
    end
  end
  return fields
end

return failure
