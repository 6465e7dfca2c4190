-- What is left to do of a run whose task is being resumed.
local secrets = require "tideway.secrets"

local remainder = {}

---@param node tideway.Node
---@param test fun(node: tideway.Node): any
---@param seen table<tideway.Node, true>
---@return boolean # whether the node, or one that feeds it, passes the test
local function any_upstream(node, test, seen)
  if seen[node] then return false end
  seen[node] = true
  if test(node) then return true end
  for _, input in ipairs(node.inputs) do
    if any_upstream(input.node, test, seen) then return true end
  end
  return false
end

---@param destinations tideway.Node[]
---@return tideway.Database[]
function remainder.databases(destinations)
  local databases, seen = {}, {}
  for _, destination in ipairs(destinations) do
    any_upstream(destination, function(node) databases[#databases + 1] = node.database end, seen)
  end
  return databases
end

---A run that wrote only whole files is simply done again.
---@param destinations tideway.Node[]
---@param committed table<tideway.Database, true>
---@param published? boolean
---@return tideway.Node[]
function remainder.destinations(destinations, committed, published)
  local left = {}
  for _, node in ipairs(destinations) do
    local is_done = committed[node.database] or published and node.file and (node.appends or next(committed))
    if not is_done and any_upstream(node, function(each) return committed[each.database] end, {}) then
      local warning = "%s: %s is left out: its rows come from a load that was committed before the resume\n"
      io.stderr:write(secrets.hide(warning:format(node.where, node.kind)))
    elseif not is_done then
      left[#left + 1] = node
    end
  end
  return left
end

return remainder
