-- Conditional Split. Neighbouring cases with one disposition share a step, whose rest feeds the next.
local Rows = require "tideway.import.rows"
local code = require "tideway.import.code"
local formula = require "tideway.import.formula"

local function order_of(output) return tonumber(output:property "EvaluationOrder") or 0 end

local function groups_of(c)
  local cases, groups, default = {}, {}, nil
  for _, output in ipairs(c.outputs) do
    if (output:property "IsDefaultOut" or ""):lower() == "true" then
      default = output
    else
      cases[#cases + 1] = output
    end
  end
  table.sort(cases, function(a, b) return order_of(a) < order_of(b) end)
  for _, case in ipairs(cases) do
    local on_error = c.dispositions_of(case)
    if not groups[1] or groups[#groups].on_error ~= on_error then groups[#groups + 1] = { on_error = on_error } end
    table.insert(groups[#groups], case)
  end
  return groups, default
end

---@param c tideway.ImportedComponent
return function(c)
  local groups, default = groups_of(c)
  local rest, rejected = c:input(), {}
  for number, group in ipairs(groups) do
    local conditions, locals = {}, {}
    for i, case in ipairs(group) do
      local text, on_truncation = formula.of(case, rest), select(2, c.dispositions_of(case))
      conditions[i] = code.string(on_truncation == "IgnoreFailure" and formula.cutting(text) or text)
      locals[i] = c.script:new_local(case.attr.name)
    end
    conditions[#conditions + 1] = group.on_error == "IgnoreFailure" and 'on_error = "null"' or 'on_null = "error"'
    conditions[#conditions + 1] = c:locale_option()
    local left = c.script:new_local(number == #groups and default and default.attr.name or "rest")
    c.script:comment(c.name)
    c.script:line("local %s, %s = %s:split(%s)", table.concat(locals, ", "), left, rest.code, code.table(conditions))
    for i, case in ipairs(group) do
      c:give(case, Rows.new(locals[i], rest.columns))
    end
    rest = Rows.new(left, rest.columns)
    rejected[#rejected + 1] = group.on_error == "RedirectRow" and left .. ".errors" or nil
  end
  c:give(default, rest)
  c:give_rejected(rejected)
end
