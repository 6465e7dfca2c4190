-- tw.read_excel.
local Workbook = require "tideway.adapters.excel.workbook"
local errors = require "tideway.errors"
local excel = require "tideway.plugin" "excel"
local layout = require "tideway.adapters.excel.layout"
local names = require "tideway.names"
local options = require "tideway.options"
local tabular = require "tideway.tabular"

---@class tideway
local tw = {}

---@class tideway.ReadExcelOptions: tideway.TabularOptions
---@field sheet? string|integer a name, a number from 1, or "*" for all that are visible; by default the first of those
---@field range? string such as "B3:F20"; what lies outside is ignored
---@field skip_last? integer rows to leave out at the end

local OPTIONS = tabular.options { sheet = "any", range = "string", skip_last = "count" }

local function list_sheets(path, checked)
  local workbook, parts = Workbook.borrow(path), {}
  workbook:give_back()
  for i, number in ipairs(workbook:choose(checked.sheet)) do
    parts[i] = { path = path, sheet = workbook.sheets[number].name }
  end
  return parts
end

---@return tideway.Opened
local function open(part, checked)
  ---@type tideway.Workbook?
  local workbook = Workbook.borrow(part.path)
  ---@cast workbook -nil
  local book, sheet = workbook.book, workbook:choose(part.sheet)[1]
  local name = ("%s, sheet %s"):format(part.path, part.sheet)
  if part.stamp ~= book.stamp then
    part.layout, part.stamp = layout.of(book, sheet, name, checked), book.stamp
  end
  local found = part.layout
  return {
    name = name,
    file = part.path,
    unit = "row",
    header = found.header,
    field_count = found.field_count,
    looks = found.looks,
    notes = { found.note },
    facts = {
      { "sheet", part.sheet },
      { "sheets", table.concat(names.of(workbook.sheets), ", ") },
      { "data from row", tostring(found.area.first_row) },
    },
    start = function(step, builder, intake)
      builder:defer(Workbook.drop_spare)
      local fields = { book = book, area = found.area, first_field = found.first_field, intake = intake }
      fields.name = builder:string(name)
      return excel.tw_excel_reader_init(step, builder:struct("tw_excel_reading", fields), builder.error)
    end,
    close = function()
      if workbook then workbook:give_back() end
      workbook = nil
    end,
  }
end

local check_call = options.for_file("read_excel", OPTIONS)

---Reads sheets of .xlsx and .xls workbooks. The path may be a pattern.
---@param path_or_file string|tideway.File
---@param given? tideway.ReadExcelOptions
---@return tideway.Stream
function tw.read_excel(path_or_file, given)
  local path, checked = check_call(path_or_file, given)
  if path == "-" or path:find "^%a+://" then
    errors.raise "read_excel: a workbook must be a file, not a pipe or a URL"
  end
  if checked.sheet ~= nil and type(checked.sheet) ~= "string" then
    options.value("read_excel: sheet, if it is not a name,", "positive", checked.sheet)
  end
  layout.parse_range(checked.range)
  return tabular.source({ kind = "read_excel", parts = list_sheets, open = open }, path, checked)
end

return tw
