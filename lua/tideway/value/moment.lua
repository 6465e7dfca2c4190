-- tw.date, tw.timestamp and tw.time.
--
-- Each holds what its own clock shows: the day since 1970, the ticks of 100 ns since midnight, and the minutes east of
-- UTC. All are interned. There are few dates, so they are kept for good, with their place in the calendar worked out.
local C = require "tideway.c"
local errors = require "tideway.errors"
local ffi = require "ffi"
local single = require "tideway.value.single"
local types = require "tideway.types"

local abs, floor, istype, show = math.abs, math.floor, ffi.istype, single.show

local moment = {}

---@class tideway.Moment
---@field year integer
---@field quarter integer
---@field month integer
---@field day integer
---@field weekday integer Sunday is 1
---@field yearday integer
---@field hour integer
---@field minute integer
---@field second integer
---@field nanosecond integer
---@field offset? integer minutes east of UTC
---@field package _days integer
---@field package _ticks number
---@field package _offset integer
---@field package _kind integer
local methods = {}
local operators = {}
local Date, Timestamp, Time ---@type any, any, any

local SECOND = 1e7
local MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86400 * SECOND
local FIRST_DAY, LAST_DAY = -719162, 2932896
local DATE, TIME, TIMESTAMP, ZONED = C.TW_DATE, C.TW_TIME, C.TW_TIMESTAMP, C.TW_TIMESTAMPTZ
local TYPES = { [DATE] = types.DATE, [TIME] = types.TIME, [TIMESTAMP] = types.TIMESTAMP, [ZONED] = types.TIMESTAMPTZ }
local Int64 = ffi.typeof "int64_t" --[[@as any]]

local function is_moment(value) return istype(Date, value) or istype(Timestamp, value) or istype(Time, value) end

local function check_day(days)
  if days < FIRST_DAY or days > LAST_DAY then errors.raise "the result is outside the years 1 to 9999" end
end

-- Keys end in a half, as those of decimals do.
local dates = {}

local function date_of(days)
  local date = dates[days + 0.5]
  if date then return date end
  check_day(days)
  local civil = C.tw_single_civil(days)
  date = Date(0, days, 0, DATE, floor(civil / 10000), floor(civil / 100) % 100, civil % 100)
  dates[days + 0.5] = date
  return date
end

local times = single.weak()

local function time_of(ticks)
  local time = times[ticks + 0.5]
  if time then return time end
  time = Time(ticks, 0, 0, TIME)
  times[ticks + 0.5] = time
  return time
end

local ERA = 4096 -- days whose ticks a double can tell apart
local timestamps = {} -- by era and offset

local function timestamp_of(days, ticks, offset)
  local era = floor(days / ERA)
  local group = era * 1e4 + (offset or 5000) + 0.5
  if not timestamps[group] then timestamps[group] = single.weak() end
  local known, key = timestamps[group], (days - era * ERA) * DAY + ticks + 0.5
  local timestamp = known[key]
  if timestamp then return timestamp end
  check_day(days)
  if offset then check_day(days + floor((ticks - offset * MINUTE) / DAY)) end
  timestamp = Timestamp(ticks, days, offset or 0, offset and ZONED or TIMESTAMP)
  known[key] = timestamp
  return timestamp
end

local function from_ticks(ticks, offset)
  local days = tonumber((ticks - Int64(FIRST_DAY) * DAY) / DAY) + FIRST_DAY
  return timestamp_of(days, tonumber(ticks - Int64(days) * DAY), offset)
end

---@type table<integer, tideway.Reader>
local READERS = {
  [DATE] = function(vector, row) return date_of(tonumber(vector.integers[row])) end,
  [TIME] = function(vector, row) return time_of(tonumber(vector.integers[row])) end,
  [TIMESTAMP] = function(vector, row) return from_ticks(vector.integers[row], false) end,
  [ZONED] = function(vector, row)
    local offset = tonumber(vector.integers[2 * row + 1])
    return from_ticks(vector.integers[2 * row] + offset * MINUTE, offset)
  end,
}

local function store(kind, integers, row, value)
  if kind == DATE then
    integers[row] = value._days
  elseif kind == ZONED then
    integers[2 * row] = Int64(value._days) * DAY + (value._ticks - value._offset * MINUTE)
    integers[2 * row + 1] = value._offset
  else
    integers[row] = Int64(value._days) * DAY + value._ticks
  end
end

local function parse(kind, text, pattern)
  local vector, reason = single.parse(TYPES[kind], text, pattern)
  if not vector then return nil, reason end
  return READERS[kind](vector, 0)
end

-- A timestamp has an offset if its text has.
local function parse_timestamp(text, pattern)
  local value, reason = parse(ZONED, text, pattern)
  if not value then return nil, reason end
  local has_offset = value._offset ~= 0 or text:find ":%d%d[%d.]*%s*[-+Zz]"
  return has_offset and value or timestamp_of(value._days, value._ticks, false)
end

local parsed_times, parsed_timestamps = single.weak(), single.weak()

