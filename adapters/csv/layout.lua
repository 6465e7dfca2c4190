-- Learns a CSV file's layout from its opening records: the header, and where the data starts.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local errors = require "tideway.errors"

local layout = {}

local FIRST_PEEK, SAMPLE_ROWS = 16 * 1024, 100
local UTF8_MARK = "\239\187\191"

---@class tideway.csv.Layout
---@field header? string[] "" for a blank name
---@field field_count integer
---@field looks integer[] by field
---@field offset integer of the first record of data
---@field line integer and its line

-- Scans opening bytes until they hold the first record after `skip` lines that is not blank.
local function scan_opening(builder, input, source)
  local opening, block, size = ffi.new "tw_text", builder:zeroed("tw_csv_block", 1), FIRST_PEEK
  while true do
    if not C.tw_input_peek(input, size, opening, builder.error) then
      errors.raise("%s: %s", source.step, ffi.string(builder.error.reason))
    end
    local text, is_all = ffi.string(opening.bytes, opening.size), opening.size < size
    local offset, line = text:sub(1, 3) == UTF8_MARK and 3 or 0, 1
    while line <= source.skip and offset < #text do
      local line_end = text:find("[\r\n]", offset + 1) or #text
      offset, line = line_end + (text:sub(line_end, line_end + 1) == "\r\n" and 1 or 0), line + 1
    end
    text = text:sub(offset + 1, is_all and -1 or text:sub(-1) == "\r" and -2 or -1)
    if is_all and text:find "[^\n]$" then text = text .. "\n" end
    builder.need(C.tw_csv_scan(builder.arena, source.dialect, builder:string(text), #text, block))
    local first = 0
    while first < block.record_count and C.tw_csv_is_blank(block, first) do
      first = first + 1
    end
    if first < block.record_count or is_all or size > C.TW_CSV_LONGEST_RECORD then
      return block, first, offset, line, block.size < #text
    end
    size = size * 4
  end
end

---Where the records start, for a reader that has no use for columns.
---@param input any tw_input
---@param source tideway.csv.Source
---@return { offset: integer, line: integer }
function layout.start(input, source)
  return Builder.briefly(function(builder)
    local _, _, offset, line = scan_opening(builder, input, source)
    return { offset = offset, line = line }
  end)
end

---@param input any tw_input
---@param source tideway.csv.Source
---@return tideway.csv.Layout
function layout.of(input, source)
  return Builder.briefly(function(builder)
    local block, first, offset, line, left_over = scan_opening(builder, input, source)
    local lines = builder:zeroed("uint64_t", block.record_count + 1)
    C.tw_csv_number_lines(block, line, lines)
    local place = ("%s, line %d"):format(source.name, tonumber(lines[first]))
    local function refuse(reason) errors.raise("%s: %s: %s", source.step, place, reason) end
    if first == block.record_count then
      if not source.header then return { field_count = 0, looks = {}, offset = offset, line = line } end
      refuse(left_over and "the header has an unclosed quote" or "the file is empty, so it has no header")
    end

    local count, data = block.firsts[first + 1] - block.firsts[first], source.header and first + 1 or 0
    if count > layout.MOST_COLUMNS then refuse(("there are more than %d columns"):format(layout.MOST_COLUMNS)) end
    block.record_count = math.min(block.record_count, data + SAMPLE_ROWS)
    while
      block.mark_count > 0
      and block.marks[block.mark_count - 1] / C.TW_CSV_MARK_KINDS >= block.firsts[block.record_count]
    do
      block.mark_count = block.mark_count - 1
    end
    local work, columns =
      builder:struct("tw_work", { builder.arena, block.record_count }), builder:zeroed("tw_vector", count)
    for c = 0, count - 1 do
      builder.need(C.tw_csv_cut_column(block, work, c, false, columns + c))
    end
    builder.need(C.tw_csv_mend_columns(block, builder.arena, columns, count))

    local all = C.tw_all_rows(builder.arena, block.record_count)
    local rows = ffi.new("tw_rows", builder.need(all.index) + data, all.count - data)
    local result =
      { field_count = count, looks = {}, offset = offset + block.starts[data], line = tonumber(lines[data]) }
    result.header = source.header and {} or nil
    for c = 1, count do
      result.looks[c] = C.tw_looks_of(columns + c - 1, rows)
      if source.header then
        local name = ffi.string(columns[c - 1].texts[first].bytes, columns[c - 1].texts[first].size)
        if C.tw_utf8_valid_size(name, #name) ~= #name or name:find "%z" then
          refuse 'the header is not valid UTF-8. Name the file\'s encoding, such as encoding = "windows-1252".'
        end
        result.header[c] = name
      end
    end
    return result
  end)
end

layout.MOST_COLUMNS = 16384

return layout
