-- tw.read_csv.
local C = require "tideway.c"
local Input = require "tideway.input"
local errors = require "tideway.errors"
local layout = require "tideway.adapters.csv.layout"
local options = require "tideway.options"
local tabular = require "tideway.tabular"

---@class tideway
local tw = {}

---@class tideway.ReadCsvOptions: tideway.TabularOptions
---@field delimiter? string by default recognised among comma, semicolon, tab and pipe
---@field quote? string|false
---@field encoding? string by default what a byte-order mark says, or else UTF-8
---@field skip_last? integer lines to leave out at the end

---@class tideway.csv.Source
---@field step string the call that reads it
---@field name string
---@field checked table<string, any> its options

local OPTIONS = tabular.options(Input.OPTIONS, { delimiter = "string", quote = "any" })

---@return tideway.Opened
local function open(path, checked)
  local source, input =
    { step = "read_csv", name = Input.name(path), checked = checked }, Input.open("read_csv", path, checked)
  local found = layout.of(input, source)
  return {
    name = source.name,
    header = found.header,
    field_count = found.field_count,
    looks = found.looks,
    notes = { found.note },
    facts = { { "delimiter", errors.quote(found.delimiter) }, { "data from line", tostring(found.line) } },
    once = not C.tw_input_can_reopen(input),
    start = function(step, builder, intake)
      C.tw_input_skip(input, found.offset)
      local fields =
        { input = input, first_line = found.line, dialect = found.dialect, unnamed = found.unnamed, intake = intake }
      return C.tw_csv_reader_init(step, builder:struct("tw_csv_reading", fields), builder.error)
    end,
    close = function() Input.close(input) end,
  }
end

local check_call = options.for_file("read_csv", OPTIONS)

---Reads delimited files. The path may be a pattern, a URL, or "-" for standard input.
---@param path_or_file string|tideway.File
---@param given? tideway.ReadCsvOptions
---@return tideway.Stream
function tw.read_csv(path_or_file, given)
  local path, checked = check_call(path_or_file, given)
  return tabular.source({ kind = "read_csv", open = open }, path, checked)
end

return tw
