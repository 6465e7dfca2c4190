-- lookup: adds columns from the reference row that has the same key.
local C = require "tideway.c"
local keys = require "tideway.keys"
local options = require "tideway.options"
local pairing = require "tideway.pairing"
local stream = require "tideway.stream"

---@class tideway.Stream
local Stream = {}

---@class tideway.LookupOptions
---@field on tideway.Phrases "Key", or "Key = ReferenceKey"
---@field add? tideway.Phrases "Column", or "New = Column"; by default all of the reference's but its key
---@field unmatched? "reject"|"keep"
---@field duplicates? "fail"|"first"|"last" what to do when the reference has a key twice
---@field ignore_case? boolean
---@field trim? boolean
---@field nulls_match? boolean

local OPTIONS = {
  on = "phrases!",
  add = "phrases",
  unmatched = { "reject", "keep" },
  duplicates = { "fail", "first", "last" },
  ignore_case = "boolean",
  trim = "boolean",
  nulls_match = "boolean",
}

local REPEATS = { fail = C.TW_REPEATS_FAIL, first = C.TW_REPEATS_FIRST, last = C.TW_REPEATS_LAST }

---Rows that find no match go to `.unmatched`.
---@param reference tideway.Stream
---@param given tideway.LookupOptions
---@return tideway.Stream
function Stream:lookup(reference, given)
  stream.check("lookup: the reference", reference)
  local checked = options.check("lookup", OPTIONS, given)
  local key, reference_key = keys.pair("lookup", self.schema, reference.schema, "the reference", checked)
  return pairing.add {
    step = "lookup",
    left = self,
    right = reference,
    left_key = key,
    right_key = reference_key,
    added = pairing.columns_to_add("lookup", reference.schema, reference_key, checked.add),
    kind = checked.unmatched == "keep" and C.TW_JOIN_LEFT or C.TW_JOIN_INNER,
    repeats = REPEATS[checked.duplicates or "fail"],
    nulls_match = checked.nulls_match,
    miss_reason = "no match in the reference's " .. keys.names(reference_key),
    clash_advice = 'Give it another name, as in add = "Other = %s".',
  }
end

return Stream
