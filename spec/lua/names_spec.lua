local support = require "spec.support"

describe("a column's name", function()
  local folder = support.folder(before_each, after_each)

  it("matches a header that is wrapped, or spaced in another way", function()
    folder:write("in.csv", '"Order\r\nNo",Net\194\160Price,Qty\194\160,Unit  Cost\n1,2,3,4\n')
    local sum = [=[
      tw.read_csv("in.csv", { columns = { "[Order No] int", "[Net Price] int", "Qty int", "[Unit Cost] int" } })
        :derive("S = [Order No] + [Net Price] + Qty + [Unit Cost]"):select "S"
    ]=]
    assert.equal("S\n10\n", folder:csv(sum))
  end)
end)
