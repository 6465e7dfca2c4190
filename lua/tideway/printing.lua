-- How a writer turns its columns into text: the options `formats`, `columns` and `locale`, which all writers share.
local Builder = require "tideway.builder"
local C = require "tideway.c"
local errors = require "tideway.errors"
local locale = require "tideway.locale"
local names = require "tideway.names"
local types = require "tideway.types"

local printing = {}

---@class tideway.PrintingOptions
---@field formats? tideway.Phrases each a column and its pattern: "[Net Price] #,##0.00"
---@field columns? tideway.Phrases patterns as a reader takes them: "Date date(dd/MM/yyyy)"
---@field locale? string

---Adds these options to a writer's own.
---@param kinds tideway.OptionKinds
---@return tideway.OptionKinds
function printing.with_options(kinds)
  kinds.formats, kinds.columns, kinds.locale = "phrases", "phrases", "string"
  return kinds
end

---Names and patterns may both hold spaces, so a name without brackets is the longest that the schema has.
---@param phrase string
---@param schema tideway.Schema
---@return string? name
---@return string? pattern
local function split(phrase, schema)
  local name, pattern = phrase:match "^%s*%[(.-)%]%s*(.*)$"
  if name then return name, pattern end
  if names.search(schema, phrase) then return phrase, nil end
  name, pattern = phrase:match "^%s*(%S+)%s*(.*)$"
  for gap, after in phrase:gmatch "()%s+()" do
    if names.search(schema, phrase:sub(1, gap - 1)) then
      name, pattern = phrase:sub(1, gap - 1), phrase:sub(after)
    end
  end
  return name, pattern
end

---@param step string
---@param schema tideway.Schema
---@param checked table
---@return table<integer, string> patterns by the column's place
function printing.patterns(step, schema, checked)
  local patterns = {}
  local function add(phrase, example, name, pattern)
    if not pattern or pattern == "" then
      errors.raise("%s: %s needs a column and a pattern, as in %s", step, errors.quote(phrase), example)
    end
    local place = names.find(schema, name, step)
    local column = errors.quote(schema[place].name)
    if patterns[place] then errors.raise("%s: %s is given two patterns", step, column) end
    if schema[place].type.kind == C.TW_STRING then
      errors.raise("%s: %s is text, which takes no pattern; declare it as a number or a date first", step, column)
    end
    patterns[place] = pattern
  end
  for _, phrase in ipairs(checked.formats or {}) do
    add(phrase, '"[Net Price] #,##0.00"', split(phrase, schema))
  end
  for _, phrase in ipairs(checked.columns or {}) do
    local declaration = types.parse(phrase)
    add(phrase, '"Date date(dd/MM/yyyy)"', declaration.name, declaration.pattern)
  end
  return patterns
end

---Checks the options at once, and returns what the writer calls when it is built.
---@param step string
---@param schema tideway.Schema
---@param checked table the writer's options
---@return fun(builder: tideway.Builder): any printers makes an array with a tw_conversion to text for each column
function printing.printers(step, schema, checked)
  local patterns, handle = printing.patterns(step, schema, checked), locale.handle(checked.locale, step)
  local function printer(builder, place)
    local fields = { from = schema[place].type, to = types.STRING, pattern = patterns[place], locale = handle }
    return builder:conversion(("%s: column %s"):format(step, errors.quote(schema[place].name)), fields)
  end
  local places = {}
  for place in ipairs(schema) do
    places[place] = place
    if patterns[place] then Builder.briefly(function(builder) printer(builder, place) end) end
  end
  return function(builder)
    return builder:array("const tw_conversion *", places, function(place) return printer(builder, place) end)
  end
end

return printing
