local support = require "spec.support"

local RULES = [[
domain "Country" {
  values = { "India", "United Kingdom", "Australia" },
  corrections = { England = "United Kingdom" },
  rules = { rule("At least 5 characters", length_at_least(5)), rule("No dot", does_not_contain ".") },
}
]]

describe("cleanse", function()
  local folder = support.folder(before_each, after_each)
  local KB = 'local kb = tw.knowledge_base "rules.lua"; '

  before_each(function()
    folder:write("rules.lua", RULES)
    folder:write("in.csv", "Id,Country\n1,India\n2,USA\n3,U.K.\n4,England\n5,Vatican City\n6,Austria\n7, india\n")
  end)

  it("puts the clean value in the column, and says what it found", function()
    local output = folder:csv(KB .. [[tw.read_csv("in.csv"):cleanse(kb, "Country")
      :select { "Country", "Country_Source", "Country_Status", "Record_Status" }:limit(5)]])
    assert.equal(
      table.concat({
        "Country,Country_Source,Country_Status,Record_Status",
        "India,India,Correct,Correct",
        "USA,USA,Invalid,Invalid",
        "U.K.,U.K.,Invalid,Invalid",
        "United Kingdom,England,Corrected,Corrected",
        "Vatican City,Vatican City,Unknown,Unknown\n",
      }, "\n"),
      output
    )
  end)

  it("adds its columns in order, names the rule, and does not apply a suggestion", function()
    local output = folder:csv(KB .. 'tw.read_csv("in.csv"):rename("To = Country"):cleanse(kb, "To = Country")')
    support.contains(output, "Id,To,To_Source,To_Status,To_Reason,To_Confidence,To_Suggestion,Record_Status\n")
    assert.matches("\n2,USA,USA,Invalid,[^\n]*At least 5 characters", output)
    assert.matches("\n6,Austria,Austria,Suggested,[^\n]*,Australia,Suggested\n", output)
  end)

  it("rejects the rows of a status and worse", function()
    local script = KB .. 'local s = tw.read_csv("in.csv"):cleanse(kb, "Country", { reject = "%s" }); s:discard(); '
    assert.equal("ErrorLine\n3\n4\n", folder:csv(script:format "Invalid" .. 's.errors:select("ErrorLine")'))
    assert.equal("ErrorLine\n3\n4\n6\n7\n", folder:csv(script:format "Unknown" .. 's.errors:select("ErrorLine")'))
    folder:fails(script:format "Invalid" .. "tw.run()", "in.csv, line 3", "column Country", '"USA"', "At least 5")
  end)

  it("gives the same rows whatever the threads, the blocks and the room for its cache", function()
    folder:write(
      "in.csv",
      support.lines("Country", 20000, function(i) return i % 3 == 0 and "England" or "v" .. i % 7000 end)
    )
    local script = "tw.settings { %s }; " .. KB .. 'tw.read_csv("in.csv"):cleanse(kb, "Country")'
    local expected = folder:csv(script:format "threads = 1")
    for _, settings in ipairs {
      "threads = 4, block_size = 500",
      'threads = 3, block_size = 4000, memory = "64KB"',
    } do
      support.same_text(expected, folder:csv(script:format(settings)), settings)
    end
  end)

  it("runs a Lua rule once for each distinct value", function()
    folder:write(
      "rules.lua",
      [[local seen = {}
      domain "V" { rules = { rule("Once", function(v)
        assert(not seen[v], "again"); seen[v] = true; return true end) } }]]
    )
    folder:write("in.csv", support.lines("V", 9000, function(i) return "v" .. i % 1000 end))
    local script = KB .. 'tw.settings { block_size = 700 }; tw.read_csv("in.csv"):cleanse(kb, "V"):distinct("V_Status")'
    assert.equal("V_Status\nUnknown\n", folder:csv(script .. ':select("V_Status")'))
  end)

  it("names the row on which a rule raised an error", function()
    folder:write(
      "rules.lua",
      'domain "Country" { rules = { rule("Odd", function(v) return v ~= "USA" or v.x.y end) } }'
    )
    folder:fails(
      KB .. 'tw.read_csv("in.csv"):cleanse(kb, "Country"):discard(); tw.run()',
      "in.csv, line 3",
      "rules.lua:1"
    )
  end)
end)
