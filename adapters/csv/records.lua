-- tw.records.
local ffi = require "ffi"
local C = require "tideway.c"
local Input = require "tideway.input"
local errors = require "tideway.errors"
local layout = require "tideway.adapters.csv.layout"
local list_of = require "tideway.adapters.csv.list"
local options = require "tideway.options"
local place = require "tideway.script.place"

---@class tideway
local tw = {}

---@class tideway.RecordsOptions
---@field skip? integer lines to pass over at the top
---@field delimiter? string
---@field quote? string|false

---@type tideway.OptionKinds
local OPTIONS = { skip = "count", delimiter = "string", quote = "any" }
for name, kind in pairs(Input.OPTIONS) do
  OPTIONS[name] = kind
end

-- A loop that is left early leaves its file to the collector, which cannot see that descriptors are running out.
local OPEN_FILES_PER_COLLECTION = 100
local open_files = 0

local function free(reader)
  open_files = open_files - 1
  C.tw_csv_records_free(reader)
end

local function fail(name, problem)
  local fields = require("tideway.failure").fields(
    problem,
    nil,
    { [0] = problem.position > 0 and { name = name, unit = "line" } or nil }
  )
  fields.where, fields.message = errors.where(), "records: " .. fields.message
  errors.throw(fields)
end

-- Returns a function that gives the next batch of records and its size, and closes the file after the last.
local function batches_of(path, source)
  if open_files > 0 and open_files % OPEN_FILES_PER_COLLECTION == 0 then collectgarbage() end
  local input = Input.open("records", path, source.checked)
  local start = layout.start(input, source)
  C.tw_input_skip(input, start.offset)
  local reader = C.tw_csv_records_new(input, start.dialect, start.line)
  if reader == nil then errors.raise "records: out of memory" end
  reader, open_files = ffi.gc(reader --[[@as ffi.cdata*]], free), open_files + 1
  local batch, problem, closed = ffi.new "const tw_csv_record *[1]", ffi.new "tw_error", false

  return function()
    if closed then return nil, 0 end
    local count = C.tw_csv_records_next(reader, batch, problem)
    if count > 0 then return batch[0], count end
    closed, place.name = true, nil
    free(ffi.gc(reader, nil))
    Input.close(input)
    if count < 0 then fail(source.name, problem) end
    return nil, 0
  end
end

local check_call = options.for_file("records", OPTIONS)

---Goes through a delimited file whose records may have any number of fields. "-" is standard input.
---@param path_or_file string|tideway.File
---@param given? tideway.RecordsOptions
---@return fun(): string[]?, integer? # the next record's fields, and the line on which it starts
function tw.records(path_or_file, given)
  local path, checked = check_call(path_or_file, given)
  local source = { step = "records", name = Input.name(path), checked = checked }
  source.checked.header = false
  local name, next_batch = source.name, batches_of(path, source)
  local records, count, taken = nil, 0, 0

  return function()
    if taken == count then
      records, count = next_batch()
      taken = 0
    end
    if not records then return nil end
    local record = records[taken]
    taken, place.name, place.line = taken + 1, name, record.line
    return list_of(record), record.line
  end
end

return tw
