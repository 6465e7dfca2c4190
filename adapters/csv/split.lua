-- tw.split.
local ffi = require "ffi"
local C = require "tideway.c"
local dialect = require "tideway.adapters.csv.dialect"
local errors = require "tideway.errors"
local list_of = require "tideway.adapters.csv.list"
local options = require "tideway.options"

---@class tideway
local tw = {}

local OPTIONS, DEFAULTS = { delimiter = "string", quote = "any" }, {}

local arena, record, problem = ffi.gc(ffi.new "tw_arena", C.tw_arena_free), ffi.new "tw_csv_record", ffi.new "tw_error"

-- A split is made for every row, so options are checked in full only when they are new.
local dialects = {} -- by delimiter, then by quote

local function dialect_of(delimiter, quote)
  if delimiter == nil then delimiter = "," end
  if quote == nil then quote = '"' end
  local known = dialects[delimiter] and dialects[delimiter][quote]
  if known then return known end
  local checked = options.check("split", OPTIONS, { delimiter = delimiter, quote = quote })
  if #delimiter > 1 then require("tideway.errors").raise "split: the delimiter must be one ASCII character" end
  known = ffi.new("tw_csv_dialect", dialect.of("split", checked))
  dialects[delimiter] = dialects[delimiter] or {}
  dialects[delimiter][quote] = known
  return known
end

local function has_only_options(given)
  if type(given) ~= "table" then return false end
  local first = next(given)
  if first == nil then return true end
  local second = next(given, first)
  return OPTIONS[first] and (second == nil or OPTIONS[second] and next(given, second) == nil)
end

---The fields of one delimited record.
---@param text string
---@param given? string|{ delimiter: string?, quote: string|false? } the delimiter, or options
---@return string[]
function tw.split(text, given)
  if type(text) ~= "string" then options.value("split: the record", "string", text) end
  local punctuation
  if type(given) == "string" then
    punctuation = dialect_of(given)
  else
    if given ~= nil and not has_only_options(given) then options.check("split", OPTIONS, given) end
    given = given or DEFAULTS
    punctuation = dialect_of(given.delimiter, given.quote)
  end
  if not C.tw_csv_split(arena, punctuation, text, #text, record, problem) then
    errors.raise("split: %s", ffi.string(problem.reason))
  end
  return list_of(record)
end

return tw
