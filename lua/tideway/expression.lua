-- Compiles and evaluates expressions. The language itself is in core/expr.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local errors = require "tideway.errors"
local locale = require "tideway.locale"
local names = require "tideway.names"
local types = require "tideway.types"
local values = require "tideway.values"
local variables = require "tideway.variables"

local expression = {}

---@class tideway.Expression
---@field type tideway.Type
---@field reads integer[] the columns that it reads, by place
---@field locale? any of the text that it gives
---@field can_fail boolean
---@field build fun(builder: tideway.Builder): any compiles it for a run, as a tw_expr

local function c_columns(builder, columns)
  local list = builder:zeroed("tw_column", #columns)
  for i, column in ipairs(columns) do
    local slot, type = list[i - 1], column.type
    slot.name, slot.looks = column.name, column.looks or C.TW_LOOKS_LIKE_TEXT
    slot.type.kind, slot.type.length = type.kind, type.length or 0
    slot.type.precision, slot.type.scale = type.precision or 0, type.scale or 0
  end
  return list
end

local function c_locales(builder, columns, locale_of)
  return builder:array("const tw_locale *", columns, function(column) return locale_of(column) or locale.NONE end)
end

local function c_variables(builder, list)
  return builder:array("tw_variable", list, function(variable)
    local written = variable.written
    if written and variable.type.kind == C.TW_STRING and C.tw_utf8_valid_size(written, #written) ~= #written then
      errors.raise("the variable %s is not valid UTF-8", variable.name)
    end
    return { builder:string(variable.name), variable.type, written and builder:text(written) }
  end)
end

---Checks an expression. It keeps the variables and the locale that there are now.
---@param source string
---@param columns tideway.Schema
---@param given? { locale: string? }
---@return tideway.Expression
function expression.compile(source, columns, given)
  if source:find "%z" then errors.raise "an expression cannot hold the character U+0000" end
  local seen, locale_handle = variables.snapshot(source), locale.handle(given and given.locale)
  local locale_of = locale.chooser(nil, given and given.locale)
  columns = names.copy(columns)

  local function build(builder)
    return Builder.briefly(function(scratch)
      local scope = scratch:struct("tw_scope", {
        columns = c_columns(scratch, columns),
        column_locales = c_locales(scratch, columns, locale_of),
        column_count = #columns,
        variables = c_variables(scratch, seen),
        variable_count = #seen,
        started = builder.started,
        locale = locale_handle,
      })
      local handle = C.tw_expr_compile(builder.arena, source, scope, scratch.error)
      if handle == nil then errors.raise("%s", ffi.string(scratch.error.reason)) end
      return handle
    end)
  end

  return Builder.briefly(function(builder)
    local handle, reads = build(builder), {}
    for i = 1, #columns do
      if C.tw_expr_reads(handle, i - 1) then reads[#reads + 1] = i end
    end
    local inherited = C.tw_expr_locale(handle)
    if inherited == nil or inherited == locale.NONE and not locale_handle then inherited = locale_handle end
    return {
      type = types.from_c(C.tw_expr_type(handle)),
      locale = inherited,
      reads = reads,
      can_fail = C.tw_expr_can_fail(handle),
      build = build,
    }
  end)
end

---Evaluates an expression that reads no column, on a batch of one row.
---@param source string
---@param given? { locale: string? }
---@return string? written the value in its written form; nil for NULL
---@return any value as Lua holds it
---@return tideway.Type type
function expression.evaluate(source, given)
  local compiled, written, value = expression.compile(source, {}, given), nil, nil
  Builder.briefly(function(builder)
    local work, vector = builder:struct("tw_work", { builder.arena, 1 }), builder:zeroed("tw_vector", 1)
    local rows = C.tw_all_rows(builder.arena, 1)
    builder.need(rows.index ~= nil and C.tw_expr_evaluate(compiled.build(builder), work, nil, rows, vector))
    if work.faults ~= nil then errors.raise("%s", ffi.string(work.faults[0].reason)) end
    value = values.to_lua(work, compiled.type, vector, rows)[1]
    builder.need(
      C.tw_convert(builder:conversion("eval", { from = compiled.type, to = types.STRING }), work, vector, rows, vector)
    )
    written = values.to_lua(work, types.STRING, vector, rows)[1]
  end)
  return written, value, compiled.type
end

return expression
