-- The type to declare for each column of text, judged on all its values by the step that gathers a profile.
local ffi = require "ffi"
local C = require "tideway.c"
local gather = require "tideway.profile.gather"
local locale = require "tideway.locale"
local types = require "tideway.types"

local fitting = {}

local LONGEST_NUMBER = 15 -- digits; longer whole numbers are ids, which a spreadsheet or a double would round
local LOCAL_SCALES = { 2, 4, 6, 9 }

---@class tideway.Fit
---@field type string as a script spells it
---@field remark? string why it stays text

-- A locale's digits cannot be counted from the text, so there a few scales are tried.
local function readings_for(locale_name)
  local list = { "int", unpack(gather.GUESSES) }
  for i, scale in ipairs(locale_name and LOCAL_SCALES or {}) do
    table.insert(list, 2 + i, ("decimal(38,%d)"):format(scale))
  end
  list[#list + 1] = "string"
  return list
end

local function text(remark) return { type = "string", remark = remark } end

local function longest(found)
  local most = 0
  for i = 0, found.length_count - 1 do
    most = math.max(most, tonumber(found.lengths[i].characters))
  end
  return most
end

local function number_fit(name, fits, found, is_local)
  local is_whole = fits.bigint and (is_local or found.decimals == 0 and not found.has_exponent)
  local least = fits.string.ends[0]
  if found.has_leading_zero then return text "leading zeros" end
  if found.whole_digits > LONGEST_NUMBER and found.decimals == 0 then return text "too long for a number: an id" end
  if is_whole and ffi.string(least.bytes, least.size):find "^%+%d%d%d%d%d%d%d" then
    return text "begins with +, like a phone number"
  end
  if is_whole then return { type = name } end
  if name == "double" then return found.has_exponent and { type = name } or text "too many digits for a decimal" end
  if not is_local then return { type = gather.narrowed(gather.DECIMAL, found) } end
  local scale = types.parse_type(name).scale
  return {
    type = found.has_exponent and "double"
      or ("decimal(%d,%d)"):format(math.min(longest(found) + scale, C.TW_MOST_DIGITS), scale),
  }
end

---@return tideway.Fit
local function judge(readings, found, is_local)
  if found.values == found.empty then return text "no values" end
  local fits, first = {}, nil
  for i, name in ipairs(readings) do
    local reading = found.readings[i - 1]
    fits[name] = not reading.is_refuted and reading.ends[0].bytes ~= nil and reading
    first = first or fits[name] and name
  end
  local rival = gather.RIVALS[first]
  if fits[rival] then return text(("the order of day and month is undecidable: %s or %s"):format(first, rival)) end
  if types.is_number((types.parse_type(first))) then return number_fit(first, fits, found, is_local) end
  return { type = first }
end

---Declares the work. `fits` is filled in by the next run, with an entry for each column.
---@param input tideway.Stream
---@param locale_name? string
---@return tideway.Fit[] fits
function fitting.declare(input, locale_name)
  local readings, places, fits = readings_for(locale_name), {}, {}
  for place in ipairs(input.schema) do
    places[place] = place
  end
  local done, figures = gather.columns(input, places, {
    locale = locale.handle(locale_name, "inspect"),
    readings_of = function(column) return column.type.kind == C.TW_STRING and readings or {} end,
    figures_of = function(column, found)
      return column.type.kind == C.TW_STRING and judge(readings, found, locale_name ~= nil)
        or { type = types.name(column.type) }
    end,
  })
  done:discard().node.close = function(ok)
    for place, fit in ipairs(ok and figures(0) or {}) do
      fits[place] = fit
    end
  end
  return fits
end

return fitting
