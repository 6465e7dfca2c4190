-- What is left to do of a run whose task is being resumed.
local plan = require "tideway.plan"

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
---@return boolean? appends
function remainder.databases(destinations)
  local databases, seen, appends = {}, {}, nil
  for _, destination in ipairs(destinations) do
    appends = appends or destination.appends
    any_upstream(destination, function(node) databases[#databases + 1] = node.database end, seen)
  end
  return databases, appends
end

local function warn(node, words)
  local message = ("%s: %s %s a load that was committed before the resume"):format(node.where, node.kind, words)
  require("tideway.session").warn(message)
end

local function is_rejects(node) return node.kind == "rejects" end

---A run that wrote only whole files is simply done again.
---@param destinations tideway.Node[]
---@param committed table<tideway.Database, true>
---@param published? boolean
---@return tideway.Node[]
---@return boolean is_whole
function remainder.destinations(destinations, committed, published)
  local function is_committed(node) return committed[node.database] end
  local left, done, takes_rejects = {}, {}, nil
  for _, node in ipairs(destinations) do
    if is_committed(node) or published and node.file and (node.appends or next(committed)) then
      done[#done + 1] = node
    elseif any_upstream(node, is_committed, {}) then
      done[#done + 1] = node
      warn(node, "is left out: its rows come from")
    else
      left[#left + 1] = node
      takes_rejects = any_upstream(node, is_rejects, {}) and node or takes_rejects
    end
  end
  if not takes_rejects then return left, not done[1] end
  -- The rejects come from every step, so the steps run again, up to what is done.
  local seen = {}
  local function discard_inputs(node)
    for _, input in ipairs(not seen[node] and node.inputs or {}) do
      if any_upstream(input.node, is_committed, {}) then
        discard_inputs(input.node)
      else
        input:discard()
      end
    end
    seen[node] = true
  end
  for _, node in ipairs(done) do
    discard_inputs(node)
  end
  if next(committed) then warn(takes_rejects, "lacks any rows that the database itself refused in") end
  for _, node in ipairs(plan.take_waiting()) do
    left[#left + 1] = node
  end
  return left, not done[1]
end

return remainder
