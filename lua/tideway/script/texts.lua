-- Reads texts as Lua strings, through a cache. Making a Lua string means hashing and comparing it in a call that the
-- compiler cannot see into. Columns mostly repeat a few short values, and finding one of those here is a few
-- instructions inside the script's own compiled loop.
local ffi = require "ffi"
local fresh = require "tideway.script.fresh"
local new_table = require "table.new"

local texts = {}

local SLOT_BITS, LONGEST = 12, 15

local Slots, Words = ffi.typeof "struct { uint64_t low, high; }[?]", ffi.typeof "const uint64_t *"

-- For each size: which bits of two words are the text's.
local MASKS = Slots(LONGEST + 1)
for size = 0, LONGEST do
  ffi.fill(MASKS + size, size, 0xFF)
end

---@param strings string[]
local function make_reader(slots, strings, masks, words_type, shift, longest, ffi_module)
  local cast, to_string, band, bor, lshift, rshift =
    ffi_module.cast, ffi_module.string, bit.band, bit.bor, bit.lshift, bit.rshift
  local tonumber = tonumber
  return function(vector, row)
    local text = vector.texts[row]
    local size = text.size
    if size > longest then return to_string(text.bytes, size) end
    local words = cast(words_type, text.bytes)
    local low, high = band(words[0], masks[size].low), bor(band(words[1], masks[size].high), lshift(size + 1, 56))
    local at = tonumber(rshift((low * 0x9E3779B97F4A7C15ULL + high) * 0xD6E8FEB86659FD93ULL, shift)) --[[@as integer]]
    if slots[at].low ~= low or slots[at].high ~= high then
      slots[at].low, slots[at].high, strings[at] = low, high, to_string(text.bytes, size)
    end
    return strings[at]
  end
end

---A reader like those of `values.reader`, with a cache of its own.
---@return fun(vector: any, row: integer): string
function texts.cached_reader()
  local slots, strings = Slots(2 ^ SLOT_BITS), new_table(2 ^ SLOT_BITS, 1)
  strings.slots = slots -- keeps them alive: the reader has only a pointer, which the compiler takes as a constant
  return fresh(make_reader)(slots + 0, strings, MASKS + 0, Words, 64 - SLOT_BITS, LONGEST, ffi)
end

return texts
