-- The values of a typed domain, read and written by the conversions that files go through.
local Builder = require "tideway.builder"
local C = require "tideway.c"
local ffi = require "ffi"
local types = require "tideway.types"
local values = require "tideway.values"

local typed = {}

local function free(state) C.tw_arena_free(state.arena) end

local function converter(fields)
  local locale = require("tideway.settings").current.locale
  fields.not_null, fields.locale = true, fields.localized and locale and require("tideway.locale").handle(locale) or nil
  local builder = Builder.new()
  local conversion = builder:conversion("the domain", fields)
  return { builder = builder, conversion = conversion, state = ffi.gc(ffi.new "tw_single", free) }
end

---@param type tideway.Type
---@param pattern? string
---@param localized? boolean the text follows the script's locale
---@return fun(text: string): any, string? # the value, or nil and why there is none
function typed.parser(type, pattern, localized)
  local self = converter { from = types.STRING, to = type, pattern = pattern, localized = localized }
  local read = values.reader(type)
  return function(text)
    local reason = C.tw_single_parse(self.state, self.conversion, text, #text)
    if reason ~= nil then return nil, ffi.string(reason) end
    return read(self.state.result, 0)
  end
end

---@param type tideway.Type
---@param pattern string
---@return fun(value: any): string
function typed.printer(type, pattern)
  local self = converter { from = type, to = types.STRING, pattern = pattern, localized = true }
  local write, read = values.writer(type), values.reader(types.STRING)
  local slot = self.builder:zeroed("int64_t", 2)
  local vector = self.builder:struct("tw_vector", {})
  vector.integers = slot
  return function(value)
    local printed = write(vector, 0, value) and C.tw_single_print(self.state, self.conversion, slot) == nil
    return printed and read(self.state.result, 0) or tostring(value)
  end
end

return typed
