-- SQL that several dialects spell alike.
local sql = {}

---@param target string
---@param source string
---@param assignments string[][]
---@param condition string
---@return string
function sql.update_from(target, source, assignments, condition)
  local list = {}
  for i, assignment in ipairs(assignments) do
    list[i] = assignment[1] .. " = " .. assignment[2]
  end
  return ("UPDATE %s AS t SET %s FROM %s AS s WHERE %s"):format(target, table.concat(list, ", "), source, condition)
end

return sql
