local support = require "spec.support"

describe("tonumber", function()
  local folder = support.folder(before_each, after_each)

  it("takes a decimal, in scripts and in rule files", function()
    local printed = folder:succeeds 'print(tonumber(tw.decimal "19.90"), tonumber "x", tonumber("ff", 16))'
    assert.equal("19.9\tnil\t255\n", printed)
    local rules = [[
      domain "D" { type = "decimal(9,2)", rules = { rule("r", function(v) return tonumber(v) > 1 end) } }
    ]]
    assert.equal("Unknown", select(2, require("tideway").knowledge_base(rules):check("D", "10")))
    local source = 'tw.source { columns = "P", rows = function() math.floor(tw.decimal(1)) end }'
    folder:fails(source .. ":discard(); tw.run()", ":tonumber()")
  end)
end)
