-- Undeclared text that looks like numbers or dates must not be sorted or added as text, so sources judge their opening.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"

---What each field of the records looks like.
---@param records { cells: (string|false)[] }[]
---@param first integer the first that is data
---@param field_count integer
---@return integer[]
return function(records, first, field_count)
  return Builder.briefly(function(builder)
    local looks, vector = {}, builder:struct("tw_vector", { texts = builder:zeroed("tw_text", #records) })
    local index = builder.need(C.tw_all_rows(builder.arena, #records).index)
    for f = 1, field_count do
      local count = 0
      for r = first, #records do
        local cell = records[r].cells[f]
        if cell then
          vector.texts[count].bytes, vector.texts[count].size, count = builder:string(cell), #cell, count + 1
        end
      end
      looks[f] = C.tw_looks_of(vector, ffi.new("tw_rows", index, count))
    end
    return looks
  end)
end
