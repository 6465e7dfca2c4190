-- tw.read_csv.
local C = require "tideway.c"
local Source = require "tideway.adapters.csv.source"
local Typing = require "tideway.typing"
local errors = require "tideway.errors"
local layout = require "tideway.adapters.csv.layout"
local options = require "tideway.options"
local plan = require "tideway.plan"
local types = require "tideway.types"

---@class tideway
local tw = {}

---@class tideway.ReadCsvOptions
---@field columns? tideway.Phrases types for the columns that they name; with `header = false`, all columns by position
---@field header? boolean
---@field delimiter? string
---@field quote? string|false
---@field locale? string how numbers and dates are written, such as "de-DE"
---@field null? tideway.Phrases more texts that mean NULL
---@field skip? integer lines to pass over at the top
---@field ragged? boolean pad short rows with NULL
---@field on_error? "reject"|"null"

local OPTIONS = {
  columns = "phrases",
  header = "boolean",
  delimiter = "string",
  quote = "any",
  locale = "string",
  null = "phrases",
  skip = "count",
  ragged = "boolean",
  on_error = options.ON_ERROR,
}

-- Text columns for the fields. Blank and repeated names are numbered.
local function text_columns(found)
  local schema, taken = {}, {}
  for c = 1, found.field_count do
    local base = found.header and found.header[c]:find "%S" and found.header[c] or "Column" .. c
    local name, number = base, 1
    while taken[name] do
      number = number + 1
      name = base .. "_" .. number
    end
    taken[name], schema[c] = true, { name = name, type = types.STRING, looks = found.looks[c] }
  end
  return schema
end

---Reads a delimited file. "-" is standard input.
---@param path string
---@param given? tideway.ReadCsvOptions
---@return tideway.Stream
function tw.read_csv(path, given)
  options.value("read_csv: the file", "path", path)
  local checked = options.check("read_csv", OPTIONS, given)
  local source = Source.new("read_csv", path, checked)
  local name, unread = source.name, source:open()
  local declared, can_reopen = layout.of(unread, source), C.tw_input_can_reopen(unread)
  if can_reopen then unread = Source.close(unread) end

  local by_position = not source.header and checked.columns
  if not by_position and declared.field_count == 0 then
    errors.raise("read_csv: %s is empty; name its columns", name)
  end
  local typing = by_position and Typing.by_position("read_csv", checked.columns, checked.locale)
    or Typing.by_name("read_csv", text_columns(declared), checked.columns or {}, checked.locale, name)

  local function build(step, builder)
    if not unread and not can_reopen then
      errors.raise("read_csv: %s has been read already, and cannot be read again", name)
    end
    local input = unread or source:open()
    unread = nil
    builder:defer(function() Source.close(input) end)
    local found = layout.of(input, source)
    if source.header and table.concat(found.header, "\n") ~= table.concat(declared.header, "\n") then
      errors.raise("read_csv: the columns of %s have changed since this line ran", name)
    end
    C.tw_input_skip(input, found.offset)
    local null_words = checked.null or {}
    local fields = {
      input = input,
      origin = builder:origin(name),
      first_line = found.line,
      dialect = source.dialect,
      field_count = by_position and #typing.raw or declared.field_count,
      ragged = checked.ragged or false,
      null_words = builder:array("tw_text", null_words, function(word) return builder:text(word) end),
      null_word_count = #null_words,
      typing = typing:build(builder),
    }
    return C.tw_csv_reader_init(step, builder:struct("tw_csv_reading", fields), builder.error)
  end

  return plan.add {
    kind = "read_csv",
    origin = path,
    schema = typing.schema,
    sides = { plan.errors_of(typing.raw) },
    produces = true,
    on_error = checked.on_error,
    build = build,
    report = function(step, entry) entry.read = entry.read + tonumber(step.tallies[C.TW_CSV_TALLY_BLANK]) end,
  }
end

return tw
