-- Makes the Lua list of a record's fields.
local ffi = require "ffi"
local new_table = require "table.new"

local MOST_UNROLLED = 48

local function by_loop(texts, count)
  local fields = new_table(count, 0)
  for i = 1, count do
    fields[i] = ffi.string(texts[i - 1].bytes, texts[i - 1].size)
  end
  return fields
end

-- A loop in here would cut the caller's row loop into several traces, so each usual count gets a table constructor.
local makers = setmetatable({}, {
  __index = function(made, count)
    local parts = {}
    for i = 1, count do
      parts[i] = ("text(texts[%d].bytes, texts[%d].size)"):format(i - 1, i - 1)
    end
    local source = ("local text = ... return function(texts) return { %s } end"):format(table.concat(parts, ", "))
    made[count] = assert(load(source, "=tideway"))(ffi.string)
    return made[count]
  end,
})

---@param record any tw_csv_record
---@return string[]
return function(record)
  local count = record.field_count
  return (count <= MOST_UNROLLED and makers[count] or by_loop)(record.fields, count)
end
