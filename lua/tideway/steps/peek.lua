-- peek: shows the first rows on standard error.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local options = require "tideway.options"
local plan = require "tideway.plan"
local types = require "tideway.types"
local values = require "tideway.values"

---@class tideway.Stream
local Stream = {}

local USUAL_COUNT, WIDEST_CELL = 10, 60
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

---Prints the first `count` rows, or ten, as a table, and passes all rows on.
---@param count? integer
---@return tideway.Stream
function Stream:peek(count)
  count = options.value("peek: the number of rows", "count", count == nil and USUAL_COUNT or count)
  local schema, columns, printers, seen = self.schema, nil, {}, 0
  local node = { kind = "peek", inputs = { self }, schema = schema, reads = schema, watches = true }
  local function show()
    if not columns then return end
    local title = (node.name or "peek") .. (node.where and " at " .. node.where or "")
    io.stderr:write(("%s: %d %s\n%s\n\n"):format(title, seen, seen == 1 and "row" or "rows", draw(schema, columns)))
    columns = nil
  end
  function node.build(step, builder)
    columns, seen = {}, 0
    for c, column in ipairs(schema) do
      columns[c] = { cell_of(column.name), types.name(column.type) }
      printers[c] = builder:conversion("peek", { from = column.type, to = types.STRING })
    end
    builder:defer(function(ok)
      if ok or seen > 0 then show() end
    end)
    return C.tw_idle_init(step, true, builder.error)
  end
  function node.take_turn(call)
    call.outputs[C.TW_MAIN] = call.input
    local taken = math.min(count - seen, call.input.rows.count)
    for c, cells in ipairs(columns or {}) do
      append_cells(cells, call, c, printers[c], taken)
    end
    seen = seen + taken
    if seen == count then show() end
  end
  return plan.add(node)
end

return Stream
