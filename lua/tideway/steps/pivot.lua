-- pivot: an aggregate whose measure gets a column for each label.
local C = require "tideway.c"
local errors = require "tideway.errors"
local grouping = require "tideway.grouping"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local values = require "tideway.values"

---@class tideway.Stream
local Stream = {}

---@class tideway.PivotOptions: tideway.GroupingOptions
---@field name string the column that holds the labels
---@field value string such as "SUM(Amount)"
---@field labels string|(string|number|boolean)[] in their written form
---@field prefix? string goes before each label in its column's name

local OPTIONS = grouping.options { name = "string!", value = "string!", labels = "any!", prefix = "string" }

local function labels_of(given)
  local list = {}
  for key, label in pairs(type(given) == "table" and given or { given }) do
    list[key] = type(label) ~= "table" and values.to_text(label) or label
  end
  for i, label in ipairs(phrases.list(list, "pivot: labels")) do
    if C.tw_utf8_valid_size(label, #label) ~= #label then errors.raise("pivot: label %d is not valid UTF-8", i) end
  end
  if not list[1] then errors.raise "pivot: labels must list at least one label" end
  return list
end

---A row whose label is not listed goes to `.errors`.
---@param given tideway.PivotOptions
---@return tideway.Stream
function Stream:pivot(given)
  local checked = options.check("pivot", OPTIONS, given)
  local place = names.find(self.schema, (phrases.name(checked.name)), "pivot")
  local measure = grouping.measure("pivot", self.schema, checked.value, checked.value, checked)
  local labels, columns = labels_of(checked.labels), {}
  for i, label in ipairs(labels) do
    columns[i] = names.column_like(measure, (checked.prefix or "") .. label)
    if not columns[i].name:find "%S" then errors.raise "pivot: a blank label needs a prefix to name its column" end
  end
  return grouping.add("pivot", self, checked, { measure }, columns, { place = place, list = labels })
end

return Stream
