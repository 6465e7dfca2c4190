-- What decimals and dates share: text by the conversions that files go through, and the manners of a value.
local C = require "tideway.c"
local errors = require "tideway.errors"
local ffi = require "ffi"
local names = require "tideway.names"
local types = require "tideway.types"

local single = {}

local WEAK = { __mode = "v" }

---A table that forgets the values which nothing else holds.
---@return table
function single.weak() return setmetatable({}, WEAK) end

local state = ffi.gc(ffi.new "tw_single", function(ended) C.tw_arena_free(ended.arena) end) --[[@as any]]
local result = state.result

local MOST_CONVERSIONS = 1000 -- patterns may come from the data
local arena, conversions, count = ffi.gc(ffi.new "tw_arena", C.tw_arena_free), {}, 0

local function compile(type, pattern, locale_name, parsing)
  local text, problem = pattern and C.tw_arena_copy(arena, pattern, #pattern), ffi.new "tw_error"
  if pattern and text == nil then errors.raise "out of memory" end
  local options = ffi.new("tw_conversion_options", {
    from = parsing and types.STRING or type,
    to = parsing and type or types.STRING,
    pattern = text,
    not_null = true,
    locale = locale_name and require("tideway.locale").handle(locale_name),
  })
  count = count + 1
  local conversion = C.tw_conversion_new(arena, options, problem)
  if conversion == nil then errors.raise("%s", ffi.string(problem.reason)) end
  return conversion
end

local function branch(tree, key)
  if not tree[key] then tree[key] = {} end
  return tree[key]
end

local function conversion_of(type, pattern, parsing)
  if count >= MOST_CONVERSIONS then
    C.tw_arena_free(arena)
    conversions, count = {}, 0
  end
  local locale_name = pattern and require("tideway.settings").current.locale
  local known = branch(branch(conversions, locale_name or false), pattern or false)
  local key = ((type.precision * 64 + type.scale) * 16 + type.kind) * 2 + (parsing and 1 or 0)
  if not known[key] then known[key] = compile(type, pattern, locale_name, parsing) end
  return known[key]
end

---@param type tideway.Type
---@param text string
---@param pattern? string
---@return any vector of one row, which lasts until the next call; nil if the text is no such value
---@return string? reason
function single.parse(type, text, pattern)
  local reason = C.tw_single_parse(state, conversion_of(type, pattern, true), text, #text)
  if reason == nil then return result end
  return nil, text:find "%S" and ffi.string(reason) or "empty"
end

---@param type tideway.Type if a decimal, then of 38 digits
---@param slot any points to 16 bytes
---@param pattern? string
---@return string
function single.print(type, slot, pattern)
  local reason = C.tw_single_print(state, conversion_of(type, pattern, false), slot)
  if reason ~= nil then errors.raise("the value is %s", ffi.string(reason)) end
  return ffi.string(result.texts[0].bytes, result.texts[0].size)
end

---A value as messages name it.
---@param value any
---@return string
function single.show(value)
  local kind = type(value)
  if kind == "string" then return errors.quote(value) end
  return (kind == "table" or kind == "function") and "a " .. kind or tostring(value)
end

---@param pattern any
---@return string
function single.pattern(pattern)
  if type(pattern) ~= "string" then errors.raise("a pattern is text, not %s", single.show(pattern)) end
  return pattern
end

local function joined(value)
  local kind = type(value)
  if kind == "string" or kind == "number" then return value end
  if kind ~= "cdata" then errors.raise("attempt to concatenate a %s value", kind) end
  return tostring(value)
end

---Makes a struct into a value that cannot be changed, joins with text, and has no fields but its own.
---@param name string
---@param struct string its C declaration
---@param operators table<string, function>
---@param methods table<string, function>
---@param fields table<string, fun(value: any): any>
---@return any ctype
function single.class(name, struct, operators, methods, fields)
  function operators.__index(value, key)
    if methods[key] then return methods[key] end
    if fields[key] then return fields[key](value) end
    local known = names.sorted_keys(fields)
    for _, method in ipairs(names.sorted_keys(methods)) do
      known[#known + 1] = method
    end
    errors.raise("a %s has no field %s. %s", name, single.show(key), names.advice(tostring(key), known, "fields"))
  end
  function operators.__newindex() errors.raise("a %s cannot be changed; make a new one", name) end
  function operators.__concat(a, b) return joined(a) .. joined(b) end
  return ffi.metatype(ffi.typeof(ffi.new(struct)), operators) -- a new type even under busted, which caches by text
end

return single
