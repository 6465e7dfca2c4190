-- The options that say how a CSV file is punctuated, for reading and for writing.
local errors = require "tideway.errors"

local dialect = {}

local function character(step, name, text)
  if type(text) ~= "string" or #text ~= 1 or text:find "[\r\n\128-\255]" then
    errors.raise("%s: %s must be one ASCII character", step, name)
  end
  return text:byte()
end

---The fields of a tw_csv_dialect.
---@param step string
---@param given { delimiter: string?, quote: string|false? }
---@return { delimiter: integer, quote: integer, has_quotes: boolean }
function dialect.of(step, given)
  local fields = {
    delimiter = character(step, "delimiter", given.delimiter or ","),
    quote = character(step, "quote", given.quote or '"'),
    has_quotes = given.quote ~= false,
  }
  if fields.has_quotes and fields.delimiter == fields.quote then
    errors.raise("%s: delimiter and quote must differ", step)
  end
  return fields
end

return dialect
