-- tw.calendar: a date dimension.
local Builder = require "tideway.builder"
local C = require "tideway.c"
local errors = require "tideway.errors"
local ffi = require "ffi"
local events = require "tideway.events"
local locale = require "tideway.locale"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"
local types = require "tideway.types"
local values = require "tideway.values"

---@class tideway
local tw = {}

-- An ISO week belongs to the year of its Thursday.
local THURSDAY = 'DATEADD("day", 4 - Day_Of_Week, Date)'

local ATTRIBUTES = {
  "Date_Key = YEAR(Date) * 10000 + MONTH(Date) * 100 + DAY(Date)",
  "Date = Date",
  "Year = YEAR(Date)",
  'Quarter = DATEPART("quarter", Date)',
  "Month = MONTH(Date)",
  'Month_Name = FORMAT(Date, "MMMM")',
  "Day = DAY(Date)",
  'Day_Of_Year = DATEPART("dayofyear", Date)',
  'Day_Of_Week = (DATEPART("weekday", Date) + 5) % 7 + 1',
  'Day_Name = FORMAT(Date, "dddd")',
  ('ISO_Week = (DATEPART("dayofyear", %s) + 6) / 7'):format(THURSDAY),
  ("ISO_Year = YEAR(%s)"):format(THURSDAY),
  "Is_Weekend = Day_Of_Week > 5",
}

local function day_of(which, value, locale_name)
  if value == nil then errors.raise 'calendar takes two dates, as in tw.calendar("2024-01-01", "2024-12-31")' end
  local text = values.to_text(value) --[[@as string]]
  local fields = { from = types.STRING, to = types.DATE, not_null = true }
  fields.locale = locale.handle(locale_name, "calendar")
  return Builder.briefly(function(builder)
    local work, vector = builder:struct("tw_work", { builder.arena, 1 }), builder:zeroed("tw_vector", 1)
    vector.texts = builder:struct("tw_text", builder:text(text))
    local rows = C.tw_all_rows(builder.arena, 1)
    builder.need(rows.index ~= nil and C.tw_convert(builder:conversion("calendar", fields), work, vector, rows, vector))
    if work.faults ~= nil then
      errors.raise("calendar: the %s day, %s, is %s", which, errors.quote(text), ffi.string(work.faults[0].reason))
    end
    return tonumber(vector.integers[0])
  end)
end

---A row for each day from `first` to `last`, with its key and the usual attributes.
---@param first any a date, or text such as "2024-01-01"
---@param last any
---@param given? { locale?: string }
---@return tideway.Stream
function tw.calendar(first, last, given)
  given = options.check("calendar", { locale = "string" }, given)
  local from, to = day_of("first", first, given.locale), day_of("last", last, given.locale)
  if from > to then
    errors.raise("calendar: the first day, %s, is after the last, %s", tostring(first), tostring(last))
  end
  local days = plan.add {
    kind = "calendar",
    internal = true,
    schema = { { name = "Date", type = types.DATE } },
    produces = true,
    build = function(step, builder)
      local range = builder:struct("tw_days", { from, to, builder:origin("calendar", "day") })
      return C.tw_days_init(step, range, builder.error)
    end,
  }
  local order = {}
  for i, phrase in ipairs(ATTRIBUTES) do
    order[i] = phrases.assignment(phrase)
  end
  local described = days:derive(ATTRIBUTES, given)
  local calendar = described:select(order)
  described.node.internal, calendar.node.kind = true, "calendar"
  events.emit("used", calendar.node) -- to the script it is a source
  return calendar
end

return tw
