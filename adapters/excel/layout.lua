-- Finds the table in a sheet: its header, its columns and its rows.
local Builder = require "tideway.builder"
local errors = require "tideway.errors"
local excel = require "tideway.plugin" "excel"
local looks_of = require "tideway.tabular.looks"
local ffi = require "ffi"

local layout = {}

local LAST_ROW, LAST_COLUMN = 2 ^ 31, 16383

---@class tideway.excel.Layout
---@field area table<string, integer> the fields of tw_excel_area, for the rows of data
---@field first_field integer its column, from 0
---@field field_count integer
---@field header? string[]
---@field looks integer[]
---@field note? string

local function column_of(letters)
  local column = 0
  for i = 1, #letters do
    column = column * 26 + letters:byte(i) - ("A"):byte() + 1
  end
  return column > 0 and column - 1 or nil
end

---Reads "B3:F20", or a range with open ends: "B3:F", "B:F", "3:20" or "B3". The end column is nil if it is open.
---@param range? string
---@return table<string, integer>
function layout.parse_range(range)
  local text = (range or "1"):upper():gsub("[$ ]", "")
  local left, top, right, bottom = (text:find ":" and text or text .. ":"):match "^(%u*)(%d*):(%u*)(%d*)$"
  if left and left .. top ~= "" then
    local first_row, last_row = tonumber(top) or 1, tonumber(bottom) or LAST_ROW
    local first, last = column_of(left), column_of(right)
    local has_rows = first_row >= 1 and first_row <= last_row and last_row <= LAST_ROW
    if has_rows and (first or 0) <= (last or LAST_COLUMN) and (last or 0) <= LAST_COLUMN then
      return { first_row = first_row, last_row = last_row, first_column = first, last_column = last }
    end
  end
  return errors.raise('read_excel: range must be like "B3:F20", "B3:F" or "B3", not %s', errors.quote(range or ""))
end

-- The opening rows, each with its cells by column from 1, and the first and last column that it uses.
local function survey(book, name, area, checked)
  return Builder.briefly(function(builder)
    local found = builder:struct("tw_excel_survey", {
      area = area,
      skip_last = math.min(checked.skip_last or 0, LAST_ROW),
      wants_width = checked.header == false and not checked.columns,
    })
    if not excel.tw_excel_survey_sheet(book, builder.arena, found, builder.error) then
      errors.raise("read_excel: %s: %s", name, ffi.string(builder.error.reason))
    end
    local rows = { width = found.width, last_row = found.area.last_row }
    for i = 0, found.sample_count - 1 do
      local cell, row = found.samples[i], rows[#rows]
      if not row or row.line ~= cell.row then
        row = { line = cell.row, first = cell.column + 1, texts = {} }
        rows[#rows + 1] = row
      end
      row.last = cell.column + 1
      row.texts[row.last] = ffi.string(cell.text.bytes, cell.text.size)
    end
    return rows
  end)
end

local function span_of(rows, from)
  local first, last = math.huge, 0
  for i = from, #rows do
    first, last = math.min(first, rows[i].first), math.max(last, rows[i].last)
  end
  return first, last
end

local function texts_of(row, first, last, blank)
  local texts = {}
  for column = first, last do
    texts[column - first + 1] = row.texts[column] or blank
  end
  return texts
end

-- A range that names its first row has settled where the header is, just as `skip` does.
local function find_header(name, rows, checked)
  if (checked.range or ""):find "^[^:]*%d" then return 1 end
  local records, first, last = {}, span_of(rows, 1)
  for i, row in ipairs(rows) do
    records[i] = { line = row.line, cells = texts_of(row, first, last, false) }
  end
  return require("tideway.tabular.header").find("read_excel: " .. name, records, checked)
end

---@param book any tw_workbook
---@param sheet integer
---@param name string for messages
---@param checked table<string, any> the reader's options
---@return tideway.excel.Layout
function layout.of(book, sheet, name, checked)
  local range = layout.parse_range(checked.range)
  local area = {
    sheet = sheet - 1,
    first_row = math.min(range.first_row + (checked.skip or 0), LAST_ROW),
    last_row = range.last_row,
    first_column = range.first_column or 0,
    last_column = range.last_column or LAST_COLUMN,
  }
  local rows = survey(book, name, area, checked)
  local found = { area = area, first_field = area.first_column, field_count = 0, looks = {} }
  if not rows[1] then return found end
  local first, last, place = area.first_column + 1, range.last_column and range.last_column + 1, 0
  if checked.header == false then
    last, area.first_row = last or rows.width, rows[1].line
  else
    place, found.note = find_header(name, rows, checked)
    first, last = range.first_column and first or span_of(rows, place), last or rows[place].last
    found.header, area.first_row = texts_of(rows[place], first, last, ""), rows[place].line + 1
  end
  area.last_row, found.first_field, found.field_count = rows.last_row, first - 1, last - first + 1
  local records = {}
  for i = place + 1, #rows do
    records[i - place] = { cells = texts_of(rows[i], first, last, false) }
  end
  found.looks = looks_of(records, 1, found.field_count)
  return found
end

return layout