-- A value that can be compared with `other`, or nil.
local function like(other, value)
  local is_time = istype(Time, other)
  if type(value) ~= "string" then return is_moment(value) and istype(Time, value) == is_time and value or nil end
  local known = is_time and parsed_times or parsed_timestamps
  local result = known[value]
  if result then return result end
  result = is_time and parse(TIME, value) or not is_time and parse_timestamp(value) or nil
  known[value] = result
  return result
end

-- The seconds from b to a, or nil if they have no order. Rounding never changes the sign.
local function distance(a, b)
  if is_moment(a) then
    b = like(a, b)
  else
    a = like(b, a)
  end
  if not (a and b) then return nil end
  return (a._days - b._days) * 86400 + (a._ticks - b._ticks - (a._offset - b._offset) * MINUTE) / SECOND
end

local function compare(a, b)
  local seconds = distance(a, b)
  return seconds or errors.raise("%s cannot be compared with %s", show(a), show(b))
end

function operators.__eq(a, b) return distance(a, b) == 0 end
function operators.__lt(a, b) return compare(a, b) < 0 end
function operators.__le(a, b) return compare(a, b) <= 0 end

local function whole(value, what)
  local number = value
  if type(value) == "cdata" and not is_moment(value) then number = tonumber(value) or value:tonumber() end
  if type(number) ~= "number" or number ~= floor(number) or abs(number) > 2 ^ 53 then
    errors.raise("%s must be a whole number, not %s", what, show(value))
  end
  return number
end

local function add_days(date, days, sign)
  if not istype(Date, date) then errors.raise("only a date counts in days; use :add { days = 1 } on %s", show(date)) end
  return date_of(date._days + sign * whole(days, "the days added to a date"))
end

function operators.__add(a, b)
  if is_moment(a) then return add_days(a, b, 1) end
  return add_days(b, a, 1)
end

function operators.__sub(a, b)
  if istype(Date, a) and istype(Date, b) then return a._days - b._days end
  if is_moment(a) and not is_moment(b) then return add_days(a, b, -1) end
  if not is_moment(a) or istype(Date, a) or istype(Date, b) or not distance(a, b) then
    errors.raise("%s cannot be taken from %s; both must be dates, timestamps or times", show(b), show(a))
  end
  return distance(a, b)
end

local slot = ffi.new "int64_t[2]"

local function print_as(value, pattern)
  store(value._kind, slot, 0, value)
  return single.print(TYPES[value._kind], slot, pattern)
end

function operators.__tostring(value) return print_as(value) end

---@param pattern string such as "dd/MM/yyyy"
---@return string
function methods:format(pattern) return print_as(self, single.pattern(pattern)) end

local UNITS = { "years", "months", "weeks", "days", "hours", "minutes", "seconds" }
local IS_UNIT = {}
for _, unit in ipairs(UNITS) do
  IS_UNIT[unit] = true
end

local function check_units(span)
  if type(span) ~= "table" then errors.raise("add takes a table such as { months = 1 }, not %s", show(span)) end
  for unit in next, span do
    if not IS_UNIT[unit] then
      errors.raise(
        "add has no unit %s. %s",
        show(unit),
        require("tideway.names").advice(tostring(unit), UNITS, "units")
      )
    end
  end
end

local function add_months(days, months)
  local date = date_of(days)
  local count = date.year * 12 + date.month - 1 + months
  if count < 12 or count >= 120000 then check_day(math.huge) end
  return C.tw_single_days(floor(count / 12), count % 12 + 1, date.day)
end

local function ticks_of(seconds)
  if type(seconds) ~= "number" or seconds - seconds ~= 0 then
    errors.raise("%s is no number of seconds", show(seconds))
  end
  return floor(seconds * SECOND + 0.5)
end

---Months come first, and stop at the end of a shorter month. A time goes round the clock.
---@param span table<"years"|"months"|"weeks"|"days"|"hours"|"minutes"|"seconds", number>
---@return tideway.Moment
function methods:add(span)
  check_units(span)
  local months = whole(span.years or 0, "years") * 12 + whole(span.months or 0, "months")
  local days = whole(span.weeks or 0, "weeks") * 7 + whole(span.days or 0, "days")
  local minutes = whole(span.hours or 0, "hours") * 60 + whole(span.minutes or 0, "minutes")
  local seconds = span.seconds or 0
  ticks_of(seconds)
  local ticks = self._ticks + minutes % 1440 * MINUTE + ticks_of(seconds % 86400)
  if self._kind == TIME then
    if months ~= 0 or days ~= 0 then errors.raise "a time has no date to add to" end
    return time_of(ticks % DAY)
  end
  days = days + (months == 0 and self._days or add_months(self._days, months))
  if self._kind == DATE then
    if minutes ~= 0 or seconds ~= 0 then errors.raise "a date has no time to add to; make it a tw.timestamp first" end
    return date_of(days)
  end
  days = days + floor(minutes / 1440) + floor(seconds / 86400) + floor(ticks / DAY)
  return timestamp_of(days, ticks % DAY, self.offset or false)
end

