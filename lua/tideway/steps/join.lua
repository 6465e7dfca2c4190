-- join: pairs each row with the rows of another stream that have the same key.
local C = require "tideway.c"
local errors = require "tideway.errors"
local keys = require "tideway.keys"
local names = require "tideway.names"
local options = require "tideway.options"
local pairing = require "tideway.pairing"
local stream = require "tideway.stream"
local types = require "tideway.types"

---@class tideway.Stream
local Stream = {}

---@class tideway.JoinOptions
---@field on? tideway.Phrases "Key", or "Key = RightKey"; a cross join has none
---@field kind? "inner"|"left"|"full"|"cross"
---@field matches? "all"|"first"|"one" what to do when a row has several partners
---@field ignore_case? boolean
---@field trim? boolean
---@field nulls_match? boolean

local OPTIONS = {
  on = "phrases",
  kind = { "inner", "left", "full", "cross" },
  matches = { "all", "first", "one" },
  ignore_case = "boolean",
  trim = "boolean",
  nulls_match = "boolean",
}

local KINDS = { inner = C.TW_JOIN_INNER, left = C.TW_JOIN_LEFT, full = C.TW_JOIN_FULL, cross = C.TW_JOIN_INNER }
local DIGITS = { [C.TW_INT] = 10, [C.TW_BIGINT] = 19 }

local function whole_digits(type) return DIGITS[type.kind] or type.precision - type.scale end

-- The type that holds the values of both sides of a key.
local function wider(a, b)
  if types.equal(a, b) then return a end
  if not types.is_number(a) then return a.length ~= 0 and (b.length == 0 or b.length > a.length) and b or a end
  if a.kind == C.TW_DOUBLE or b.kind == C.TW_DOUBLE then return types.DOUBLE end
  if DIGITS[a.kind] and DIGITS[b.kind] then return types.BIGINT end
  local scale = math.max(a.scale, b.scale)
  local precision = math.min(math.max(whole_digits(a), whole_digits(b)) + scale, C.TW_MOST_DIGITS)
  return { kind = C.TW_DECIMAL, precision = precision, scale = scale, length = 0 }
end

---@return { place: integer, name: string }[] added the right columns, but for the keys that both sides name alike
---@return tideway.SharedKey[] shared those keys
local function split_columns(right, left_key, right_key)
  local added, shared, is_shared = {}, {}, {}
  for i, theirs in ipairs(right_key) do
    local ours = left_key[i]
    if names.fold(ours.column.name) == names.fold(theirs.column.name) and not is_shared[theirs.place] then
      is_shared[theirs.place] = true
      shared[#shared + 1] = { left = ours, right = theirs, type = wider(ours.column.type, theirs.column.type) }
    end
  end
  for place, column in ipairs(right) do
    if not is_shared[place] then added[#added + 1] = { place = place, name = column.name } end
  end
  return added, shared
end

---In an inner join, rows that have no partner go to `.unmatched`.
---@param right tideway.Stream
---@param given tideway.JoinOptions
---@return tideway.Stream
function Stream:join(right, given)
  stream.check("join: the right side", right)
  local checked = options.check("join", OPTIONS, given)
  local left_key, right_key = {}, {}
  if checked.kind == "cross" then
    if checked.on then errors.raise "join: a cross join pairs every row with every row, so it takes no `on`" end
  elseif checked.on then
    left_key, right_key = keys.pair("join", self.schema, right.schema, "the right side", checked)
  else
    errors.raise 'join: on must name the key, as in on = "Id". To pair every row with every row, set kind = "cross".'
  end
  local added, shared_keys = split_columns(right.schema, left_key, right_key)
  return pairing.add {
    step = "join",
    left = self,
    right = right,
    left_key = left_key,
    right_key = right_key,
    added = added,
    shared_keys = checked.kind == "full" and shared_keys or nil,
    kind = KINDS[checked.kind or "inner"],
    repeats = checked.matches == "first" and C.TW_REPEATS_FIRST or C.TW_REPEATS_ALL,
    one_partner = checked.matches == "one",
    nulls_match = checked.nulls_match,
    miss_reason = checked.on and "no match in the right side's " .. keys.names(right_key)
      or "the right side has no rows",
    clash_advice = 'Drop or rename it on one side first, as in :rename "Other = %s".',
  }
end

return Stream
