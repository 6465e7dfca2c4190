-- Opens workbooks. Opening one reads its shared strings, so the last that was given back is kept for whoever asks next:
-- the declaration, each of its sheets and the run then share one reading.
local C = require "tideway.c"
local errors = require "tideway.errors"
local excel = require "tideway.plugin" "excel"
local ffi = require "ffi"
local names = require "tideway.names"

---@class tideway.Workbook
---@field path string
---@field arena any
---@field book any tw_workbook
---@field sheets { name: string, hidden: boolean }[]
local Workbook = {}
Workbook.__index = Workbook

---@type tideway.Workbook?
local spare

function Workbook.drop_spare()
  if spare then C.tw_arena_free(spare.arena) end
  spare = nil
end

---The workbook is the caller's alone until it is given back.
---@param path string
---@return tideway.Workbook
function Workbook.borrow(path)
  local kept = spare
  if kept and excel.tw_workbook_is_current(kept.book, path) then
    spare, kept.path = nil, path
    return kept
  end
  Workbook.drop_spare()
  local arena, problem = ffi.gc(ffi.new "tw_arena", C.tw_arena_free), ffi.new "tw_error"
  local book = excel.tw_workbook_open(arena, path, problem)
  if book == nil then
    C.tw_arena_free(arena)
    errors.raise("read_excel: %s: %s", path, ffi.string(problem.reason))
  end
  ---@cast book -nil
  local sheets = {}
  for i = 1, book.sheet_count do
    sheets[i] = { name = ffi.string(book.sheets[i - 1].name), hidden = book.sheets[i - 1].is_hidden }
  end
  return setmetatable({ path = path, arena = arena, book = book, sheets = sheets }, Workbook)
end

function Workbook:give_back()
  Workbook.drop_spare()
  spare = self
end

---The numbers of the sheets that the option `sheet` means. Hidden ones are read only when they are asked for singly.
---@param wanted string|integer|nil
---@return integer[]
function Workbook:choose(wanted)
  local shown, alike, titles = {}, {}, names.of(self.sheets)
  if not titles[1] then errors.raise("read_excel: %s has no worksheets", self.path) end
  for number, sheet in ipairs(self.sheets) do
    if wanted == number or wanted == sheet.name then return { number } end
    shown[#shown + 1] = not sheet.hidden and number or nil
    local is_alike = type(wanted) == "string" and names.fold(wanted) == names.fold(sheet.name)
    alike[#alike + 1] = is_alike and number or nil
  end
  if wanted == nil then return { shown[1] or 1 } end
  if wanted == "*" then return shown[1] and shown or { 1 } end
  if #alike == 1 then return alike end
  local shown_name = type(wanted) == "string" and errors.quote(wanted) or wanted
  local advice = names.advice(tostring(wanted), titles, "sheets")
  return errors.raise("read_excel: %s has no sheet %s. %s", self.path, shown_name, advice)
end

return Workbook
