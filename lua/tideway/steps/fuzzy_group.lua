-- fuzzy_group: marks the rows that are alike, and gives each the values of its group's survivor.
local C = require "tideway.c"
local errors = require "tideway.errors"
local keys = require "tideway.keys"
local names = require "tideway.names"
local plan = require "tideway.plan"
local policy = require "tideway.steps.fuzzy_policy"
local types = require "tideway.types"

---@class tideway.Stream
local Stream = {}

---@class tideway.FuzzyGroupOptions: tideway.FuzzyOptions
---@field survivor? "first"|"commonest"|"longest"|"most_complete"

local STEP = "fuzzy_group"
local OPTIONS = { survivor = { "first", "commonest", "longest", "most_complete" } }

---Keeps every row, and adds GroupId, Similarity, and X_Clean for each column X of `on`.
---@param given tideway.FuzzyGroupOptions
---@return tideway.Stream
function Stream:fuzzy_group(given)
  local checked = policy.options(STEP, OPTIONS, given)
  local matching = policy.new(STEP, self.schema, self.schema, "the input", checked)
  for i, part in ipairs(matching.rows.key) do
    local other = matching.reference.key[i].column
    if other ~= part.column then
      errors.raise("%s compares each column with itself, not %s with %s", STEP, part.column.name, other.name)
    end
  end
  local schema = names.copy(self.schema)
  local function add(name, type)
    names.append_distinct(schema, { name = name, type = type }, STEP, "Rename or drop the earlier one first.")
  end
  add("GroupId", types.BIGINT)
  add("Similarity", types.DOUBLE)
  for _, part in ipairs(matching.rows.fuzzy) do
    add(part.column.name .. "_Clean", part.column.type)
  end
  local survivor = checked.survivor or "first"
  return plan.add {
    kind = STEP,
    inputs = { self },
    schema = schema,
    reads = survivor == "most_complete" and self.schema or keys.columns(matching.rows.key),
    produces = true,
    feeds = function() return false end,
    build = function(step, builder, live)
      local fields = {
        policy = policy.build(builder, matching),
        stored = builder:schema(self.schema, live),
        survivor = C["TW_SURVIVOR_" .. survivor:upper()],
      }
      return C.tw_fuzzy_group_init(step, builder:struct("tw_fuzzy_group_options", fields), builder.error)
    end,
  }
end

return Stream
