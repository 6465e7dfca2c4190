-- fuzzy_lookup: adds columns from the reference row that is most alike.
local C = require "tideway.c"
local keys = require "tideway.keys"
local names = require "tideway.names"
local pairing = require "tideway.pairing"
local plan = require "tideway.plan"
local policy = require "tideway.steps.fuzzy_policy"
local stream = require "tideway.stream"
local types = require "tideway.types"

---@class tideway.Stream
local Stream = {}

---@class tideway.FuzzyLookupOptions: tideway.FuzzyOptions
---@field add? tideway.Phrases "Column", or "New = Column"; by default all of the reference's but those compared
---@field unmatched? "reject"|"keep"

local STEP = "fuzzy_lookup"
local OPTIONS = { add = "phrases", unmatched = { "reject", "keep" } }

---Adds the best match's columns, Similarity and Confidence. Rows that find no match go to `.unmatched`.
---@param reference tideway.Stream
---@param given tideway.FuzzyLookupOptions
---@return tideway.Stream
function Stream:fuzzy_lookup(reference, given)
  stream.check(STEP .. ": the reference", reference)
  local checked = policy.options(STEP, OPTIONS, given)
  local matching = policy.new(STEP, self.schema, reference.schema, "the reference", checked)
  local added = pairing.columns_to_add(STEP, reference.schema, matching.reference.key, checked.add)
  local schema, sources = pairing.output_of {
    step = STEP,
    left = self,
    right = reference,
    added = added,
    clash_advice = 'Give it another name, as in add = "Other = %s".',
  }
  for _, name in ipairs { "Similarity", "Confidence" } do
    names.append_distinct(schema, { name = name, type = types.DOUBLE }, STEP, "Rename or drop the earlier one first.")
  end
  local miss_reason = ("no match of %s or better in the reference's %s"):format(
    matching.threshold,
    keys.names(matching.reference.key)
  )
  return plan.add {
    kind = STEP,
    inputs = { reference, self },
    schema = schema,
    sides = { { name = "unmatched", schema = self.schema } },
    reads = keys.columns(matching.reference.key, keys.columns(matching.rows.key)),
    sources = sources,
    feeds = function(input) return input == 2 end,
    build = function(step, builder, live)
      local fields = {
        policy = policy.build(builder, matching),
        stored = builder:schema(reference.schema, pairing.stored(sources, live)),
        sources = builder:array("uint32_t", added, function(pick) return pick.place - 1 end),
        keeps_unmatched = checked.unmatched == "keep",
        key_names = builder:string(keys.names(matching.rows.key)),
        miss_reason = builder:string(miss_reason),
      }
      return C.tw_fuzzy_lookup_init(step, builder:struct("tw_fuzzy_lookup_options", fields), builder.error)
    end,
  }
end

return Stream