local CALENDAR = {
  year = function(value) return date_of(value._days).year end,
  month = function(value) return date_of(value._days).month end,
  day = function(value) return date_of(value._days).day end,
  quarter = function(value) return floor((value.month + 2) / 3) end,
  weekday = function(value) return (value._days + 4) % 7 + 1 end,
  yearday = function(value) return value._days - C.tw_single_days(value.year, 1, 1) + 1 end,
}
local CLOCK = {
  hour = function(value) return floor(value._ticks / HOUR) end,
  minute = function(value) return floor(value._ticks / MINUTE) % 60 end,
  second = function(value) return floor(value._ticks / SECOND) % 60 end,
  nanosecond = function(value) return value._ticks % SECOND * 100 end,
}
local ZONE = { offset = function(value) return value._kind == ZONED and value._offset or nil end }

local function union(...)
  local all = {}
  for _, part in ipairs { ... } do
    for name, member in pairs(part) do
      all[name] = member
    end
  end
  return all
end

local function class(name, more, fields)
  local struct = ("struct { const double _ticks; const int32_t _days; const int16_t _offset, _kind%s; }"):format(more)
  return single.class(name, struct, union(operators), methods, fields)
end

Date = class("date", ", year, month, day", CALENDAR)
Timestamp = class("timestamp", "", union(CALENDAR, CLOCK, ZONE))
Time = class("time", "", CLOCK)

local function part(value, name, least, most)
  local number = whole(type(value) == "string" and tonumber(value) or value, name)
  if number < least or number > most then
    errors.raise("%s must be from %d to %d, not %d", name, least, most, number)
  end
  return number
end

local function made(name, from, value, reason)
  return value or errors.raise("a %s cannot be made of %s, which is %s", name, show(from), reason)
end

---A date: of a year, month and day, of text with or without a pattern, or of a timestamp.
---@param from integer|string|tideway.Moment
---@param month? integer|string
---@param day? integer|string
---@return tideway.Moment
function moment.date(from, month, day)
  if type(from) == "number" or day then
    local year = part(from, "the year", 1, 9999)
    month, day = part(month, "the month", 1, 12), part(day, "the day", 1, 31)
    local date = date_of(C.tw_single_days(year, month, day))
    if date.day ~= day then errors.raise("%04d-%02d-%02d is not a date in the calendar", year, month, day) end
    return date
  end
  if type(from) == "string" then return made("date", from, parse(DATE, from, month and single.pattern(month))) end
  return made("date", from, is_moment(from) and not istype(Time, from) and date_of(from._days), "no date")
end

local function clock(hour, minute, second)
  local ticks = ticks_of(type(second) == "string" and tonumber(second) or second or 0)
  if ticks < 0 or ticks >= MINUTE then errors.raise("the second must be from 0 to below 60, not %s", show(second)) end
  return part(hour, "the hour", 0, 23) * HOUR + part(minute or 0, "the minute", 0, 59) * MINUTE + ticks
end

---A time of day: of an hour, minute and second, of text with or without a pattern, or of a timestamp.
---@param from integer|string|tideway.Moment
---@param minute? integer|string
---@param second? number|string
---@return tideway.Moment
function moment.time(from, minute, second)
  if type(from) == "number" or second then return time_of(clock(from, minute, second)) end
  if type(from) == "string" then return made("time", from, parse(TIME, from, minute and single.pattern(minute))) end
  return made("time", from, is_moment(from) and not istype(Date, from) and time_of(from._ticks), "no time")
end

---A timestamp: of its parts, of text with or without a pattern, or of a date and perhaps a time.
---@param from integer|string|tideway.Moment
---@param month? integer|string|tideway.Moment
---@param day? integer|string
---@param hour? integer|string
---@param minute? integer|string
---@param second? number|string
---@param offset? integer minutes east of UTC
---@return tideway.Moment
function moment.timestamp(from, month, day, hour, minute, second, offset)
  if type(from) == "number" or day then
    local days = moment.date(from --[[@as any]], month --[[@as any]], day)._days
    return timestamp_of(
      days,
      clock(hour or 0, minute, second),
      offset and part(offset, "the offset", -840, 840) or false
    )
  end
  if type(from) == "string" then
    return made("timestamp", from, parse_timestamp(from, month and single.pattern(month)))
  end
  if istype(Timestamp, from) and not month then
    return from --[[@as tideway.Moment]]
  end
  made("timestamp", from, istype(Date, from), "no date")
  return timestamp_of(from._days, month and moment.time(month)._ticks or 0, false)
end

---@param value any
---@return tideway.Type?
function moment.type_of(value) return is_moment(value) and TYPES[value._kind] or nil end

---@param type tideway.Type
---@return tideway.Reader
function moment.reader(type) return READERS[type.kind] end

---@param type tideway.Type
---@return tideway.Writer
function moment.writer(type)
  local kind = type.kind
  return function(vector, row, value)
    if not is_moment(value) or istype(Time, value) ~= (kind == TIME) then return false end
    if kind ~= ZONED and value._offset ~= 0 or kind == DATE and value._ticks ~= 0 then return false end
    store(kind, vector.integers, row, value)
    return true
  end
end

return moment
