-- Runs conversions through the FFI, with no pipeline around them.
local C = require "tideway.c"
local ffi = require "ffi"
local types = require "tideway.types"

local harness = {}

-- Calls `use(work, vector, rows)` with `texts` (false for NULL) taken through each type in turn.
function harness.with(texts, phrases, use)
  local arena = ffi.gc(ffi.new "tw_arena", C.tw_arena_free)
  local work, vector = ffi.new("tw_work", { arena = arena, capacity = #texts }), ffi.new "tw_vector"
  local rows, nulls = C.tw_all_rows(arena, #texts), ffi.cast("uint8_t *", C.tw_arena_zeroed(arena, #texts))
  assert(C.tw_vector_new(work, types.STRING, vector))
  for i, text in ipairs(texts) do
    if text then
      vector.texts[i - 1] = { C.tw_arena_copy(arena, text .. "12.45678", #text + 8), #text } -- the slack must not count
    else
      nulls[i - 1], vector.nulls = 1, nulls
    end
  end
  local from = types.STRING
  for _, phrase in ipairs(phrases) do
    local to, problem = types.parse("x " .. (phrase.type or phrase)), ffi.new "tw_error"
    local options = ffi.new("tw_conversion_options", { from = from, to = to.type, not_null = to.not_null })
    options.pattern, options.locale = phrase.pattern or to.pattern, phrase.locale
    local conversion = C.tw_conversion_new(arena, options, problem)
    if conversion == nil then error(ffi.string(problem.reason), 0) end
    assert(C.tw_convert(conversion, work, vector, rows, vector))
    from = to.type
  end
  local result = use(work, vector, rows)
  C.tw_arena_free(arena)
  return result
end

-- What the texts come to: a written form, "NULL", or "! " and the reason.
function harness.convert(texts, ...)
  local phrases = { ... }
  phrases[#phrases + 1] = "string"
  return harness.with(texts, phrases, function(work, vector)
    local results = {}
    for row = 0, #texts - 1 do
      if work.faults ~= nil and work.faults[row].reason ~= nil then
        results[row + 1] = "! " .. ffi.string(work.faults[row].reason)
      elseif vector.nulls ~= nil and vector.nulls[row] == 1 then
        results[row + 1] = "NULL"
      else
        results[row + 1] = ffi.string(vector.texts[row].bytes, vector.texts[row].size)
      end
    end
    return results
  end)
end

return harness
