local support = require "spec.support"

describe("a writer's patterns", function()
  local folder = support.folder(before_each, after_each)
  before_each(function() folder:write("in.csv", "Date,Net Price,Note\n2024-03-05,1234.5,a\n,,b\n") end)
  local function script(options)
    local source = 'tw.read_csv("in.csv", { columns = { "Date date", "Net Price decimal(9,2)" } })'
    return ('%s:write_csv("-", { header = false, %s }); tw.run()'):format(source, options)
  end

  it("shape dates and numbers", function()
    for options, first in pairs {
      ['formats = { "Date dd/MM/yyyy", "[Net Price] #,##0.00" }'] = '05/03/2024,"1,234.50",a',
      ['formats = { "date d MMM yyyy", "Net Price 0 EUR" }'] = "5 Mar 2024,1235 EUR,a",
      ['columns = "Date date(yyyyMMdd)"'] = "20240305,1234.50,a",
      ['formats = "Date d", locale = "de-DE"'] = '05.03.2024,"1234,50",a',
    } do
      assert.equal(first .. "\n,,b\n", folder:succeeds(script(options)))
    end
  end)

  it("are checked before any row moves", function()
    folder:fails(script 'formats = "Dat d"', 'Did you mean "Date"')
    folder:fails(script 'formats = "Net Price"', "needs a column and a pattern")
    folder:fails(script 'formats = "Note N2"', "is text")
    folder:fails(script 'formats = "Net Price Q"', '"Net Price"', "not a standard number pattern")
    folder:fails(script 'formats = { "Date d", "Date D" }', "two patterns")
  end)

  it("are refused in the spelling of Excel, SQL or strftime", function()
    folder:fails(script 'formats = "Date DD/MM/YYYY"', "capital Y or D")
    folder:fails(script 'formats = "Date dd/mm/yyyy"', "months and minutes")
    folder:fails(script 'formats = "Date yyyy-MM-dd HH:MM"', "months and minutes")
    folder:fails(script 'formats = "Date HH:mm:SS"', "capital S")
    folder:fails(script 'formats = "Date %Y-%m-%d"', "strftime")
    folder:fails('tw.date(2024, 3, 5):format "YYYY"', "capital Y or D")
    assert.equal("DD 05,1234.50,a\n,,b\n", folder:succeeds(script [[formats = "Date 'DD' dd"]]))
  end)
end)
