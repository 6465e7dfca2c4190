local expression = require "tideway.expression"
local support = require "spec.support"

describe("FORMAT and PARSE_DATE", function()
  local folder = support.folder(before_each, after_each)

  it("give what the manual says", function()
    local count = 0
    for source, expected in support.read("docs/formats.md"):gmatch "\n| `([%u_]+%b())` | `(.-)` |" do
      assert.equal(expected, expression.evaluate(source))
      count = count + 1
    end
    assert.equal(4, count)
  end)

  it("follow the culture in dates", function()
    for arguments, expected in pairs {
      ['"d", "de-DE"'] = "05.03.2024",
      ['"g", "en-GB"'] = "05/03/2024 14:07",
      ['"dd/MM", "de-DE"'] = "05.03",
      ['"d MMMM", "pl-PL"'] = "5 marca",
      ['"MMMM", "pl-PL"'] = "marzec",
      ['"tt t", "ja-JP"'] = "午後 午",
      ['"R", "fi-FI"'] = "Tue, 05 Mar 2024 14:07:09 GMT",
    } do
      assert.equal(expected, expression.evaluate('FORMAT((DT_DBTIMESTAMP)"2024-03-05 14:07:09", ' .. arguments .. ")"))
    end
  end)

  it("default to the script's locale", function()
    local script = [[tw.settings { locale = "de-DE" }; print(tw.eval 'FORMAT(1234.5, "N1")')]]
    assert.equal("1.234,5\n", folder:succeeds(script))
  end)

  it("read as much as the pattern has", function()
    for arguments, expected in pairs {
      ['"5 März 2024", "d MMMM yyyy", "de-DE"'] = "2024-03-05",
      ['"05/03/2024", "dd/MM/yyyy", "de-DE"'] = "2024-03-05",
      ['"05.03.2024", "d", "de-DE"'] = "2024-03-05",
      ['"2024 午後 2", "yyyy tt h", "ja-JP"'] = "2024-01-01 14:00:00",
      ['"20240305 14", "yyyyMMdd HH"'] = "2024-03-05 14:00:00",
      ['"20240305 14 +02:00", "yyyyMMdd HH zzz"'] = "2024-03-05 14:00:00+02:00",
    } do
      assert.equal(expected, expression.evaluate("PARSE_DATE(" .. arguments .. ")"))
    end
  end)

  it("take patterns and cultures from columns", function()
    folder:write(
      "in.csv",
      'T,P,C\n1.5.2024,d.M.yyyy,de-DE\n5/1/2024,d,en-US\n" ",d,en-US\nx,,en-US\nx,d,en-US\nx,h,en-US\nx,d,zz\n'
    )
    local derived =
      [[tw.read_csv("in.csv"):derive({ 'D = FORMAT(PARSE_DATE(T, P, C), "MMMM", C)' }, { on_error = "null" })]]
    assert.equal("D\nMai\nMay\n\n\n\n\n\n", folder:csv(derived .. ':select "D"'))
    folder:fails(
      [[tw.read_csv("in.csv"):derive 'D = PARSE_DATE(T, P, C)':write_csv "o.csv"; tw.run()]],
      "not a timestamp"
    )
    folder:fails([[tw.read_csv("in.csv"):derive 'D = PARSE_DATE(T, "dd/mm/yyyy", C)']], "months and minutes")
  end)
end)
