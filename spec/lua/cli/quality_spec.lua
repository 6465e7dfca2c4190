local support = require "spec.support"

local folder = support.folder(before_each, after_each)

local function succeeds(command)
  local result = folder:shell(command)
  assert.equal(0, result.status, result.stderr)
  return result.stdout, result.stderr
end

local function fails(status, command, ...)
  local result = folder:shell(command)
  assert.equal(status, result.status, result.stderr)
  support.contains(result.stderr, ...)
end

describe("tideway discover", function()
  it("lists values by frequency, and leaves misspellings to a person", function()
    folder:write("in.csv", "Country\n australia\n" .. ("Australia\n"):rep(9) .. 'India\nIndia\nAustrlia\n""\n')
    support.contains(
      succeeds "tideway discover in.csv country",
      "13 rows with a value, 3 distinct",
      [[
version(1)

domain "Country" {
  values = {
    "Australia", -- 10
    "India", -- 2
  },
  corrections = {
    -- ["Austrlia"] = "Australia", -- 1 against 10
  },
}
]]
    )
  end)

  it("takes no other number for a misspelling, and says what it leaves out", function()
    folder:write("in.csv", "Road\n" .. ("Long Route 66\n"):rep(9) .. "Long Route 68\nZ\n")
    support.contains(
      succeeds "tideway discover in.csv Road --limit 2",
      '\n    "Long Route 68", -- 1\n    -- and 1 more'
    )
  end)

  it("drafts a file that loads and knows every value, whatever the text", function()
    folder:write("in.csv", 'Odd "name"\n"a""}, error() --"\n"two\nlines"\nC:\\new\n]]\n\0271\n\u{202E}x\n😀\n')
    succeeds [[tideway discover in.csv 'Odd "name"' > rules.lua]]
    support.contains(select(2, succeeds "tideway cleanse rules.lua in.csv"), "Correct       7")
  end)

  it("names the near column", function()
    folder:write("in.csv", "Country\n")
    fails(1, "tideway discover in.csv Contry", 'Did you mean "Country"?')
    support.contains(succeeds "tideway discover in.csv Country", "0 rows")
  end)
end)

describe("tideway cleanse", function()
  before_each(function()
    folder:write(
      "rules.lua",
      [[domain "Country" { values = { "India", "United Kingdom" }, corrections = { England = "United Kingdom" },
        rules = { rule("Long enough", length_at_least(5)) } }]]
    )
    folder:write("in.csv", "Id,country\n1,India\n2,England\n3,USA\n")
  end)

  it("checks the columns named like domains, and counts the statuses", function()
    local rows, counts = succeeds "tideway cleanse rules.lua - < in.csv"
    support.contains(rows, "\n2,United Kingdom,England,Corrected,", "\n3,USA,USA,Invalid,")
    support.contains(counts, "Correct       1\nCorrected     1\nUnknown       0\nSuggested     0\nInvalid       1\n")
  end)

  it("sets rejected rows aside", function()
    local _, counts = succeeds "tideway cleanse rules.lua in.csv -o out.csv --rejects bad.csv"
    assert.is_nil(folder:read("out.csv"):find "USA")
    support.contains(folder:read "bad.csv", "3,USA,4,", "Long enough")
    support.contains(counts, "Rejected      1")
    support.contains(select(2, succeeds "tideway cleanse rules.lua in.csv --reject Corrected"), "Rejected      2")
  end)

  it("asks which column goes with which domain", function()
    folder:write("in.csv", "Id\tShipTo\n1\tEngland\n")
    fails(1, "tideway cleanse rules.lua in.csv --delimiter tab", "--column", "Columns: Id, ShipTo", "Domains: Country")
    support.contains(
      succeeds "tideway cleanse rules.lua in.csv --delimiter tab --column 'ShipTo = Country'",
      "1,United"
    )
  end)
end)

describe("tideway profile", function()
  before_each(function() folder:write("in.csv", "Zip;City;Price\n1;Bonn;1,5\n1;Köln;2,5\n2;Ulm;NA\n") end)
  local command = "tideway profile in.csv --delimiter ';' --locale de-DE --null NA --columns 'Price double' "

  it(
    "prints tables",
    function()
      support.contains(
        succeeds(command .. "--dependency 'Zip -> City' --key 'Zip, City'"),
        "3 rows",
        "Zip -> City",
        "Zip, City"
      )
    end
  )

  it("writes JSON and HTML", function()
    succeeds(command .. "-o p.json && " .. command .. "-o p.html")
    support.contains(folder:read "p.json", '"mean": 2,')
    support.contains(folder:read "p.html", "<!DOCTYPE html>", "Köln")
  end)

  it("refuses a wrong call and a missing file", function()
    fails(2, command .. "--skip x", "--skip takes a whole number")
    fails(1, "tideway profile absent.csv", "absent.csv")
  end)
end)
