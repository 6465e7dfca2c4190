-- write_excel. The destinations that wait on one path share a book, which the first of them to be built opens.
local C = require "tideway.c"
local errors = require "tideway.errors"
local formats = require "tideway.adapters.workbook.formats"
local names = require "tideway.names"
local options = require "tideway.options"
local parts = require "tideway.adapters.workbook.parts"
local plan = require "tideway.plan"
local printing = require "tideway.printing"
local types = require "tideway.types"
local workbook = require "tideway.plugin" "workbook"

---@class tideway.Stream
local Stream = {}

---@class tideway.WriteExcelOptions
---@field sheet? string "Sheet1" by default
---@field header? boolean
---@field formats? tideway.Phrases each a column and its pattern: "[Net Price] #,##0.00"

---@class tideway.Book
---@field path string
---@field sheets string[]
---@field codes string[] format codes
---@field styles table<string, integer> by format code
---@field handle? any tw_workbook_writer

---@class tideway.Node
---@field book? tideway.Book

local OPTIONS = { sheet = "string", header = "boolean", formats = "phrases" }
local LONGEST_NAME, MOST_SHEETS = 31, 1000

local function check_sheet_name(name)
  local length = #name:gsub("[\128-\191]", ""):gsub("[\240-\255]", "..")
  local fault = (length == 0 or length > LONGEST_NAME) and ("must have 1 to %d characters"):format(LONGEST_NAME)
    or (C.tw_utf8_valid_size(name, #name) < #name or name:find "\239\191[\190\191]") and "must be valid UTF-8"
    or name:find "[%c:\\/?*%[%]]" and "cannot hold : \\ / ? * [ ] or a control character"
    or (name:find "^'" or name:find "'$") and "cannot start or end with an apostrophe"
    or name:lower() == "history" and "is kept by Excel for itself"
  if fault then errors.raise("write_excel: the sheet name %s %s", errors.quote(name), fault) end
end

---@return tideway.Book
local function book_for(path, file, sheet)
  local writer = plan.writer_of(file)
  local book = writer and writer.book or { path = path, sheets = {}, codes = {}, styles = {} }
  for _, other in ipairs(book.sheets) do
    if names.fold(other) == names.fold(sheet) then
      errors.raise("write_excel: %s has a sheet %s already; give each its own `sheet`", path, errors.quote(other))
    end
  end
  if #book.sheets == MOST_SHEETS then errors.raise("write_excel: a workbook holds at most %d sheets", MOST_SHEETS) end
  return book
end

local function style_of(book, code)
  if code == "General" then return workbook.TW_STYLE_GENERAL end
  if not book.styles[code] then
    book.codes[#book.codes + 1] = code
    book.styles[code] = workbook.TW_STYLE_TEXT + #book.codes
  end
  return book.styles[code]
end

local function open(book, builder)
  local handle = workbook.tw_workbook_new(builder.run, builder:string(book.path), builder.error)
  if handle == nil then return false end
  for _, part in ipairs(parts.of(book.sheets, book.codes)) do
    if not workbook.tw_workbook_add_part(handle, builder:string(part[1]), part[2], builder.error) then return false end
  end
  book.handle = handle
  builder:defer(function() book.handle = nil end)
  return true
end

local check_call = options.for_file("write_excel", OPTIONS)

---Writes a sheet of an .xlsx file, which appears when the whole run has succeeded.
---@param path_or_file string|tideway.File
---@param given? tideway.WriteExcelOptions
---@return tideway.Destination
function Stream:write_excel(path_or_file, given)
  local path, checked = check_call(path_or_file, given)
  local sheet, file = checked.sheet or "Sheet1", plan.file_of(path)
  check_sheet_name(sheet)
  if path:lower():find "%.xls[bm]?$" or path:lower():find "%.[ct]sv$" or path:lower():find "%.ods$" then
    errors.raise("write_excel: %s would hold .xlsx; give it that ending", path)
  end
  if #self.schema == 0 or #self.schema > workbook.TW_EXCEL_COLUMNS then
    errors.raise("write_excel: a sheet holds 1 to 16,384 columns, and there are %d", #self.schema)
  end
  local patterns = printing.patterns("write_excel", self.schema, checked)
  printing.printers("write_excel", self.schema, checked) -- refuses a bad pattern as every writer does
  local shown = {}
  for c, column in ipairs(self.schema) do
    shown[c] = formats.of(column, patterns[c])
  end

  local book, columns = book_for(path, file, sheet), {}
  local place = #book.sheets + 1
  book.sheets[place] = sheet
  for c, format in ipairs(shown) do
    columns[c] = {
      style = style_of(book, format.code),
      fraction_style = style_of(book, format.fraction_code or format.code),
      has_format = patterns[c] ~= nil,
      margin = format.margin,
    }
  end
  return plan.add_destination {
    kind = "write_excel",
    inputs = { self },
    reads = self.schema,
    file = place == 1 and file or nil,
    shared_file = file,
    book = book,
    build = function(step, builder)
      if not book.handle and not open(book, builder) then return false end
      for c, column in ipairs(columns) do
        column.printer = builder:conversion("write_excel", { from = self.schema[c].type, to = types.STRING })
      end
      local fields = builder:struct("tw_worksheet_options", {
        name = builder:string(sheet),
        part_name = builder:string(parts.sheet_name(place)),
        header = checked.header ~= false,
        columns = builder:array("tw_worksheet_column", columns),
      })
      return workbook.tw_worksheet_init(step, book.handle, fields, builder.error)
    end,
  }
end

return Stream
