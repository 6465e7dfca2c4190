-- tw.read_fixed.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local Input = require "tideway.input"
local errors = require "tideway.errors"
local layout = require "tideway.adapters.fixed.layout"
local options = require "tideway.options"
local tabular = require "tideway.tabular"

---@class tideway
local tw = {}

---@class tideway.ReadFixedOptions: tideway.TabularOptions, tideway.InputOptions
---@field widths integer[] in characters; a last one that is 0 or left out runs to the line's end
---@field line_end? "\n"|"\r\n"|"\r"|false false if the records have none; the others are all recognised anyway

local OPTIONS = tabular.options(Input.OPTIONS, { widths = "table!", line_end = { "\n", "\r\n", "\r", false } })
local FIRST_PEEK, SAMPLE_ROWS, LONGEST_OPENING = 16 * 1024, 100, 64 * 1024 * 1024

---The record at an offset, and the offset of the next.
local function record_at(text, offset, fields, checked)
  if checked.line_end == false then
    local size = tonumber(C.tw_fixed_span(ffi.cast("const char *", text) + offset, #text - offset, fields.total))
    return (text:sub(offset + 1, offset + size):gsub("[\r\n]", "")), offset + size
  end
  local stop = text:find("[\r\n]", offset + 1) or #text + 1
  return text:sub(offset + 1, stop - 1), math.min(stop + (text:sub(stop, stop + 1) == "\r\n" and 1 or 0), #text)
end

---The first records after `skip` that are not blank, and where the data starts.
---@return string[] records
---@return { offset: integer, line: integer } start
local function opening_records(input, name, fields, checked)
  local size, opening, problem, skip = FIRST_PEEK, ffi.new "tw_text", ffi.new "tw_error", checked.skip or 0
  while true do
    if size > LONGEST_OPENING then
      errors.raise("read_fixed: no line ends in the first 64 MB of %s. If it has none, set line_end = false.", name)
    end
    if not C.tw_input_peek(input, size, opening, problem) then
      errors.raise("read_fixed: %s", ffi.string(problem.reason))
    end
    local text, is_all = ffi.string(opening.bytes, opening.size), opening.size < size
    local records, start, offset, line = {}, { offset = 0, line = 1 }, 0, 0
    while offset < #text and #records < SAMPLE_ROWS do
      local record
      record, offset = record_at(text, offset, fields, checked)
      if offset == #text and not is_all then break end
      line = line + 1
      if line <= skip or checked.header and not records[1] then start = { offset = offset, line = line + 1 } end
      if line > skip and record:find "[^ ]" then records[#records + 1] = record end
    end
    if records[1] or is_all then return records, start end
    size = size * 4
  end
end

---The header, if there is one, and what each field's values look like.
local function describe(builder, records, fields, has_header)
  local count, cutting = #fields.widths, builder:struct("tw_fixed_layout", layout.build(builder, fields))
  local vectors, header, looks = builder:zeroed("tw_vector", count), has_header and {} or nil, {}
  for f = 0, count - 1 do
    vectors[f].texts, vectors[f].nulls = builder:zeroed("tw_text", #records), builder:zeroed("uint8_t", #records)
  end
  for row, record in ipairs(records) do
    C.tw_fixed_cut(cutting, builder:string(record), #record, vectors, row - 1)
  end
  local first = has_header and 1 or 0
  local rows = ffi.new("tw_rows", builder.need(C.tw_all_rows(builder.arena, #records).index) + first, #records - first)
  for f = 1, count do
    local vector = vectors[f - 1]
    looks[f] = C.tw_looks_of(vector, rows)
    if header then header[f] = ffi.string(vector.texts[0].bytes, vector.texts[0].size) end
  end
  return { header = header, looks = looks }
end

---@return tideway.Opened
local function open(path, fields, checked)
  local input, name = Input.open("read_fixed", path, checked), Input.name(path)
  local records, start = opening_records(input, name, fields, checked)
  local first = records[1]
  if checked.header and first and (C.tw_utf8_valid_size(first, #first) < #first or first:find "%z") then
    local advice = 'Name the file\'s encoding, such as encoding = "windows-1252".'
    errors.raise("read_fixed: %s, line %d: the header is not valid UTF-8. %s", name, start.line - 1, advice)
  end
  if checked.header and first and fields.widths[#fields.widths] > 0 then
    local has_more = first:find("[^ ]", tonumber(C.tw_fixed_span(first, #first, fields.total)) + 1)
    if has_more then fields = layout.of("read_fixed", checked, #fields.widths + 1) end -- the last width was left out
  end
  local opened = first
      and Builder.briefly(function(builder) return describe(builder, records, fields, checked.header) end)
    or {}
  opened.name, opened.field_count = name, first and #fields.widths or 0
  opened.once = not C.tw_input_can_reopen(input)
  function opened.close() Input.close(input) end
  function opened.start(step, builder, intake)
    C.tw_input_skip(input, start.offset)
    local reading = { input = input, first_line = start.line, layout = layout.build(builder, fields), intake = intake }
    reading.has_line_ends = checked.line_end ~= false
    return C.tw_fixed_reader_init(step, builder:struct("tw_fixed_reading", reading), builder.error)
  end
  return opened
end

local check_call = options.for_file("read_fixed", OPTIONS)

---Reads a file whose fields have fixed widths. "-" is standard input.
---@param path_or_file string|tideway.File
---@param given tideway.ReadFixedOptions
---@return tideway.Stream
function tw.read_fixed(path_or_file, given)
  local path, checked = check_call(path_or_file, given)
  checked.header = checked.header == true
  local count = not checked.header and checked.columns and #checked.columns or nil
  local fields = layout.of("read_fixed", checked, count)
  return tabular.source(
    { kind = "read_fixed", open = function(part) return open(part, fields, checked) end },
    path,
    checked
  )
end

return tw
