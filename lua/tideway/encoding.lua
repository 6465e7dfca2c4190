-- The names that users give to encodings.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"

local encoding = {}

-- By name without punctuation. Where the byte order is left open, it is that of Windows.
local UNICODE = {
  utf8 = "UTF-8",
  utf8sig = "UTF-8",
  utf8bom = "UTF-8",
  utf16 = "UTF-16LE",
  unicode = "UTF-16LE",
  ucs2 = "UTF-16LE",
  utf32 = "UTF-32LE",
}
local CODE_PAGES = {
  [65001] = "UTF-8",
  [1200] = "UTF-16LE",
  [1201] = "UTF-16BE",
  [12000] = "UTF-32LE",
  [12001] = "UTF-32BE",
  [20127] = "US-ASCII",
  [10000] = "macintosh",
}

---@param page integer
---@return string
local function code_page_name(page)
  if page > 28590 and page <= 28605 then return "ISO-8859-" .. page - 28590 end
  return CODE_PAGES[page] or (C.tw_encoding_find("windows-" .. page) ~= nil and "windows-" or "cp") .. page
end

---@param step string
---@param given any the option `encoding`
---@return string? name one that ICU knows; nil if none is given
---@return boolean? implies_mark whether a file of that name starts with a byte-order mark
function encoding.name(step, given)
  if given == nil then return nil end
  local name = tostring(given)
  local bare = name:lower():gsub("[-_ ]", "")
  local page = tonumber(bare:match "^%d+$" or bare:match "^cp(%d+)$" or bare:match "^windows(%d+)$")
  name = UNICODE[bare] or page and code_page_name(page) or name
  if name == "UTF-8" then return name, bare:find "^utf8." ~= nil end
  local found = name:find "^[%w_ .:-]+$" and C.tw_encoding_find(name)
  if found == nil then
    errors.raise(
      '%s: unknown encoding %s. Usual ones are "utf-8", "utf-16", "windows-1252" and "iso-8859-1".',
      step,
      errors.quote(tostring(given))
    )
  end
  local own = ffi.string(found):match "^[^,]*" -- its variants would put a mark before each batch
  if own == "UTF-16" or own == "UTF-32" then return own .. "LE", true end
  return own:find "^UTF%-" and own or name, UNICODE[bare] ~= nil or page == 1200 or page == 1201
end

return encoding
