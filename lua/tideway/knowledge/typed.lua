-- The values of a typed domain, read and written by the conversions that files go through.
local Builder = require "tideway.builder"
local C = require "tideway.c"
local errors = require "tideway.errors"
local ffi = require "ffi"
local locale = require "tideway.locale"
local types = require "tideway.types"
local values = require "tideway.values"

local typed = {}

local function free(state) C.tw_arena_free(state.arena) end

---The locale of the column that is being cleansed, which goes before the one that the rules were loaded under.
---@type any
typed.column_locale = nil

local function converter(from, to, pattern, localized)
  local self, known = { builder = Builder.new(), state = ffi.gc(ffi.new "tw_single", free) }, {}
  local default = localized and locale.handle() or locale.NONE
  function self.conversion()
    local chosen = localized and typed.column_locale or default
    local key = tonumber(ffi.cast("uintptr_t", chosen)) or 0
    if not known[key] then
      if chosen == locale.MIXED then errors.raise("the column %s", ffi.string(C.tw_locale_mixed_reason())) end
      local fields = { from = from, to = to, pattern = pattern, not_null = true, locale = chosen }
      known[key] = self.builder:conversion("the domain", fields)
    end
    return known[key]
  end
  self.conversion() -- checks the pattern
  return self
end

---@param type tideway.Type
---@param pattern? string
---@param localized? boolean the text follows a locale
---@return fun(text: string): any, string? # the value, or nil and why there is none
function typed.parser(type, pattern, localized)
  local self = converter(types.STRING, type, pattern, localized)
  local read = values.reader(type)
  return function(text)
    local reason = C.tw_single_parse(self.state, self.conversion(), text, #text)
    if reason ~= nil then return nil, ffi.string(reason) end
    return read(self.state.result, 0)
  end
end

---@param type tideway.Type
---@param pattern string
---@return fun(value: any): string
function typed.printer(type, pattern)
  local self = converter(type, types.STRING, pattern, true)
  local write, read = values.writer(type), values.reader(types.STRING)
  local slot = self.builder:zeroed("int64_t", 2)
  local vector = self.builder:struct("tw_vector", {})
  vector.integers = slot
  return function(value)
    local printed = write(vector, 0, value) and C.tw_single_print(self.state, self.conversion(), slot) == nil
    return printed and read(self.state.result, 0) or tostring(value)
  end
end

return typed
