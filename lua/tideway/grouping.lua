-- What aggregate and pivot share: reading "SUM(Qty * Price)", and the node that computes such measures by key.
local C = require "tideway.c"
local errors = require "tideway.errors"
local expression = require "tideway.expression"
local keys = require "tideway.keys"
local locale = require "tideway.locale"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"
local trim = require "tideway.trim"
local types = require "tideway.types"

local grouping = {}

---@class tideway.GroupingOptions
---@field by? tideway.Phrases the key's columns; with none, all rows are one group
---@field ignore_case? boolean
---@field locale? string
---@field on_error? "reject"|"null"

---@class tideway.Measure
---@field name string
---@field kind integer
---@field argument? tideway.Expression
---@field type tideway.Type of the result
---@field looks? integer
---@field locale? any

local FUNCTIONS = { "COUNT", "SUM", "AVG", "MIN", "MAX", "FIRST", "LAST" }
local KINDS = {}
for _, name in ipairs(FUNCTIONS) do
  KINDS[name] = C["TW_MEASURE_" .. name]
end
local MEAN_DECIMALS = 6

---The kinds of the options that both steps take, with a step's own.
---@param own tideway.OptionKinds|table
---@return tideway.OptionKinds
function grouping.options(own)
  own.by, own.ignore_case, own.locale, own.on_error = "phrases", "boolean", "string", options.ON_ERROR
  return own
end

local function is_balanced(source)
  local bare = source:gsub("\\.", ""):gsub('"[^"]*"', ""):gsub("%b[]", ""):gsub("%b()", "")
  return not bare:find "%)"
end

local function result_type(called, type)
  if called == "COUNT" then return types.BIGINT end
  if called ~= "SUM" and called ~= "AVG" or type.kind == C.TW_DOUBLE then return type end
  if type.kind ~= C.TW_DECIMAL then return called == "SUM" and types.BIGINT or types.DOUBLE end
  local spare_digits = called == "AVG" and C.TW_MOST_DIGITS - (type.precision - type.scale) or 0
  local scale = math.max(type.scale, math.min(MEAN_DECIMALS, spare_digits))
  return { kind = C.TW_DECIMAL, precision = C.TW_MOST_DIGITS, scale = scale, length = 0 }
end

local function check_argument(step, called, source, type, column)
  local adds, looks = called == "SUM" or called == "AVG", column and column.looks or C.TW_LOOKS_LIKE_TEXT
  if looks ~= C.TW_LOOKS_LIKE_TEXT and (adds or called == "MIN" or called == "MAX") then
    local format = "%s: %s is undeclared, so it is text, but its values look like %s. Declare its type for %s%s."
    local what = looks == C.TW_LOOKS_LIKE_NUMBERS and "numbers" or "dates"
    errors.raise(format, step, column.name, what, called, adds and "" or ", or declare it string to order it as text")
  elseif adds and not types.is_number(type) then
    local format = "%s: %s takes numbers, and %s is of type %s. Declare or convert it."
    errors.raise(format, step, called, source, types.name(type))
  end
end

---Checks a call such as "SUM(Qty * Price)".
---@param step string
---@param schema tideway.Schema
---@param name string
---@param call string
---@param given tideway.GroupingOptions
---@return tideway.Measure
function grouping.measure(step, schema, name, call, given)
  local called, source = call:match "^%s*([%a_]+)%s*%((.*)%)%s*$"
  source = source and trim(source)
  if not called or not is_balanced(source) then
    local format = "%s: write one function around an expression, such as SUM(Qty * Price), not %s. "
      .. "To calculate with the results, use derive afterwards."
    errors.raise(format, step, errors.quote(call))
  end
  called = called:upper()
  local kind = KINDS[called]
  if not kind then
    errors.raise("%s: no function %s. %s", step, called, names.advice(called, FUNCTIONS, "functions"))
  end
  if called == "COUNT" and source == "*" then return { name = name, kind = kind, type = types.BIGINT } end
  if source:upper():find "^DISTINCT[%s(%[]" and not names.search(schema, source) then
    if called ~= "COUNT" then errors.raise("%s: only COUNT takes DISTINCT", step) end
    kind, source = C.TW_MEASURE_COUNT_DISTINCT, source:sub(#"DISTINCT" + 1)
  end
  local argument = expression.compile(source, schema, { locale = given.locale })
  local first_read, bare = schema[argument.reads[1]], phrases.name(source:match "^[%s(]*(.*[^%s)])" or "")
  local column = first_read and names.fold(bare) == names.fold(first_read.name) and first_read or nil
  check_argument(step, called, source, argument.type, column)
  local looks = called ~= "COUNT" and column and column.looks or nil
  local type = result_type(called, argument.type)
  return { name = name, kind = kind, argument = argument, type = type, looks = looks, locale = argument.locale }
end

---The key that a list of column names describes.
---@param step string
---@param schema tideway.Schema
---@param list string[]
---@param ignore_case? boolean
---@return tideway.KeyPart[]
function grouping.key(step, schema, list, ignore_case)
  local key = {}
  for _, phrase in ipairs(list) do
    local name, bracketed = phrases.name(phrase)
    for _, place in ipairs((names.match(schema, name, step, { literal = bracketed }))) do
      key[#key + 1] = { place = place, column = schema[place], ignore_case = ignore_case }
    end
  end
  return key
end

---@param step string
---@param input tideway.Stream
---@param given tideway.GroupingOptions
---@param measures tideway.Measure[]
---@param columns tideway.Column[] those that the measures fill
---@param labels? { place: integer, list: string[] } of a pivot
---@return tideway.Stream
function grouping.add(step, input, given, measures, columns, labels)
  local key = grouping.key(step, input.schema, given.by --[[@as string[] ]] or {}, given.ignore_case)
  local schema, reads, order = {}, keys.columns(key), locale.handle(given.locale, step)
  for _, column in ipairs(reads) do
    names.append(schema, column, step)
  end
  -- The labels "a" and "A" may both have a column.
  local append = labels and not given.ignore_case and names.append or names.append_distinct
  for _, column in ipairs(columns) do
    append(schema, column, step)
  end
  for _, measure in ipairs(measures) do
    for _, place in ipairs(measure.argument and measure.argument.reads or {}) do
      reads[#reads + 1] = input.schema[place]
    end
  end
  reads[#reads + 1] = labels and input.schema[labels.place]
  return plan.add {
    kind = step,
    inputs = { input },
    schema = schema,
    sides = { plan.errors_of(input.schema) },
    reads = reads,
    produces = true,
    feeds = function(_, output) return output == 2 end,
    on_error = given.on_error,
    report = function(_, entry) entry.filtered = 0 end,
    build = function(c_step, builder)
      local fields = { key = keys.build(builder, key), measure_count = #measures, ignore_case = given.ignore_case }
      fields.measures = builder:array("tw_measure", measures, function(measure)
        local argument = measure.argument
        return {
          kind = measure.kind,
          name = builder:string(measure.name),
          argument = argument and argument.build(builder),
          takes = argument and argument.type or types.BIGINT,
          gives = measure.type,
          locale = order,
        }
      end)
      fields.labels = labels
        and {
          column = labels.place - 1,
          to_text = builder:conversion(step, { from = input.schema[labels.place].type, to = types.STRING }),
          list = builder:array("tw_text", labels.list, function(label) return builder:text(label) end),
          count = #labels.list,
        }
      return C.tw_aggregate_init(c_step, builder:struct("tw_aggregate_options", fields), builder.error)
    end,
  }
end

return grouping
