-- Slowly Changing Dimension. It only sorts rows into its outputs; the components after it do the writing.
local Rows = require "tideway.import.rows"
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local sql = require "tideway.import.sql"
local types = require "tideway.import.types"

local ROLES = { ["1"] = "key", ["2"] = "changing", ["3"] = "historical", ["4"] = "fixed" }
-- In the order in which SSIS saves them; a person may have renamed them.
local OUTPUTS = { "Unchanged", "New", "Fixed", "Changing", "Historical", "Inferred" }

local function outputs_of(c)
  local outputs = {}
  for i, output in ipairs(c.outputs) do
    local word = output.attr.name:match "^%a+"
    outputs[word and table.concat(OUTPUTS, " "):find("%f[%a]" .. word .. "%f[%A]") and word or OUTPUTS[i]] = output
  end
  return outputs
end

---The lookup's parts, and the tests that compare each role's columns with the stored ones.
local function comparison_of(c, rows)
  local found =
    { on = {}, add = {}, declared = {}, spares = {}, changing = {}, historical = {}, fixed = {}, empty = {} }
  local function stored(external)
    local name = rows:add(nil, rows:free_name("Stored " .. external))
    table.insert(found.add, sql.renaming(name, external))
    table.insert(found.spares, code.column(name))
    return code.column(name)
  end
  for _, column in ipairs(c.inputs[1]:all "inputColumns/inputColumn") do
    local role, ours, external = ROLES[column:property "ColumnType"], rows:find(column), sql.external_name(column)
    if role then
      table.insert(
        found.declared,
        code.column(external) .. " " .. types.of(ours.element or column):gsub("^string.*", "string")
      )
    end
    if role == "key" then
      table.insert(found.on, sql.renaming(ours.name, external))
    elseif role then
      local new, old = code.column(ours.name), stored(external)
      table.insert(found[role], ("REPLACENULL(%s != %s, ISNULL(%s) != ISNULL(%s))"):format(new, old, new, old))
      table.insert(found.empty, role ~= "fixed" and ("ISNULL(%s)"):format(old) or "TRUE")
    end
  end
  if c.element:property "EnableInferredMember" == "true" then
    local indicator = c.element:property "InferredMemberIndicator"
    indicator = indicator and (indicator:match "^%[(.*)%]$" or indicator)
    table.insert(found.declared, indicator and code.column(indicator) .. " bool")
    found.inferred = indicator and stored(indicator) or table.concat(found.empty, " && ")
  end
  return found
end

local function any(tests) return tests[1] and table.concat(tests, " || ") or "" end

---@param c tideway.ImportedComponent
return function(c)
  local input, rows, outputs = c:input(), c:input(), outputs_of(c)
  local found = comparison_of(c, rows)
  local name = (c.element:property "SqlCommand" or ""):match "%sFROM%s+(.-)%s+WHERE"
  if not name or not found.on[1] then Script.give_up "it has no table or no business key" end
  local current = c.element:property "CurrentRowWhere"
  local reference = sql.read(c, { table = code.string(name) }, {
    "columns = " .. code.strings(found.declared),
    current and "where = " .. code.string(current),
  })
  local options = code.table {
    "on = " .. code.strings(found.on),
    "add = " .. code.strings(found.add),
    'duplicates = "first", ignore_case = true, trim = true',
  }
  c.script:note(c.name .. ": rows are compared with the dimension as it was before the data flow.")
  local known = c:keep(rows:after(":lookup(%s, %s):named(%s)", reference, options, code.string(c.name)))
  local function give(word, stream)
    local is_trimmed = word ~= "New" and found.spares[1] and c:is_read(outputs[word])
    c:give(
      outputs[word],
      Rows.new(stream .. (is_trimmed and (":drop(%s)"):format(code.strings(found.spares)) or ""), input.columns)
    )
    outputs[word] = nil
  end
  if c.element:property "FailOnLookupFailure" ~= "true" then give("New", known.code .. ".unmatched") end

  local rest = known.code
  for _, case in ipairs {
    { "Inferred", found.inferred or "" },
    { "Fixed", any(found.fixed) },
    { "Historical", any(found.historical) },
    { "Changing", any(found.changing) },
  } do
    local word, test = case[1], case[2]
    if test ~= "" then
      local hit, others = c.script:new_local(word .. " rows"), c.script:new_local("not " .. word)
      local fails = word == "Fixed" and c.element:property "FailOnFixedAttributeChange" == "true"
      c.script:line("local %s, %s = %s:split(%s)", hit, others, rest, code.strings { test })
      if word == "Changing" and found.also then
        hit = ("%s:union(%s:filter(%s))"):format(hit, found.also, code.string(test))
      end
      if word == "Historical" and c.element:property "UpdateChangingAttributeHistory" == "true" then
        found.also = hit
      end
      if fails then
        c.script:line(
          "%s:sink { row = function() error(%s, 0) end }",
          hit,
          code.string(c.name .. ": a fixed attribute changed")
        )
      else
        give(word, hit)
      end
      rest = others
    end
  end
  give("Unchanged", rest)
  for _, word in ipairs(OUTPUTS) do
    sql.give_none(c, outputs[word], input)
  end
end
