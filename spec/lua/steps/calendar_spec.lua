local support = require "spec.support"

describe("tw.calendar", function()
  local folder = support.folder(before_each, after_each)

  it("agrees with the C library", function()
    local header =
      "Date_Key,Date,Year,Quarter,Month,Month_Name,Day,Day_Of_Year,Day_Of_Week,Day_Name,ISO_Week,ISO_Year,Is_Weekend"
    local expected = support.lines(header, 10958, function(i)
      local time = 946684800 + (i - 1) * 86400
      local day = os.date("!*t", time)
      local format = ("!%%Y%%m%%d,%%F,%%Y,%d,%d,%%B,%d,%d,%%u,%%A,%d,%%G,%s"):format(
        math.ceil(day.month / 3),
        day.month,
        day.day,
        day.yday,
        tonumber(os.date("!%V", time)),
        day.wday % 7 < 2 and "True" or "False"
      )
      return os.date(format, time)
    end)
    support.same_text(expected, folder:csv 'tw.calendar("2000-01-01", "2029-12-31")', "calendar")
  end)

  it(
    "names days and months by locale",
    function()
      assert.equal(
        "Month_Name,Day_Name\nMärz,Freitag\n",
        folder:csv 'tw.calendar("2024-03-01", "01.03.2024", { locale = "de-DE" }):select "*_Name"'
      )
    end
  )

  it("refuses a bad range", function()
    folder:fails('tw.calendar("2024-02-30", "2024-03-01")', 'the first day, "2024-02-30", is not a date')
    folder:fails('tw.calendar("2024-03-02", "2024-03-01")', "is after the last")
  end)
end)
