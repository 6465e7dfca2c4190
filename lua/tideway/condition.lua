-- The conditions of filter and split.
local C = require "tideway.c"
local errors = require "tideway.errors"
local expression = require "tideway.expression"
local types = require "tideway.types"

local condition = {}

---Compiles an expression that must be true or false, and appends the columns that it reads to `reads`.
---@param step string
---@param source string
---@param schema tideway.Schema
---@param locale? string
---@param reads tideway.Column[]
---@return tideway.Expression
function condition.compile(step, source, schema, locale, reads)
  local compiled = expression.compile(source, schema, { locale = locale })
  if compiled.type.kind ~= C.TW_BOOL then
    local format = "%s: the condition must be true or false, but %s is %s"
    errors.raise(format, step, errors.quote(source), types.name(compiled.type))
  end
  for _, place in ipairs(compiled.reads) do
    reads[#reads + 1] = schema[place]
  end
  return compiled
end

return condition
