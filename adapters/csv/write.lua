-- write_csv.
local C = require "tideway.c"
local dialect = require "tideway.adapters.csv.dialect"
local errors = require "tideway.errors"
local options = require "tideway.options"
local plan = require "tideway.plan"
local printing = require "tideway.printing"
local target = require "tideway.target"

---@class tideway.Stream
local Stream = {}

---@class tideway.WriteCsvOptions: tideway.PrintingOptions, tideway.TargetOptions
---@field quote_all? boolean
---@field quote_empty? boolean
---@field header? boolean
---@field delimiter? string
---@field quote? string
---@field null? tideway.Phrases the text for a NULL; of a list, the first
---@field line_end? "\n"|"\r\n"

local OPTIONS = printing.with_options {
  header = "boolean",
  delimiter = "string",
  quote = "string",
  quote_all = "boolean",
  quote_empty = "boolean",
  preamble = "string",
  null = "phrases",
  line_end = { "\n", "\r\n" },
}
for name, kind in pairs(target.OPTIONS) do
  OPTIONS[name] = kind
end

local check_call = options.for_file("write_csv", OPTIONS)

---Writes a delimited file, which appears when the whole run has succeeded. "-" is standard output.
---@param path_or_file string|tideway.File
---@param given? tideway.WriteCsvOptions
---@return tideway.Destination
function Stream:write_csv(path_or_file, given)
  local path, checked = check_call(path_or_file, given)
  local punctuation, null_word = dialect.of("write_csv", checked), checked.null and checked.null[1] or ""
  for byte in null_word:gmatch "." do
    if byte:find "[\r\n]" or byte:byte() == punctuation.delimiter[1] or byte:byte() == punctuation.quote then
      errors.raise "write_csv: null cannot hold the delimiter, the quote or a line break"
    end
  end
  local printers = printing.printers("write_csv", self.schema, checked)
  local file = target.declare("write_csv", path, checked)
  return plan.add_destination {
    kind = "write_csv",
    inputs = { self },
    reads = self.schema,
    file = file.file,
    appends = checked.append,
    build = function(step, builder)
      local fields = {
        target = file.build(builder),
        quote_all = checked.quote_all == true,
        quote_empty = checked.quote_empty ~= false,
        preamble = builder:text(checked.preamble or ""),
        dialect = punctuation,
        header = checked.header ~= false,
        null_word = builder:text(null_word),
        line_end = builder:text(checked.line_end or ""),
        printers = printers(builder),
      }
      return C.tw_csv_writer_init(step, builder:struct("tw_csv_writing", fields), builder.error)
    end,
  }
end

return Stream
