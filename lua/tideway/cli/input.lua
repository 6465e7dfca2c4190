-- The data file that a command reads, and the options that say how.
local errors = require "tideway.errors"
local script = require "tideway.cli.script"

local input = {}

---@class tideway.FileArguments
---@field file string
---@field columns string[]
---@field null string[]
---@field delimiter? string
---@field quote? string
---@field locale? string
---@field encoding? string
---@field sheet? string
---@field skip? integer
---@field skip_last? integer
---@field ragged? boolean
---@field no_header? boolean

local READERS = { xlsx = "read_excel", xlsm = "read_excel", xls = "read_excel" }
READERS.json, READERS.jsonl, READERS.ndjson = "read_json", "read_json", "read_json"

local function to_delimiter(text) return (text == "tab" or text == "\\t") and "\t" or text end

---Declares an option that takes a whole number.
---@param command table
---@param name string
---@param description string
---@param least integer
---@return table option
function input.count_option(command, name, description, least)
  return command:option(name, description):argname("N"):convert(function(text)
    if text:find "^%d+$" and tonumber(text) >= least then return tonumber(text) end
    return nil, ("%s takes a whole number from %d up, not '%s'"):format(name, least, text)
  end)
end

---Declares an option that takes several phrases, and may be repeated.
---@param command table
---@param name string
---@param description string
---@param argname string
function input.list_option(command, name, description, argname)
  command:option(name, description):argname(argname):args("+"):count("*"):action "concat"
end

---Declares the FILE argument and its options.
---@param command table
function input.declare(command)
  command:argument("file", "A delimited, Excel or JSON file, or - for standard input.")
  input.list_option(command, "--columns", 'Types for columns, such as "Qty int". The others are text.', "PHRASE")
  command:option("--delimiter", "What separates fields, such as ; or tab."):argname("D"):convert(to_delimiter)
  command:option("--quote", "What quotes a field, or none."):argname "Q"
  command:option("--encoding", "Such as windows-1252; UTF-8 by default."):argname "E"
  command:option("--sheet", "A workbook's sheet, by name or number."):argname "S"
  command:option("--locale", "How numbers and dates are written, such as de-DE."):argname "L"
  input.list_option(command, "--null", "More words that mean NULL.", "WORD")
  input.count_option(command, "--skip", "Lines to pass over at the top.", 0)
  input.count_option(command, "--skip-last", "Lines to pass over at the end.", 0)
  command:flag("--ragged", "Pad short rows with NULL.")
  command:flag("--no-header", "The first line is data; --columns names the fields.")
end

---Picks the reader by the file's ending. It is given only the options that were set, and refuses any that it lacks.
---@param options tideway.FileArguments
---@return tideway.Stream
function input.open(options)
  local ending = require("tideway.input").name(options.file):lower():gsub("%.gz$", ""):match "%.(%w+)$"
  local given = {
    columns = options.columns[1] and options.columns,
    null = options.null[1] and options.null,
    delimiter = options.delimiter,
    quote = options.quote ~= "none" and options.quote,
    locale = options.locale,
    encoding = options.encoding,
    sheet = options.sheet and (tonumber(options.sheet:match "^%d%d?$" or "") or options.sheet), -- 2024 is a name
    skip = options.skip,
    skip_last = options.skip_last,
    ragged = options.ragged,
  }
  if options.no_header then given.header = false end
  local reader = READERS[ending] or "read_csv"
  return require(require("tideway.catalog").functions[reader])[reader](options.file, given)
end

-- The readers' advice as a script would follow it, and as a command line does.
local FLAGS = {
  { "header = false", "--no-header" },
  { "quote = false", "--quote none" },
  { "ragged = true", "--ragged" },
  { 'delimiter = "\\t"', "--delimiter tab" },
  { 'delimiter = (".-")', "--delimiter %1" },
  { 'encoding = "(.-)"', "--encoding %1" },
  { "skip = (%d)", "--skip %1" },
}

---A message with flags in place of the readers' options.
---@param message string
---@return string
function input.with_flags(message)
  for _, flag in ipairs(FLAGS) do
    message = message:gsub(flag[1], flag[2])
  end
  return message
end

---Calls `action`, and shows what it raises in the words of the command line.
---@param action fun()
---@return integer status
function input.protect(action)
  return script.protect(function()
    local ok, problem = xpcall(action, errors.with_traceback)
    if ok then return end
    if errors.is(problem) then problem.message = input.with_flags(problem.message) end
    error(problem, 0)
  end)
end

return input
