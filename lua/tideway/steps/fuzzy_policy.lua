-- The matching policy that fuzzy_lookup and fuzzy_group share: which columns are compared, and what counts as a match.
local C = require "tideway.c"
local errors = require "tideway.errors"
local keys = require "tideway.keys"
local options = require "tideway.options"
local types = require "tideway.types"

local policy = {}

---@class tideway.FuzzyOptions
---@field on tideway.Phrases the text columns that may differ
---@field weights? number[] one for each of those; equal by default
---@field exact? tideway.Phrases the columns that must be equal
---@field threshold? number the lowest score that matches; 0.8 by default

---@class tideway.FuzzySide
---@field fuzzy tideway.KeyPart[]
---@field key tideway.KeyPart[] the exact columns, then the fuzzy ones

---@class tideway.FuzzyPolicy
---@field rows tideway.FuzzySide
---@field reference tideway.FuzzySide
---@field weights number[]
---@field threshold number

---Checks the policy's options, and those in `kinds`, which are the step's own.
---@param step string
---@param kinds tideway.OptionKinds
---@param given any
---@return any
function policy.options(step, kinds, given)
  ---@type tideway.OptionKinds
  local all = { on = "phrases!", weights = "table", exact = "phrases", threshold = "number" }
  for name, kind in pairs(kinds) do
    all[name] = kind
  end
  return options.check(step, all, given)
end

local function weights_of(step, given, count)
  local weights, given_count = {}, 0
  for _ in pairs(given or {}) do
    given_count = given_count + 1
  end
  for i = 1, count do
    if given and (given_count ~= count or given[i] == nil) then
      errors.raise("%s: weights must be a list of %d, one for each column of on", step, count)
    end
    weights[i] = given and options.value(step .. ": each weight", "number", given[i]) or 1
    if weights[i] <= 0 then errors.raise("%s: each weight must be more than 0, not %s", step, weights[i]) end
  end
  return weights
end

local function side_of(step, fuzzy, key)
  for _, part in ipairs(fuzzy) do
    if part.column.type.kind ~= C.TW_STRING then
      local format = "%s: %s is %s, and only text can match fuzzily. Name it in exact, or convert it to a string."
      errors.raise(format, step, part.column.name, types.name(part.column.type))
    end
    key[#key + 1] = part
  end
  return { fuzzy = fuzzy, key = key }
end

---@param step string
---@param rows tideway.Schema
---@param reference tideway.Schema
---@param reference_name string for messages
---@param given any from `policy.options`
---@return tideway.FuzzyPolicy
function policy.new(step, rows, reference, reference_name, given)
  local threshold = given.threshold or 0.8
  if threshold <= 0 or threshold > 1 then
    errors.raise("%s: threshold must be more than 0 and at most 1, such as 0.8, not %s", step, threshold)
  end
  local fuzzy, reference_fuzzy = keys.pair(step, rows, reference, reference_name, { on = given.on })
  local exact, reference_exact = {}, {}
  if given.exact and given.exact[1] then
    exact, reference_exact = keys.pair(step, rows, reference, reference_name, { on = given.exact })
  end
  return {
    rows = side_of(step, fuzzy, exact),
    reference = side_of(step, reference_fuzzy, reference_exact),
    weights = weights_of(step, given.weights, #fuzzy),
    threshold = threshold,
  }
end

---The fields of a tw_match_policy.
---@param builder tideway.Builder
---@param given tideway.FuzzyPolicy
---@return table
function policy.build(builder, given)
  return {
    row_key = keys.build(builder, given.rows.key),
    reference_key = keys.build(builder, given.reference.key),
    weights = builder:array("double", given.weights),
    fuzzy_count = #given.weights,
    threshold = given.threshold,
  }
end

return policy
