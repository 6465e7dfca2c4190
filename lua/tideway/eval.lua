-- tw.eval: SSIS's Expression Task.
local errors = require "tideway.errors"
local expression = require "tideway.expression"
local options = require "tideway.options"
local variables = require "tideway.variables"

---@class tideway
local tw = {}

-- The key in tw.vars of the variable that is assigned to, if any, and the expression.
local function split_assignment(source)
  local name, rest = source:match "^%s*@%[([^%]]+)%]%s*=(.*)$"
  if not name then
    name, rest = source:match "^%s*@([%w_\128-\255]+)%s*=(.*)$"
  end
  if not name or rest:find "^=" then return nil, source end
  local namespace = name:match "^(.-)::" or ""
  if variables.fixed[namespace] or namespace:find "^%$" then errors.raise("eval: @[%s] cannot be assigned to", name) end
  return name:match "^User::(.*)" or name, rest
end

---The value of an expression. "@[User::x] = ..." also assigns it.
---@param source string
---@param given? { locale?: string }
---@return any value
---@return string? written
local function evaluate(source, given)
  local name, rest = split_assignment(options.value("eval: the expression", "string", source))
  local written, value, type = expression.evaluate(rest, options.check("eval", { locale = "string" }, given))
  if name then variables.assign(name, value, type, written) end
  return value, written
end

---The value of an expression, or nil for NULL. "@[User::x] = ..." also assigns it to `tw.vars.x`.
---@param source string
---@param given? { locale?: string }
---@return any
function tw.eval(source, given) return (evaluate(source, given)) end

return { eval = tw.eval, evaluate = evaluate }
