-- convert: changes the types of columns.
local C = require "tideway.c"
local Typing = require "tideway.typing"
local errors = require "tideway.errors"
local options = require "tideway.options"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

local OPTIONS = { on_error = options.ON_ERROR, locale = "string" }

---Gives columns new types: "Qty int". A value that would change is a row error.
---@param columns tideway.Phrases
---@param given? { on_error?: "reject"|"null", locale?: string }
---@return tideway.Stream
function Stream:convert(columns, given)
  columns, given = options.with_phrases("convert", OPTIONS, columns, given)
  local typing = Typing.by_name("convert", self.schema, columns, given.locale)
  if #typing.raw > #self.schema then errors.raise "convert: only the columns of a source can be optional" end
  local reads = {}
  for place in pairs(typing.declared) do
    reads[#reads + 1] = self.schema[place]
  end
  return plan.add {
    kind = "convert",
    inputs = { self },
    schema = typing.schema,
    sides = { plan.errors_of(self.schema) },
    reads = reads,
    on_error = given.on_error,
    build = function(step, builder)
      return C.tw_convert_init(step, builder:struct("tw_typing", typing:build(builder)), builder.error)
    end,
  }
end

return Stream
