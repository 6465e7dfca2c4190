-- The `tonumber` of scripts and rule files. Lua's own gives nil for a decimal, which a column would take for NULL.
local of_lua = tonumber
local decimal

---@param value any
---@param base? integer
---@return number?
return function(value, base)
  if base then return of_lua(value, base) end
  local number = of_lua(value)
  if number or type(value) ~= "cdata" then return number end
  decimal = decimal or require "tideway.value.decimal"
  return decimal.is(value) and value:tonumber() or nil
end
