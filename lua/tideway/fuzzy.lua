-- The similarity score and its index, for Lua strings. docs/similarity.md defines the score.
local C = require "tideway.c"
local ffi = require "ffi"

local fuzzy = {}

local scratch = ffi.gc(ffi.new "tw_arena", C.tw_arena_free)
local start, view = ffi.new "tw_arena_mark", ffi.new "tw_text"
local first, second, best = ffi.new "tw_form", ffi.new "tw_form", ffi.new "tw_fuzzy_match[2]"

---@param arena ffi.cdata*
---@param text string
---@param form ffi.cdata*
---@return ffi.cdata* form
local function prepare(arena, text, form)
  view.bytes, view.size = text, #text
  if not C.tw_fuzzy_form(arena, view, form) then error("out of memory", 0) end
  return form
end

---From 0 to 1.
---@param a string
---@param b string
---@return number
function fuzzy.similarity(a, b)
  C.tw_arena_rewind(scratch, start)
  return C.tw_fuzzy_score(prepare(scratch, a, first), prepare(scratch, b, second))
end

---@class tideway.FuzzyIndex
---@field arena ffi.cdata* owns `handle`
---@field handle ffi.cdata* a tw_fuzzy_index
local Index = {}
Index.__index = Index

---@param texts string[]
---@param threshold number the least score that is a match
---@return tideway.FuzzyIndex
function fuzzy.index(texts, threshold)
  local arena, forms = ffi.gc(ffi.new "tw_arena", C.tw_arena_free), ffi.new("tw_form[?]", #texts)
  for place, text in ipairs(texts) do
    prepare(arena, text, forms[place - 1])
  end
  local handle = C.tw_fuzzy_index_new(arena, forms, #texts, threshold)
  if handle == nil then error("out of memory", 0) end
  return setmetatable({ arena = arena, handle = handle }, Index)
end

---The likest of the indexed texts, if any reaches the threshold. Ties go to the first.
---@param text string
---@return integer? place
---@return number? score
---@return integer? rival the place of a later text that is just as like
function Index:best(text)
  C.tw_arena_rewind(scratch, start)
  local count = C.tw_fuzzy_best(self.handle, prepare(scratch, text, first), best)
  if count == 0 then return nil end
  if count > 1 and best[1].score == best[0].score then return best[0].entry + 1, best[0].score, best[1].entry + 1 end
  return best[0].entry + 1, best[0].score
end

return fuzzy
