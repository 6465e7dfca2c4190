-- Text as rules see it: trimmed, folded, measured in characters, and matched against patterns.
local C = require "tideway.c"
local errors = require "tideway.errors"
local ffi = require "ffi"

local byte = string.byte

local text = {}

local function is_space(code) return code == 32 or code >= 9 and code <= 13 end
local function is_hard_space(value, at) return byte(value, at) == 0xC2 and byte(value, at + 1) == 0xA0 end

---Without its outer spaces, tabs, line breaks and no-break spaces.
---@param value string
---@return string
function text.trim(value)
  local first, last = 1, #value
  if last == 0 then return value end
  local head, tail = byte(value, 1), byte(value, last)
  if head > 32 and tail > 32 and head ~= 0xC2 and tail ~= 0xA0 then return value end
  while first <= last and (is_space(byte(value, first)) or is_hard_space(value, first)) do
    first = first + (byte(value, first) == 0xC2 and 2 or 1)
  end
  while last > first and (is_space(byte(value, last)) or is_hard_space(value, last - 1)) do
    last = last - (byte(value, last) == 0xA0 and 2 or 1)
  end
  return value:sub(first, last)
end

local room = 0
local buffer ---@type any

local function make_room(value)
  if 3 * #value + 4 <= room then return end
  room = 6 * #value + 256
  buffer = ffi.new("char[?]", room)
end

---Without case, for any bytes.
---@param value string already trimmed
---@return string
function text.fold(value)
  if value:find("\0", 1, true) then return (value:gsub("%Z+", text.fold_part)) end
  make_room(value)
  return ffi.string(buffer, C.tw_value_fold(value, buffer, room))
end

---Folds a part of a value, whose outer spaces count.
---@param part string
---@return string
function text.fold_part(part) return text.fold("." .. part .. "."):sub(2, -2) end

---@param value string
---@return integer
function text.length(value) return C.tw_utf8_length(value, #value) end

local CASES = { upper = C.TW_CASE_UPPER, lower = C.TW_CASE_LOWER, proper = C.TW_CASE_PROPER }

---@param format string
---@return fun(value: string): string
function text.recaser(format)
  local case = CASES[require("tideway.options").value("the format of text", { "upper", "lower", "proper" }, format)]
  return function(value)
    value = text.trim(value)
    if C.tw_utf8_valid_size(value, #value) < #value then return value end
    make_room(value)
    return ffi.string(buffer, C.tw_recase(case, value, #value, buffer))
  end
end

local PUNCTUATION = { [":"] = " ", ["-"] = " ", ["."] = " ", ['"'] = " ", [";"] = " ", ["'"] = "" }

---With punctuation as single spaces, and no apostrophes.
---@param value string
---@return string
function text.normalize(value) return text.trim((value:gsub("%p", PUNCTUATION):gsub("  +", " "))) end

local PROBLEM_ROOM = 160

---@param source string
---@param whole boolean a match must cover all of the value
---@return fun(value: string): boolean
function text.regex(source, whole)
  local problem = ffi.new("char[?]", PROBLEM_ROOM)
  local regex = C.tw_regex_new(source, #source, whole, problem, PROBLEM_ROOM)
  if regex == nil then errors.raise("%s is not a regular expression: %s", errors.quote(source), ffi.string(problem)) end
  regex = ffi.gc(regex --[[@as ffi.cdata*]], C.tw_regex_free)
  local where = errors.where()
  return function(value)
    local found = C.tw_regex_test(regex, value, #value)
    if found >= 0 then return found == 1 end
    local message = "%s takes too many steps on %s; avoid repeats within repeats, such as (a+)+"
    return errors.throw { where = where, message = message:format(errors.quote(source), errors.quote(value)) }
  end
end

local BRACKETS = { ["["] = "(?:", ["]"] = ")?" }

---A DQS pattern: a letter stands for any letter, a digit for any digit, and [ ] marks an optional part.
---@param pattern string
---@param whole boolean
---@return fun(value: string): boolean
function text.pattern(pattern, whole)
  if pattern:gsub("%b[]", ""):find "[][]" then
    errors.raise("in the pattern %s, each [ needs its ]", errors.quote(pattern))
  end
  local is_letter = text.regex("\\p{L}", true)
  local source = pattern:gsub(".[\128-\191]*", function(character)
    if is_letter(character) then return "\\p{L}" end
    return character:find "%d" and "[0-9]" or BRACKETS[character] or (character:gsub("%p", "\\%0"))
  end)
  return text.regex(source, whole)
end

return text
