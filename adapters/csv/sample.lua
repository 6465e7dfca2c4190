-- The opening records of a delimited file, cut by the same scanner that reads the rest.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"

local sample = {}

local MOST_RECORDS = 130

---@class tideway.csv.Record: tideway.Record
---@field next_offset integer of the record after it
---@field next_line integer

---@class tideway.csv.Sample
---@field records tideway.csv.Record[] those that are not blank
---@field misquoted integer how many fields have text after their closing quote
---@field is_cut boolean the text ends inside a record

local function cells_of(block, fields, record)
  local cells, first = {}, block.firsts[record]
  for f = first, block.firsts[record + 1] - 1 do
    cells[f - first + 1] = fields[f].size > 0 and ffi.string(fields[f].bytes, fields[f].size)
  end
  return cells
end

---@param text string starts a record
---@param line integer on which it starts
---@param dialect table
---@return tideway.csv.Sample
function sample.of(text, line, dialect)
  return Builder.briefly(function(builder)
    local block = builder:zeroed("tw_csv_block", 1)
    builder.need(C.tw_csv_scan(builder.arena, dialect, builder:string(text), #text, block))
    local lines, fields =
      builder:zeroed("uint64_t", block.record_count + 1), builder.need(C.tw_csv_cut_fields(block, builder.arena))
    C.tw_csv_number_lines(block, line, lines)
    local records, misquoted = {}, 0
    for r = 0, block.record_count - 1 do
      if #records == MOST_RECORDS then break end
      if not C.tw_csv_is_blank(block, r) then
        records[#records + 1] = {
          line = tonumber(lines[r]),
          cells = cells_of(block, fields, r),
          next_offset = block.starts[r + 1],
          next_line = tonumber(lines[r + 1]),
        }
      end
    end
    for i = 0, block.mark_count - 1 do
      if block.marks[i] % C.TW_CSV_MARK_KINDS == C.TW_CSV_TEXT_AFTER_QUOTE then misquoted = misquoted + 1 end
    end
    return { records = records, misquoted = misquoted, is_cut = block.size < #text }
  end)
end

return sample
