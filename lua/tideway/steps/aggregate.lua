-- aggregate: one row for each key, with measures of its rows.
local errors = require "tideway.errors"
local grouping = require "tideway.grouping"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"

---@class tideway.Stream
local Stream = {}

local OPTIONS = grouping.options {}

---Takes phrases such as "Revenue = SUM(Qty * Price)". Groups come in order of first appearance.
---@param list tideway.Phrases|tideway.GroupingOptions
---@param given? tideway.GroupingOptions
---@return tideway.Stream
function Stream:aggregate(list, given)
  local measures, columns = {}, {}
  if type(list) == "table" and list.by and table.maxn(list) == 0 and not given then
    list, given = {}, options.check("aggregate", OPTIONS, list)
    if not given.by[1] then errors.raise "aggregate takes at least one phrase, or a column in by" end
  else
    list, given = options.with_phrases("aggregate", OPTIONS, list, given)
  end
  for i, phrase in ipairs(list) do
    local name, call = phrases.assignment(phrase)
    if not name then errors.raise('aggregate: write "Name = FUNCTION(expression)", not %s', errors.quote(phrase)) end
    measures[i] = grouping.measure("aggregate", self.schema, name --[[@as string]], call, given)
    columns[i] = names.column_like(measures[i], name --[[@as string]])
  end
  return grouping.add("aggregate", self, given, measures, columns)
end

return Stream
