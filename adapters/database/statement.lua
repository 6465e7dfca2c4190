-- Statements and their results as they cross between Lua and a driver.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local errors = require "tideway.errors"
local types = require "tideway.types"
local values = require "tideway.values"

local statement = {}

---@class tideway.Statement
---@field sql string
---@field values { type: tideway.Type, written: string? }[]

---The question marks that stand outside quotes and comments.
---@param sql string
---@return integer
function statement.count_marks(sql)
  local count, at = 0, sql:find "[?'\"`/-]"
  while at do
    local opening = sql:match("^%-%-", at) or sql:match("^/%*", at) or sql:sub(at, at)
    local closing = opening == "--" and "\n" or opening == "/*" and "*/" or opening:find "['\"`]" and opening
    if opening == "?" then count = count + 1 end
    if closing then at = select(2, sql:find(closing, at + #opening, true)) or #sql end
    at = sql:find("[?'\"`/-]", at + 1)
  end
  return count
end

---Takes the values as they are now. A list may end in nils, which the SQL's marks make up for.
---@param step string
---@param sql any
---@param params any a list, or one value
---@return tideway.Statement
function statement.new(step, sql, params)
  if type(sql) ~= "string" or sql:find "%z" then errors.raise("%s: the SQL must be text", step) end
  local list = type(params) == "table" and not getmetatable(params) and params or { params }
  for key in pairs(list) do
    if type(key) ~= "number" and key ~= "n" then errors.raise("%s: give the values as a list, one for each ?", step) end
  end
  local bound = {}
  for i = 1, list.n or params == nil and 0 or math.max(table.maxn(list), statement.count_marks(sql)) do
    local value = list[i]
    local is_binary = type(value) == "string" and C.tw_utf8_valid_size(value, #value) ~= #value
    local hex = is_binary and value:gsub(".", function(byte) return ("%02X"):format(byte:byte()) end)
    bound[i] = { type = is_binary and types.BYTES or values.type_of(value), written = hex or values.to_text(value) }
  end
  return { sql = sql, values = bound }
end

---The fields of a tw_db_statement.
---@param builder tideway.Builder
---@param given tideway.Statement
---@return table
function statement.build(builder, given)
  local list = builder:array(
    "tw_db_value",
    given.values,
    function(value) return { value.type, value.written and builder:text(value.written) } end
  )
  return { builder:string(given.sql), list, #given.values }
end

---@param shape any a tw_db_shape
---@return tideway.Schema
function statement.columns(shape)
  local columns = {}
  for c = 1, shape.count do
    local column = shape.columns[c - 1]
    columns[c] = { name = ffi.string(column.name), type = types.from_c(column.type), looks = column.looks }
  end
  return columns
end

-- A cell that the database marks as a number, in a column that it gives no type.
local function number_of(text)
  return #text > 15 and text:find "^%-?%d+$" and require("tideway.value.decimal").decimal(text) or tonumber(text)
end

local function add_column(builder, work, column, field, rows, before)
  local all, typed = C.tw_all_rows(work.arena, work.capacity), ffi.new "tw_vector"
  builder.need(all.index ~= nil and C.tw_convert(column.parser, work, field.texts, all, typed))
  local cells = values.to_lua(work, column.type, typed, all)
  for row = 0, work.capacity - 1 do
    local fault, cell = work.faults ~= nil and work.faults[row], cells[row + 1]
    if fault and fault.reason ~= nil then
      local value = errors.quote(ffi.string(fault.value.bytes, fault.value.size))
      return ("row %d, column %s, value %s: %s"):format(before + row + 1, column.name, value, ffi.string(fault.reason))
    end
    if column.looks ~= C.TW_LOOKS_LIKE_TEXT and field.marks ~= nil and field.marks[row] == C.TW_CELL_EXACT then
      cell = number_of(cell)
    end
    rows[before + row + 1][column.key] = cell
  end
end

local function read_all(builder, handle, shape, by_position)
  local rows, columns, fields = {}, statement.columns(shape), builder:zeroed("tw_field", shape.count)
  rows.columns = by_position and {} or nil
  for c, column in
    ipairs(columns --[[@as table[] ]])
  do
    column.key = by_position and c or column.name
    if by_position then rows.columns[c] = column.name end
    column.parser = builder:conversion("query", { from = types.STRING, to = column.type })
  end
  local mark = C.tw_arena_here(builder.arena)
  while true do
    C.tw_arena_rewind(builder.arena, mark)
    local work, before = builder:struct("tw_work", { builder.arena }), #rows
    if not C.tw_db_next(handle, shape, work, fields, builder.error) then
      return nil, ffi.string(builder.error.reason)
    end
    if work.capacity == 0 then return rows end
    for row = 1, work.capacity do
      rows[before + row] = {}
    end
    for c, column in ipairs(columns) do
      local problem = add_column(builder, work, column, fields[c - 1], rows, before)
      if problem then return nil, problem end
    end
  end
end

---@param handle any a tw_db
---@param query tideway.Statement
---@param by_position? boolean
---@return table[]? rows
---@return string? problem
function statement.rows(handle, query, by_position)
  local builder = Builder.new()
  local shape, rows, problem = builder:zeroed("tw_db_shape", 1), nil, nil
  if
    C.tw_db_open(
      handle,
      builder:struct("tw_db_statement", statement.build(builder, query)),
      builder.arena,
      shape,
      builder.error
    )
  then
    rows, problem = read_all(builder, handle, shape, by_position)
  end
  C.tw_db_finish(handle)
  builder:close(true)
  return rows, not rows and (problem or ffi.string(builder.error.reason)) or nil
end

---@param handle any a tw_db
---@param given tideway.Statement
---@return integer outcome
---@return integer|string # the rows changed, or the reason
function statement.execute(handle, given)
  local builder, changed = Builder.new(), ffi.new "uint64_t[1]"
  local outcome = tonumber(
    C.tw_db_execute(handle, builder:struct("tw_db_statement", statement.build(builder, given)), changed, builder.error)
  )
  builder:close(true)
  return assert(outcome), outcome == C.TW_DB_DONE and tonumber(changed[0]) or ffi.string(builder.error.reason)
end

return statement
