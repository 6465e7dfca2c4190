-- Brings streams to one schema, by name, for the steps that stack their rows.
local C = require "tideway.c"
local errors = require "tideway.errors"
local locale = require "tideway.locale"
local names = require "tideway.names"
local plan = require "tideway.plan"
local types = require "tideway.types"

local align = {}

local WHOLE_DIGITS = { [C.TW_INT] = 10, [C.TW_BIGINT] = 19 }
local DOUBLE_DIGITS = 15 -- that survive the way to a double and back

local function whole_digits(type) return WHOLE_DIGITS[type.kind] or type.precision - type.scale end

local function wider_number(a, b)
  if a.kind == C.TW_DOUBLE or b.kind == C.TW_DOUBLE then return types.DOUBLE end
  if a.kind ~= C.TW_DECIMAL and b.kind ~= C.TW_DECIMAL then return types.BIGINT end
  local scale = math.max(a.scale, b.scale)
  local precision = math.min(math.max(whole_digits(a), whole_digits(b)) + scale, C.TW_MOST_DIGITS)
  return { kind = C.TW_DECIMAL, precision = precision, scale = scale, length = 0 }
end

---The type that holds the values of both, if there is one.
---@param a tideway.Type
---@param b tideway.Type
---@return tideway.Type?
local function wider(a, b)
  if types.equal(a, b) then return a end
  if types.is_number(a) and types.is_number(b) then return wider_number(a, b) end
  if a.kind == C.TW_STRING and b.kind == C.TW_STRING then
    return (a.length == 0 or b.length > 0 and a.length > b.length) and a or b
  end
  if math.min(a.kind, b.kind) == C.TW_DATE and math.max(a.kind, b.kind) == C.TW_TIMESTAMP then
    return types.TIMESTAMP
  end
  return nil
end

---Widens `column` to take the values of `other` too, and says whether it could.
---@param column tideway.Column
---@param other tideway.Column
---@return boolean
function align.widen(column, other)
  local type = wider(column.type, other.type)
  if not type then return false end
  column.type, column.locale = type, locale.shared { column, other }
  if (column.looks or C.TW_LOOKS_LIKE_TEXT) == C.TW_LOOKS_LIKE_TEXT then column.looks = other.looks end
  return true
end

local function might_round(from, to)
  return to.kind == C.TW_DOUBLE and from.kind ~= C.TW_DOUBLE and whole_digits(from) + from.scale > DOUBLE_DIGITS
end

---The stream with exactly these columns.
---@param step string
---@param input tideway.Stream
---@param schema tideway.Schema
---@param places table<integer, integer> where the input has each column; one that it lacks is NULL
---@return tideway.Stream
function align.to(step, input, schema, places)
  local sources = {}
  for i, column in ipairs(schema) do
    sources[column] = { input.schema[places[i]] }
  end
  return plan.add {
    kind = step,
    internal = true,
    inputs = { input },
    schema = schema,
    sources = sources,
    build = function(c_step, builder)
      local columns = builder:array("tw_aligned_column", schema, function(column, i)
        if not places[i] then return { source = -1 } end
        local from, to = input.schema[places[i]].type, column.type
        return {
          source = places[i] - 1,
          conversion = builder:conversion(step, { from = from, to = to }),
          way_back = might_round(from, to) and builder:conversion(step, { from = to, to = from }) or nil,
        }
      end)
      return C.tw_align_init(c_step, columns, builder.error)
    end,
  }
end

-- Where a stream has each column of `schema`, which grows by those that are new. Exact names pair off first.
local function match(step, schema, input, number)
  local places, exact, loose = {}, {}, {}
  for i, column in ipairs(schema) do
    exact[column.name] = i
  end
  for place, column in ipairs(input.schema) do
    if exact[column.name] then
      places[exact[column.name]] = place
    else
      loose[#loose + 1] = place
    end
  end
  local known = names.copy(schema)
  for _, place in ipairs(loose) do
    local column = input.schema[place]
    local i = names.search(known, column.name)
    if not i or places[i] then
      i = #schema + 1
      schema[i] = names.column_like(column, column.name)
    end
    places[i] = place
  end
  for i, column in ipairs(schema) do
    local own = input.schema[places[i]]
    if own and not align.widen(column, own) then
      local format = "%s: the column %s is %s in input %d, but %s before that. Declare or convert one of them to match."
      errors.raise(format, step, errors.quote(column.name), types.name(own.type), number, types.name(column.type))
    end
  end
  return places
end

---The columns of all the streams, in order of first appearance, and each stream with exactly those.
---@param step string
---@param streams tideway.Stream[]
---@return tideway.Schema schema
---@return tideway.Stream[] aligned
function align.streams(step, streams)
  local schema, places, aligned = {}, {}, {}
  for i, input in ipairs(streams) do
    places[i] = match(step, schema, input, i)
  end
  for i, input in ipairs(streams) do
    aligned[i] = align.to(step, input, schema, places[i])
  end
  return schema, aligned
end

return align
