-- Windows locale ids, by which a package names its locales.
local C = require "tideway.c"
local Script = require "tideway.import.script"
local ffi = require "ffi"

local lcid = {}

local NEUTRAL = { [-1] = true, [0] = true, [127] = true, [1024] = true, [2048] = true } -- inherited or invariant

---@param id? string such as "1031"
---@return string? name such as "de-DE"
function lcid.name(id)
  local number, name = tonumber(id) or 0, ffi.new "char[64]"
  if NEUTRAL[number] then return nil end
  if not C.tw_locale_name_of_lcid(number, name, 64) then Script.give_up("its locale, %s, is unknown", id) end
  return (ffi.string(name):match("^[^@]*"):gsub("_", "-"))
end

---The name of the locale that a task or a container has or inherits.
---@param element? tideway.Element
---@return string
function lcid.of(element)
  return element and (lcid.name(element.attr.LocaleID) or lcid.of(element.parent)) or "en-US"
end

return lcid
