-- The first rows that a step is given, drawn as a table for a terminal.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local types = require "tideway.types"
local values = require "tideway.values"

---@class tideway.Glimpse
---@field schema tideway.Schema
---@field most integer
---@field kept integer
---@field columns string[][]
---@field printers any[]
local Glimpse = {}
Glimpse.__index = Glimpse

local WIDEST_CELL = 60
local CHARACTER = "[^\128-\191][\128-\191]*"
local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function width_of(text) return select(2, text:gsub(CHARACTER, "")) end

-- One short line that cannot steer the terminal.
local function cell_of(text)
  if not text then return "NULL" end
  if text == "" or text == "NULL" then return '"' .. text .. '"' end
  text = text:sub(1, 4 * WIDEST_CELL + 1):gsub("%c", function(c) return ESCAPES[c] or ("\\x%02X"):format(c:byte()) end)
  text = text:gsub("\194([\128-\159])", function(c) return ("\\x%02X"):format(c:byte()) end)
  if width_of(text) <= WIDEST_CELL then return text end
  local characters = {}
  for character in text:gmatch(CHARACTER) do
    characters[#characters + 1] = character
  end
  return table.concat(characters, "", 1, WIDEST_CELL - 3) .. "..."
end

-- `columns` holds the cells of each, below its name and its type.
local function draw(schema, columns)
  local lines = {}
  for c, cells in ipairs(columns) do
    local width = 0
    for _, cell in ipairs(cells) do
      width = math.max(width, width_of(cell))
    end
    table.insert(cells, 3, ("-"):rep(width))
    for r, cell in ipairs(cells) do
      local padding = (" "):rep(width - width_of(cell))
      lines[r] = lines[r] or {}
      lines[r][c] = types.is_number(schema[c].type) and padding .. cell or cell .. padding
    end
  end
  for r, cells in ipairs(lines) do
    lines[r] = table.concat(cells, "  "):match "^.*%S" or ""
  end
  return table.concat(lines, "\n")
end

local function append_cells(cells, call, c, printer, count)
  local rows, texts = ffi.new("tw_rows", call.input.rows.index, count), ffi.new "tw_vector"
  Builder.need(C.tw_convert(printer, call.work, call.input.columns[c - 1], rows, texts))
  local written = values.to_lua(call.work, types.STRING, texts, rows)
  for i = 1, count do
    cells[#cells + 1] = cell_of(written[i])
  end
end

---@param schema tideway.Schema
---@param most integer rows to keep
---@param builder tideway.Builder
---@return tideway.Glimpse
function Glimpse.new(schema, most, builder)
  local self = setmetatable({ schema = schema, most = most, kept = 0, columns = {}, printers = {} }, Glimpse)
  for c, column in ipairs(schema) do
    self.columns[c] = { cell_of(column.name), types.name(column.type) }
    self.printers[c] = builder:conversion("peek", { from = column.type, to = types.STRING })
  end
  return self
end

---@param call any a tw_call
function Glimpse:take(call)
  local count = math.min(self.most - self.kept, call.input.rows.count)
  for c, cells in ipairs(count > 0 and self.columns or {}) do
    append_cells(cells, call, c, self.printers[c], count)
  end
  self.kept = self.kept + count
end

---Call it once, after the last rows.
---@return string
function Glimpse:draw() return draw(self.schema, self.columns) end

return Glimpse
