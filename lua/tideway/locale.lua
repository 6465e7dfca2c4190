-- Finds locales by name. They are read from ICU in core/value/locale.c.
local C = require "tideway.c"
local errors = require "tideway.errors"
local ffi = require "ffi"

local locale = {}

---A step asks when it is declared, so a later tw.settings does not change it.
---@param name? string by default the locale of tw.settings
---@param step? string for messages
---@return any handle a tw_locale, which lasts as long as the process; nil for none
function locale.handle(name, step)
  name = name or require("tideway.settings").current.locale
  if not name then return nil end
  local problem = ffi.new "tw_error"
  local handle = C.tw_locale_named((name:gsub("%z", "?")), problem)
  if handle == nil then errors.raise("%s%s", step and step .. ": " or "", ffi.string(problem.reason)) end
  return handle
end

return locale
