-- Compiles expressions. The language itself is in core/expr.
local Builder = require "tideway.builder"
local C = require "tideway.c"
local errors = require "tideway.errors"
local ffi = require "ffi"
local types = require "tideway.types"

local expression = {}

---The run's start, in UTC ticks. The runner sets it.
---@type any
expression.started = os.time() * 10000000LL

---@class tideway.Expression
---@field handle? any a tw_expr, which lives in the arena that it was compiled into
---@field type tideway.Type
---@field reads integer[] the columns that it reads, by index from 1
---@field can_fail boolean

local Problem = ffi.typeof "tw_error"

---Without an arena it only checks the expression, and the result has no handle.
---@param source string
---@param columns { name: string, type: tideway.Type, looks: integer? }[]
---@param arena? any a tw_arena
---@return tideway.Expression
function expression.compile(source, columns, arena)
  if source:find("\0", 1, true) then errors.raise "an expression cannot hold the character U+0000" end
  local scratch, problem = Builder.new(), Problem()
  local list = scratch:zeroed("tw_column", #columns)
  for i, column in ipairs(columns) do
    local slot, type = list[i - 1], column.type
    slot.name, slot.looks = column.name, column.looks or C.TW_LOOKS_LIKE_TEXT
    slot.type.kind, slot.type.length = type.kind, type.length or 0
    slot.type.precision, slot.type.scale = type.precision or 0, type.scale or 0
  end
  local scope = ffi.new("tw_scope", list, #columns, expression.started)
  local handle = C.tw_expr_compile(arena or scratch.arena, source, scope, problem)
  if handle == nil then errors.raise("%s", ffi.string(problem.reason)) end

  local reads = {}
  for i = 1, #columns do
    if C.tw_expr_reads(handle, i - 1) then reads[#reads + 1] = i end
  end
  local type, can_fail = types.from_c(C.tw_expr_type(handle)), C.tw_expr_can_fail(handle)
  C.tw_arena_free(scratch.arena)
  return { handle = arena and handle, type = type, reads = reads, can_fail = can_fail }
end

---The value of an expression that reads no column, in its written form.
---@param source string
---@return string? written nil for NULL
function expression.evaluate(source)
  local arena = Builder.new().arena
  local compiled = expression.compile(source, {}, arena)
  local work, value = ffi.new("tw_work", { arena = arena, capacity = 1 }), ffi.new "tw_vector"
  local options = ffi.new("tw_conversion_options", { from = compiled.type, to = types.STRING })
  local printer, rows = Builder.need(C.tw_conversion_new(arena, options, Problem())), C.tw_all_rows(arena, 1)
  Builder.need(rows.index ~= nil and C.tw_expr_evaluate(compiled.handle, work, nil, rows, value))
  Builder.need(C.tw_convert(printer, work, value, rows, value))
  if work.faults ~= nil then errors.raise("%s", ffi.string(work.faults[0].reason)) end
  local is_null = value.nulls ~= nil and value.nulls[0] == 1
  local written = not is_null and ffi.string(value.texts[0].bytes, value.texts[0].size) or nil
  C.tw_arena_free(arena)
  return written
end

return expression
