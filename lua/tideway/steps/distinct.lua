-- distinct: keeps the first row of each key.
local C = require "tideway.c"
local grouping = require "tideway.grouping"
local keys = require "tideway.keys"
local options = require "tideway.options"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

local OPTIONS = { ignore_case = "boolean" }

---The key is all columns unless some are named. The other rows go to `.duplicates`, which may stay unread.
---@param columns? tideway.Phrases|{ ignore_case?: boolean }
---@param given? { ignore_case?: boolean }
---@return tideway.Stream
function Stream:distinct(columns, given)
  if columns == nil or type(columns) == "table" and table.maxn(columns) == 0 then
    columns, given = { "*" }, options.check("distinct", OPTIONS, given or columns)
  else
    columns, given = options.with_phrases("distinct", OPTIONS, columns, given)
  end
  local key = grouping.key("distinct", self.schema, columns, given.ignore_case)
  return plan.add {
    kind = "distinct",
    inputs = { self },
    schema = self.schema,
    sides = { { name = "duplicates", schema = self.schema, optional = true } },
    reads = keys.columns(key),
    produces = true, -- the rows that it had to defer
    build = function(step, builder)
      return C.tw_distinct_init(step, builder:struct("tw_key", keys.build(builder, key)), builder.error)
    end,
  }
end

return Stream
