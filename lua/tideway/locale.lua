-- Finds locales by name, and says which of them reads a column. They are read from ICU in core/value/locale.c.
local C = require "tideway.c"
local errors = require "tideway.errors"
local ffi = require "ffi"
local session = require "tideway.session"

local locale = {}

-- What a column of text may have in place of a named locale.
locale.NONE = C.tw_locale_none()
locale.MIXED = C.tw_locale_mixed()

---A step asks when it is declared, so a later tw.settings does not change it.
---@param name? string by default the locale of tw.settings
---@param step? string for messages
---@return any handle a tw_locale, which lasts as long as the process; nil for none
function locale.handle(name, step)
  name = name or session.settings.locale
  if not name then return nil end
  local problem = ffi.new "tw_error"
  local handle = C.tw_locale_named((name:gsub("%z", "?")), problem)
  if handle == nil then errors.raise("%s%s", step and step .. ": " or "", ffi.string(problem.reason)) end
  return handle
end

---@alias tideway.LocaleOf fun(column: tideway.Column, to?: tideway.Type): any

---The rule for all steps: text is read by the step's own locale, or else its column's, or else that of tw.settings.
---@param step? string
---@param name? string the step's option
---@return tideway.LocaleOf # gives a tw_locale or nil; raises if `to` is a type that the column cannot be parsed as
function locale.chooser(step, name)
  local default = locale.handle(name, step)
  return function(column, to)
    local chosen = not name and column.type.kind == C.TW_STRING and column.locale or default
    if chosen ~= locale.MIXED or not to then return chosen end
    if to.kind == C.TW_STRING then return nil end
    errors.raise("%s: the column %s %s", step, errors.quote(column.name), ffi.string(C.tw_locale_mixed_reason()))
  end
end

---The locale of text that may be from any of these columns.
---@param columns tideway.Column[]
---@return any
function locale.shared(columns)
  local locale_of, shared, is_first = locale.chooser(), nil, true
  for _, column in ipairs(columns) do
    if column.type.kind == C.TW_STRING then
      if not is_first and (shared or locale.NONE) ~= (locale_of(column) or locale.NONE) then return locale.MIXED end
      shared, is_first = shared or locale_of(column), false
    end
  end
  return shared
end

return locale
