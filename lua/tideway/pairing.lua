-- The node behind both join and lookup: pairs the rows of a left stream with those of a right one.
local C = require "tideway.c"
local keys = require "tideway.keys"
local locale = require "tideway.locale"
local names = require "tideway.names"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"
local types = require "tideway.types"

local pairing = {}

---@class tideway.SharedKey a column of a full join that holds the key of either side
---@field left tideway.KeyPart
---@field right tideway.KeyPart
---@field type tideway.Type

---@class tideway.Addition columns of a right stream, added to those of a left one
---@field step string
---@field left tideway.Stream
---@field right tideway.Stream
---@field added { place: integer, name: string }[] the right columns to add
---@field shared_keys? tideway.SharedKey[]
---@field clash_advice string a format, for the name of a right column that the left side has too

---@class tideway.Pairing: tideway.Addition
---@field left_key tideway.KeyPart[]
---@field right_key tideway.KeyPart[]
---@field kind integer a tw_join_kind
---@field repeats integer a tw_repeats
---@field one_partner? boolean
---@field nulls_match? boolean
---@field miss_reason string

---The columns that phrases such as "New = Column" pick; by default all of the reference's but its key.
---@param step string
---@param reference tideway.Schema
---@param reference_key tideway.KeyPart[]
---@param add? string[]
---@return { place: integer, name: string }[]
function pairing.columns_to_add(step, reference, reference_key, add)
  local picks, is_key = {}, {}
  for _, part in ipairs(reference_key) do
    is_key[part.place] = true
  end
  for _, phrase in ipairs(add or { "*" }) do
    local new_name, old = phrases.assignment(phrase)
    local name, bracketed = phrases.name(old)
    local places = names.match(reference, name, step, { literal = bracketed, place = "the reference" })
    for _, place in ipairs(places) do
      if name ~= "*" or not is_key[place] then
        picks[#picks + 1] = { place = place, name = new_name or reference[place].name }
      end
    end
  end
  return picks
end

---@param given tideway.Addition
---@return tideway.Schema schema
---@return table<tideway.Column, tideway.Column[]> sources the right column behind each new one
function pairing.output_of(given)
  local schema, sources = names.copy(given.left.schema), {}
  for _, key in ipairs(given.shared_keys or {}) do
    local column = names.column_like(key.left.column, key.left.column.name, key.type)
    column.locale = locale.shared { key.left.column, key.right.column }
    schema[key.left.place], sources[column] = column, { key.right.column }
  end
  for _, pick in ipairs(given.added) do
    local source = given.right.schema[pick.place]
    local column = names.column_like(source, pick.name)
    names.append_distinct(schema, column, given.step, given.clash_advice:format(source.name))
    sources[column] = { source }
  end
  return schema, sources
end

---The right columns that must be kept.
---@param sources table<tideway.Column, tideway.Column[]>
---@param live table<tideway.Column, true>
---@return table<tideway.Column, true>
function pairing.stored(sources, live)
  local stored = {}
  for column, source in pairs(sources) do
    stored[source[1]] = stored[source[1]] or live[column]
  end
  return stored
end

local function build_shared_keys(builder, step, shared_keys)
  local built = builder:zeroed("tw_shared_key", #shared_keys)
  for i, key in ipairs(shared_keys) do
    for side, part in pairs { [C.TW_LEFT_SIDE] = key.left, [C.TW_RIGHT_SIDE] = key.right } do
      built[i - 1].columns[side] = part.place - 1
      if not types.equal(part.column.type, key.type) then
        built[i - 1].conversions[side] = builder:conversion(step, { from = part.column.type, to = key.type })
      end
    end
  end
  return built
end

---@param given tideway.Pairing
---@return tideway.Stream
function pairing.add(given)
  local schema, sources = pairing.output_of(given)
  return plan.add {
    kind = given.step,
    inputs = { given.right, given.left },
    schema = schema,
    sides = { { name = "unmatched", schema = given.left.schema } },
    reads = keys.columns(given.right_key, keys.columns(given.left_key)),
    sources = sources,
    produces = given.kind == C.TW_JOIN_FULL,
    feeds = function(input) return input == 2 end,
    build = function(step, builder, live)
      local shared_keys = {}
      for _, key in ipairs(given.shared_keys or {}) do
        shared_keys[#shared_keys + 1] = live[schema[key.left.place]] and key or nil
      end
      local fields = {
        left_key = keys.build(builder, given.left_key),
        right_key = keys.build(builder, given.right_key),
        stored = builder:schema(given.right.schema, pairing.stored(sources, live)),
        sources = builder:array("uint32_t", given.added, function(pick) return pick.place - 1 end),
        shared_keys = build_shared_keys(builder, given.step, shared_keys),
        shared_key_count = #shared_keys,
        kind = given.kind,
        repeats = given.repeats,
        one_partner = given.one_partner or false,
        nulls_match = given.nulls_match or false,
        left_key_names = builder:string(given.left_key[1] and keys.names(given.left_key)),
        right_key_names = builder:string(keys.names(given.right_key)),
        miss_reason = builder:string(given.miss_reason),
      }
      return C.tw_join_init(step, builder:struct("tw_join_options", fields), builder.error)
    end,
  }
end

return pairing
