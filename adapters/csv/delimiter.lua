-- Recognises a file's delimiter from its opening records: the one that cuts them into the same number of fields.
local dialect = require "tideway.adapters.csv.dialect"
local errors = require "tideway.errors"
local header = require "tideway.tabular.header"
local sample = require "tideway.adapters.csv.sample"

local delimiter = {}

local CANDIDATES = { ",", ";", "\t", "|" }

local function commonest_count(records)
  local tally, best = {}, nil
  for _, record in ipairs(records) do
    local count = #record.cells
    tally[count] = (tally[count] or 0) + 1
    if not best or tally[count] > tally[best] then best = count end
  end
  return best
end

-- Above 0 if the delimiter could be the file's, and the higher the more regular it makes the records.
local function score(found, checked)
  local records = found.records
  if not records[1] then return 0 end
  local first, rival = 1, nil
  if checked.header ~= false then
    first, rival = header.guess(records, checked)
  end
  first = rival or first
  local expected = checked.header == false and commonest_count(records) or #records[first].cells
  local alike, divided, total = 0, 0, #records - first + 1
  for i = first, #records do
    alike = alike + (#records[i].cells == expected and 1 or 0)
    divided = divided + (#records[i].cells > 1 and 1 or 0)
  end
  if expected == 1 and (checked.header ~= false or divided * 2 < total) then return 0 end
  local fits_columns = checked.header == false and checked.columns and #checked.columns == expected
  return math.max((alike + divided - 2 * found.misquoted) / total, 0.001) + (fits_columns and 1 or 0) - first / 1e4
end

-- Of two that are as regular, one may still be plainly inside the other's values: "1,5;2,5" has decimal commas.
local function cuts_only_numbers(text, candidate)
  return candidate == "," and not text:find "%D," and not text:find ",%D" and not text:find "%d,%d+,%d"
end

local function holds_declared(found, checked)
  local place = header.guess(found.records, checked)
  return checked.header ~= false and header.has_declared(found.records[place], checked)
end

---@param source tideway.csv.Source
---@param text string the opening records
---@param line integer
---@return string delimiter
---@return tideway.csv.Sample
function delimiter.recognise(source, text, line)
  local checked, best, tied = source.checked, nil, nil
  for _, candidate in ipairs(CANDIDATES) do
    if text:find(candidate, 1, true) and candidate ~= checked.quote then
      local found = sample.of(text, line, dialect.of(source.step, { delimiter = candidate, quote = checked.quote }))
      local own = score(found, checked)
      if own > 0 then
        own = own + (holds_declared(found, checked) and 10 or 0) - (cuts_only_numbers(text, candidate) and 1e-6 or 0)
      end
      if own > (best and best.score or 0) then
        best, tied = { delimiter = candidate, sample = found, score = own }, nil
      elseif best and own == best.score then
        tied = candidate
      end
    end
  end
  if not best then return ",", sample.of(text, line, dialect.of(source.step, checked)) end
  if tied then
    local a, b = errors.quote(best.delimiter), errors.quote(tied)
    errors.raise(
      "%s: %s could be separated by %s or by %s. Say which, as in delimiter = %s.",
      source.step,
      source.name,
      a,
      b,
      b
    )
  end
  return best.delimiter, best.sample
end

return delimiter
