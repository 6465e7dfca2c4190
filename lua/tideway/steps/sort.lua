-- sort, and the node that merge shares with it.
local C = require "tideway.c"
local errors = require "tideway.errors"
local keys = require "tideway.keys"
local locale = require "tideway.locale"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

---@class tideway.SortOptions
---@field ignore_case? boolean
---@field locale? string the order of text

local OPTIONS = { ignore_case = "boolean", locale = "string" }
local DESCENDS = { asc = false, ascending = false, desc = true, descending = true }

local function refuse_undeclared(step, column)
  if column.type.kind ~= C.TW_STRING or (column.looks or C.TW_LOOKS_LIKE_TEXT) == C.TW_LOOKS_LIKE_TEXT then return end
  local dates = column.looks == C.TW_LOOKS_LIKE_DATES
  local name = phrases.quote(column.name)
  errors.raise(
    "%s: the column %s is undeclared, so it is text, but it looks like %s, which would sort wrongly. "
      .. 'Declare it in the source\'s columns, such as "%s %s", or as "%s string" if text is meant.',
    step,
    errors.quote(column.name),
    dates and "dates" or "numbers",
    name,
    dates and "date(dd/MM/yyyy)" or "decimal(18,2)",
    name
  )
end

---@return tideway.KeyPart[]
local function key_of(step, schema, list, given)
  local key, locale_handle = {}, locale.handle(given.locale, step)
  for i, phrase in ipairs(list) do
    local name, direction = phrase:match "^(.*%S)%s+(%a+)%s*$"
    local descending = direction and DESCENDS[direction:lower()]
    if descending == nil or names.search(schema, phrase) then
      name, descending = phrase, false
    end
    local place = names.find(schema, (phrases.name(name)), step)
    refuse_undeclared(step, schema[place])
    key[i] = {
      place = place,
      column = schema[place],
      descending = descending,
      ignore_case = given.ignore_case,
      locale = locale_handle,
    }
  end
  return key
end

---@class tideway.Sorting
---@field kind string
---@field inputs tideway.Stream[] with their columns in the places of `schema`
---@field schema tideway.Schema
---@field keys any
---@field options any
---@field checks_order? boolean

---@param given tideway.Sorting
---@return tideway.Stream
local function node(given)
  local key = key_of(given.kind, given.schema, options.with_phrases(given.kind, OPTIONS, given.keys, given.options))
  local sources, reads = {}, keys.columns(key)
  for place, column in ipairs(given.schema) do -- the inputs of a merge have columns of their own, in the same places
    sources[column] = {}
    for i, input in ipairs(given.inputs) do
      sources[column][i] = input.schema[place]
    end
  end
  return plan.add {
    kind = given.kind,
    inputs = given.inputs,
    schema = given.schema,
    reads = reads,
    sources = sources,
    produces = true,
    feeds = function() return false end,
    build = function(step, builder)
      local fields = { keys.build(builder, key), builder:string(keys.names(key)), given.checks_order or false }
      return C.tw_sort_init(step, builder:struct("tw_sort_options", fields), builder.error)
    end,
  }
end

---Sorts by keys such as "Date desc". Rows with equal keys keep their order, and NULL is lowest.
---@param by tideway.Phrases
---@param given? tideway.SortOptions
---@return tideway.Stream
function Stream:sort(by, given)
  return node { kind = "sort", inputs = { self }, schema = self.schema, keys = by, options = given }
end

return { sort = Stream.sort, node = node }
