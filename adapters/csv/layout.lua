-- Learns a delimited file's layout from its opening records: the delimiter, the header, and where the data starts.
local ffi = require "ffi"
local C = require "tideway.c"
local dialect = require "tideway.adapters.csv.dialect"
local errors = require "tideway.errors"
local header = require "tideway.tabular.header"
local looks_of = require "tideway.tabular.looks"
local sample = require "tideway.adapters.csv.sample"

local layout = {}

local FIRST_PEEK, ENOUGH_RECORDS, LARGEST_SAMPLE, MOST_COLUMNS = 16 * 1024, 20, 2 ^ 20, 16384

---@class tideway.csv.Layout
---@field delimiter string
---@field dialect table
---@field offset integer of the first record of data
---@field line integer and its line
---@field records tideway.csv.Record[]
---@field is_cut boolean
---@field header? string[] "" for a blank name
---@field field_count? integer
---@field unnamed? integer the empty fields at the end of every record, which are no columns
---@field looks? integer[] by field
---@field note? string

-- The text after Excel's "sep=;" line and the lines that `skip` counts.
local function after_skipped(text, skip)
  local stated, offset = text:match '^"?[Ss][Ee][Pp]=([^\r\n])"?[,;\t]*\r?\n?()'
  if stated and not text:sub(offset - 1, offset - 1):find "[\r\n]" then stated = nil end
  local line = stated and 2 or 1
  offset = stated and offset - 1 or 0
  while line <= skip and offset < #text do
    local line_end = text:find("[\r\n]", offset + 1) or #text
    offset, line = line_end + (text:sub(line_end, line_end + 1) == "\r\n" and 1 or 0), line + 1
  end
  return offset, line, stated
end

local OTHER_FORMATS = {
  { "^PK\3\4", "a workbook or an archive, not text. Try tw.read_excel." },
  { "^\208\207\17\224", "a workbook, not text. Try tw.read_excel." },
  { "^%%PDF%-", "a PDF document, not delimited text." },
  { "^SQLite format 3%z", 'a database, not text. Try tw.connect "sqlite:FILE".' },
}

-- These are text, which a script may want line by line; it then says how the fields are cut.
local OTHER_TEXTS = {
  { '^%s*%[?%s*{%s*"[^"\n]*"%s*:', "JSON, not delimited text. Try tw.read_json, or set delimiter." },
  { "^%s*<![Dd][Oo][Cc][Tt][Yy][Pp][Ee] ", "a web page, not delimited text. To read it anyway, set delimiter." },
  { "^%s*<[Hh][Tt][Mm][Ll][%s>]", "a web page, not delimited text. To read it anyway, set delimiter." },
  { "^%s*<%?xml ", "XML, not delimited text. To read it anyway, set delimiter." },
}

local function refuse_others(source, opening, others)
  for _, other in ipairs(others) do
    if opening:find(other[1]) then errors.raise("%s: %s: this is %s", source.step, source.name, other[2]) end
  end
end

---Where the records start, and how they are punctuated.
---@param input any tw_input
---@param source tideway.csv.Source
---@return tideway.csv.Layout
function layout.start(input, source)
  local opening, problem, size, checked = ffi.new "tw_text", ffi.new "tw_error", FIRST_PEEK, source.checked
  while true do
    if not C.tw_input_peek(input, size, opening, problem) then
      errors.raise("%s: %s", source.step, ffi.string(problem.reason))
    end
    local text, is_all = ffi.string(opening.bytes, opening.size), opening.size < size
    refuse_others(source, text, OTHER_FORMATS)
    if not checked.delimiter then refuse_others(source, text, OTHER_TEXTS) end
    local offset, line, stated = after_skipped(text, checked.skip or 0)
    text = text:sub(offset + 1, not is_all and text:sub(-1) == "\r" and -2 or -1) -- its LF may be yet to come
    if size >= C.TW_CSV_LONGEST_RECORD and not is_all and not text:find "[\r\n]" then
      errors.raise("%s: %s, line %d: the line is longer than 64 MB", source.step, source.name, line)
    end
    if is_all and text:sub(-1):find "[^\n]" then text = text .. "\n" end
    local separator, found = checked.delimiter or stated, nil
    if not separator then
      separator, found = require("tideway.adapters.csv.delimiter").recognise(source, text, line)
    end
    local punctuation = dialect.of(source.step, { delimiter = separator, quote = checked.quote })
    found = found or sample.of(text, line, punctuation)
    local enough = size < LARGEST_SAMPLE and ENOUGH_RECORDS or 1
    if is_all or #found.records >= enough or size > C.TW_CSV_LONGEST_RECORD then
      return {
        delimiter = separator,
        dialect = punctuation,
        offset = offset,
        line = line,
        records = found.records,
        is_cut = found.is_cut,
      }
    end
    size = size * 4
  end
end

-- Spreadsheets often save a few empty columns to the right of a table.
local function count_unnamed(records, place)
  local cells, unnamed = records[place].cells, 0
  for f = #cells, 2, -1 do
    for r = place, #records do
      if records[r].cells[f] then return unnamed end
    end
    unnamed = unnamed + 1
  end
  return unnamed
end

-- Some programs end each record with a delimiter, but not the header.
local function count_trailing(records, place)
  local named, full = #records[place].cells, #(records[place + 1] or records[place]).cells
  if #records < place + 2 or full <= named then return 0 end
  for r = place + 1, #records do
    if #records[r].cells ~= full then return 0 end
    for f = named + 1, full do
      if records[r].cells[f] then return 0 end
    end
  end
  return full - named
end

local function check_header(cells, refuse)
  local text = table.concat(cells)
  if text:find "%z" then
    refuse 'the header has zero bytes. If the file is UTF-16 without a mark, set encoding = "utf-16le".'
  end
  if C.tw_utf8_valid_size(text, #text) ~= #text then
    refuse 'the header is not valid UTF-8. Name the file\'s encoding, such as encoding = "windows-1252".'
  end
end

---The same, with the columns.
---@param input any tw_input
---@param source tideway.csv.Source
---@return tideway.csv.Layout
function layout.of(input, source)
  local found = layout.start(input, source)
  local records, place = found.records, 1
  local function refuse(reason)
    errors.raise(
      "%s: %s, line %d: %s",
      source.step,
      source.name,
      records[place] and records[place].line or found.line,
      reason
    )
  end
  if not records[1] then
    if found.is_cut then refuse "the first record has an unclosed quote, or is longer than 64 MB" end
    found.field_count = 0
    return found
  end
  local has_header = source.checked.header ~= false
  if has_header then
    place, found.note = header.find(source.step .. ": " .. source.name, records, source.checked)
  end
  local cells = records[place].cells
  found.unnamed = has_header and count_unnamed(records, place) or 0
  found.field_count = #cells - found.unnamed
  if has_header then found.unnamed = found.unnamed + count_trailing(records, place) end
  for _, record in ipairs(not has_header and source.checked.ragged and records or {}) do
    found.field_count = math.max(found.field_count, #record.cells)
  end
  if found.field_count > MOST_COLUMNS then refuse(("there are more than %d columns"):format(MOST_COLUMNS)) end
  found.looks = looks_of(records, has_header and place + 1 or 1, found.field_count)
  if not has_header then return found end
  found.header, found.offset, found.line = {}, found.offset + records[place].next_offset, records[place].next_line
  for f = 1, found.field_count do
    found.header[f] = cells[f] or ""
  end
  check_header(found.header, refuse)
  return found
end

return layout
