-- The figures of each column of a profile: the node that has C gather them, and the tables that they become.
local ffi = require "ffi"
local C = require "tideway.c"
local plan = require "tideway.plan"
local types = require "tideway.types"

local gather = {}

local DECIMAL = "decimal(38,18)"
local DAY_FIRST = {}
for _, shape in ipairs { "date(%s)", "timestamp(%s H:mm)", "timestamp(%s H:mm:ss)", "timestamp(%s h:mm:ss tt)" } do
  for _, date in ipairs { "d/M/yyyy", "d-M-yyyy", "d.M.yyyy" } do
    DAY_FIRST[#DAY_FIRST + 1] = shape:format(date)
  end
end

-- What undeclared text may turn out to be, narrowest first.
local GUESSES = { "bigint", DECIMAL, "double", "bool", "date", "time", "timestamp", "timestamptz", "guid" }
local RIVALS = {}
for _, day_first in ipairs(DAY_FIRST) do
  local month_first = day_first:gsub("d(.)M", "M%1d")
  RIVALS[day_first], RIVALS[month_first] = month_first, day_first
  table.insert(GUESSES, day_first)
  table.insert(GUESSES, month_first)
end

---The types in which a column's written values are to be read. The first that fits them all gives the range.
---@param column tideway.Column
---@return string[]
local function readings_of(column)
  local list = {}
  if column.type.kind == C.TW_STRING then
    list = column.looks and { unpack(GUESSES) } or {}
  elseif column.type.kind ~= C.TW_BYTES then
    list[1] = types.name(column.type)
    if types.is_number(column.type) and list[1] ~= "double" then list[2] = "double" end
  end
  list[#list + 1] = "string"
  return list
end

-- The column's locale, if it would make other numbers of its text than no locale does.
local function comma_locale(column)
  local own = column.type.kind == C.TW_STRING and column.locale or nil
  return C.tw_locale_decimal_mark(own) ~= ("."):byte() and own or nil
end

local function build_column(builder, column, place, method)
  local readings = method.readings_of(column)
  return {
    place = place - 1,
    to_text = builder:conversion("profile", { from = column.type, to = types.STRING }),
    reading_count = #readings,
    readings = builder:array("tw_reading", readings, function(name)
      local type, pattern = types.parse_type(name)
      local fields = { from = types.STRING, to = type, pattern = pattern }
      fields.locale = method.locale or types.is_number(type) and comma_locale(column) or nil
      local conversion = name ~= "string" and builder:conversion("profile", fields) or nil
      return { conversion = conversion, type = type, is_measured = name == "double" }
    end),
  }
end

local function text_of(kept) return kept.bytes ~= nil and ffi.string(kept.bytes, kept.size) or nil end

local function top(list, field)
  local entries = {}
  for i = 0, C.TW_PROFILE_TOP - 1 do
    entries[i + 1] = list[i].count > 0 and { [field] = text_of(list[i]), count = tonumber(list[i].count) } or nil
  end
  return entries
end

---@return string? name
---@return any reading
local function best_reading(column, found)
  local readings, fitting = readings_of(column), {}
  for i, name in ipairs(readings) do
    local reading = found.readings[i - 1]
    fitting[name] = not reading.is_refuted and reading.ends[0].bytes ~= nil and reading
  end
  if found.has_leading_zero and fitting.double then return "string", fitting.string end -- codes, such as 007
  if column.looks and found.decimals > 0 and column.type.kind == C.TW_STRING then fitting.bigint = nil end
  for _, name in ipairs(readings) do
    if fitting[name] and not fitting[RIVALS[name]] then return name, fitting[name] end
  end
end

local function add_lengths(figures, found)
  local lengths, total = {}, 0
  for i = 0, found.length_count - 1 do
    lengths[i + 1] = { length = tonumber(found.lengths[i].characters), count = tonumber(found.lengths[i].count) }
    total = total + lengths[i + 1].length * lengths[i + 1].count
  end
  table.sort(lengths, function(a, b) return a.length < b.length end)
  figures.lengths = lengths
  if not lengths[1] then return end
  figures.min_length, figures.max_length = lengths[1].length, lengths[#lengths].length
  figures.mean_length = total / tonumber(found.values)
end

local function add_distribution(figures, distribution)
  local numbers = 0
  for i = 1, distribution.bin_count do
    local count = tonumber(distribution.bins[i - 1])
    figures.histogram[i] = { from = distribution.edges[i - 1], to = distribution.edges[i], count = count }
    numbers = numbers + count
  end
  figures.mean, figures.stddev = distribution.mean, numbers > 1 and distribution.deviation or nil
end

-- The narrowest decimal that holds the values. Those with an exponent do not show their digits, and are doubles.
local function narrowed(name, found)
  if name ~= DECIMAL then return name end
  local digits = math.max(found.whole_digits + found.decimals, 1)
  if found.has_exponent or digits > C.TW_MOST_DIGITS then return "double" end
  return ("decimal(%d,%d)"):format(digits, found.decimals)
end

local function figures_of(column, found, rows)
  local figures = {
    name = column.name,
    type = types.name(column.type),
    nulls = rows - tonumber(found.values),
    empty = tonumber(found.empty),
    distinct = tonumber(found.distinct),
    distinct_is_estimate = false,
    unique = rows > 0 and tonumber(found.distinct) == rows,
    commonest = top(found.commonest, "value"),
    patterns = top(found.patterns, "pattern"),
    histogram = {},
  }
  add_lengths(figures, found)
  local name, reading = best_reading(column, found)
  if not name then return figures end
  figures.min, figures.max = text_of(reading.ends[0]), text_of(reading.ends[1])
  if name == DECIMAL and comma_locale(column) then name = "double" end -- digits are counted about a point
  if column.type.kind == C.TW_STRING and name ~= "string" then figures.looks_like = narrowed(name, found) end
  if types.is_number(reading.type) then add_distribution(figures, found.distribution) end
  return figures
end

gather.GUESSES, gather.RIVALS, gather.DECIMAL, gather.narrowed = GUESSES, RIVALS, DECIMAL, narrowed

---@param input tideway.Stream
---@param places integer[]
---@param method? { readings_of: function, figures_of: function, locale: any } in place of the profile's own
---@return tideway.Stream done has no rows, and ends when the figures are known
---@return fun(rows: integer): table[] figures to be called before the run is over
function gather.columns(input, places, method)
  method = method or { readings_of = readings_of, figures_of = figures_of }
  local columns, found = {}, nil
  for i, place in ipairs(places) do
    columns[i] = input.schema[place]
  end
  local done = plan.add {
    kind = "profile",
    internal = true,
    inputs = { input },
    reads = columns,
    feeds = function() return false end,
    build = function(step, builder)
      found = builder:array(
        "tw_profiled_column",
        columns,
        function(column, i) return build_column(builder, column, places[i], method) end
      )
      return C.tw_profile_init(step, found, #columns, builder.error)
    end,
  }
  return done,
    function(rows)
      local list = {}
      for i, column in ipairs(columns) do
        list[i] = method.figures_of(column, assert(found)[i - 1], rows)
      end
      return list
    end
end

return gather
