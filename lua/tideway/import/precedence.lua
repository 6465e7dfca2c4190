-- The tasks of one container, in the order and on the conditions that its precedence constraints give.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local variables = require "tideway.import.variables"

local precedence = {}

local OUTCOMES = { ["0"] = "succeeded", ["1"] = "failed", ["2"] = "ran" }
local EXPRESSION, OUTCOME, BOTH = "1", "2", "3"

---Each node is a task with the links that lead `into` it and `out` of it.
local function graph_of(container)
  local nodes, by_id = {}, {}
  for i, task in ipairs(container:all "Executables/Executable") do
    nodes[i] = { task = task, name = task.attr.ObjectName, into = {}, out = {} }
    by_id[task.attr.refId or i] = nodes[i]
  end
  for _, constraint in ipairs(container:all "PrecedenceConstraints/PrecedenceConstraint") do
    local attr = constraint.attr
    local link = { from = by_id[attr.From], to = by_id[attr.To], outcome = OUTCOMES[attr.Value or "0"] }
    if not (link.from and link.to) then Script.give_up "a precedence constraint names a task that is not there" end
    if not link.outcome then Script.give_up("a precedence constraint has the unknown outcome %q", attr.Value) end
    link.operation, link.expression, link.is_and = attr.EvalOp or OUTCOME, attr.Expression, attr.LogicalAnd == "True"
    table.insert(link.from.out, link)
    table.insert(link.to.into, link)
  end
  return nodes
end

---Each after those that lead to it. A branch is followed to its end before the next begins.
local function in_order(nodes)
  local ordered = {}
  local function place(node)
    for _, link in ipairs(node.into) do
      if not link.from.place then return end
    end
    if node.place then return end
    ordered[#ordered + 1], node.place = node, #ordered + 1
    for _, link in ipairs(node.out) do
      place(link.to)
    end
  end
  for _, node in ipairs(nodes) do
    place(node)
  end
  return #ordered == #nodes and ordered or Script.give_up "its precedence constraints form a circle"
end

local function is_plain(nodes, goes_on_after)
  for _, node in ipairs(nodes) do
    if goes_on_after(node.task) then return false end
    for _, link in ipairs(node.into) do
      if link.operation ~= OUTCOME or link.outcome ~= "succeeded" then return false end
      if #node.into > 1 and not link.is_and then return false end
    end
  end
  return true
end

local function condition_of(script, steps, link)
  local function test(outcome) return ("%s:%s %s"):format(steps, outcome, code.string(link.from.name)) end
  if link.operation == OUTCOME then return test(link.outcome) end
  local expression = variables.expression(script, link.expression or "")
  if link.operation == EXPRESSION then return test "ran" .. " and " .. expression end
  if link.operation == BOTH then return test(link.outcome) .. " and " .. expression end
  return ("(%s or %s and %s)"):format(test(link.outcome), test "ran", expression)
end

local function write_with_conditions(script, nodes, write, most_errors)
  local steps = script:new_local "steps"
  script:line ""
  script:line("local %s = ssis.steps(%s)", steps, most_errors == 1 and "" or "{ most_errors = " .. most_errors .. " }")
  for _, node in ipairs(nodes) do
    local conditions = {}
    for i, link in ipairs(node.into) do
      conditions[i] = link.saved or condition_of(script, steps, link)
    end
    if conditions[1] then
      script:line ""
      script:open("if %s then", table.concat(conditions, node.into[1].is_and and " and " or " or "))
    end
    write(node.task, steps)
    if conditions[1] then script:close() end
    -- SSIS evaluates an expression as its task ends, before any other task can change the variables.
    for _, link in ipairs(node.out) do
      if link.operation ~= OUTCOME and link.to.place > node.place + 1 then
        link.saved = script:new_local("to " .. link.to.name)
        script:line("local %s = %s", link.saved, condition_of(script, steps, link))
      end
    end
  end
  script:line("%s:finish()", steps)
end

---@param element tideway.Element
---@return integer # its MaximumErrorCount
function precedence.most_errors(element) return tonumber(element.attr.MaxErrorCount or "") or 1 end

---@param script tideway.ImportedScript
---@param container tideway.Element
---@param write fun(task: tideway.Element, steps: string?) writes one task, as one of `steps` if that is given
---@param goes_on_after fun(task: tideway.Element): boolean whether the container outlives that task's failure
function precedence.write(script, container, write, goes_on_after)
  local nodes, most_errors = in_order(graph_of(container)), precedence.most_errors(container)
  if nodes[1] and (most_errors ~= 1 or not is_plain(nodes, goes_on_after)) then
    return write_with_conditions(script, nodes, write, most_errors)
  end
  for _, node in ipairs(nodes) do
    write(node.task)
  end
end

return precedence
