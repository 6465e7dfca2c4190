-- Aggregate. Each output has a grouping of its own.
local Rows = require "tideway.import.rows"
local code = require "tideway.import.code"
local sets = require "tideway.import.sets"
local types = require "tideway.import.types"

local GROUP_BY, COUNT_ALL, COUNT_DISTINCT, AVERAGE = 0, 2, 3, 5
local FUNCTIONS = { "COUNT(%s)", "COUNT(*)", "COUNT(DISTINCT %s)", "SUM(%s)", "AVG(%s)", "MIN(%s)", "MAX(%s)" }

local function kind_of(column) return tonumber(column:property "AggregationType") or GROUP_BY end

local function convert_output(c, input, output)
  local grouped, keys, compared, measures, conversions, name_of = Rows.new "", {}, {}, {}, {}, {}
  for _, column in ipairs(sets.columns(output)) do
    local kind, source = kind_of(column), sets.source(c, column, "AggregationColumnId")
    if kind == GROUP_BY or kind == COUNT_DISTINCT then
      compared[#compared + 1] = sets.key(assert(source), column:property "AggregationComparisonFlags")
    end
    if source and kind == GROUP_BY then
      keys[#keys + 1] = not grouped:has(source.name) and compared[#compared] or nil
      name_of[column] = grouped:add(column, source.name)
    end
  end
  for _, column in ipairs(sets.columns(output)) do
    if not name_of[column] then
      name_of[column] = grouped:add(column)
      local name, source = code.column(name_of[column]), sets.source(c, column, "AggregationColumnId")
      local kind = source and kind_of(column) or COUNT_ALL
      measures[#measures + 1] =
        code.string(name .. " = " .. FUNCTIONS[kind]:format(source and code.column(source.name)))
      -- SSIS keeps the scale of an exact number, where Tideway's mean has more decimals.
      if kind == AVERAGE and types.of(column):find "^decimal" then
        conversions[#conversions + 1] = ("%s = (DT_NUMERIC,%s)%s"):format(name, types.of(column):match "%d+,%d+", name)
      end
    end
  end
  local case_option = sets.case_option(compared)
  local options = { keys[1] and "by = " .. sets.list(keys), case_option, unpack(measures) }
  local rows = measures[1] and input:after(":aggregate(%s)", code.table(options))
    or input:after(":distinct(%s)", sets.arguments(keys))
  if conversions[1] then rows = rows:after(":derive(%s)", code.strings(conversions)) end
  sets.give(c, output, rows.code, function(column) return name_of[column] end)
end

---@param c tideway.ImportedComponent
return function(c)
  for _, output in ipairs(c.outputs) do
    if sets.columns(output)[1] then
      convert_output(c, c:input(), output)
    else
      c:give(output, c:input())
    end
  end
end
