-- The options that say how a CSV file is punctuated, for reading and for writing.
local errors = require "tideway.errors"

local dialect = {}

local LONGEST_DELIMITER = 8
local NAMED_DELIMITERS = { tab = "\t", comma = ",", semicolon = ";", pipe = "|", space = " " }

---The fields of a tw_csv_dialect.
---@param step string
---@param given { delimiter: string?, quote: string|false? }
---@return { delimiter: integer[], delimiter_size: integer, quote: integer, has_quotes: boolean }
function dialect.of(step, given)
  local delimiter, quote = given.delimiter or ",", given.quote or '"'
  if delimiter == "\\t" then errors.raise('%s: write a tab as "\\t", in quotes that Lua reads escapes in', step) end
  local named = NAMED_DELIMITERS[delimiter:lower():match "^{?(%a+)}?$"]
  if named then errors.raise("%s: delimiter is the character itself, so write %s", step, errors.quote(named)) end
  if #delimiter == 0 or #delimiter > LONGEST_DELIMITER or delimiter:find "[\r\n]" then
    errors.raise("%s: delimiter must be 1 to %d bytes long, with no line break", step, LONGEST_DELIMITER)
  end
  if type(quote) ~= "string" or #quote ~= 1 or quote:find "[\r\n\128-\255]" then
    errors.raise("%s: quote must be one ASCII character, or false for none", step)
  end
  if given.quote ~= false and delimiter:find(quote, 1, true) then
    errors.raise("%s: delimiter and quote must differ", step)
  end
  return {
    delimiter = { delimiter:byte(1, -1) },
    delimiter_size = #delimiter,
    quote = quote:byte(),
    has_quotes = given.quote ~= false,
  }
end

return dialect
