local support = require "spec.support"

describe("a file", function()
  local folder = support.folder(before_each, after_each)

  it("is not read with a title of several cells for its header", function()
    for text, line in pairs {
      ["Sales May,,Page 1\nItem,Qty,Price\na,1,2.5\n"] = 2,
      ["Customer,Acme,\nPeriod,May,\n,,\nItem,Qty,Price\na,1,2.5\n"] = 4,
      ["Report for May, 2024\n\nName,Amount\nAda,1\n"] = 3,
      ["Account:,Main\nFrom:,May\n\nDate,Amount\n2024-01-01,5\n"] = 4,
    } do
      folder:write("in.csv", text)
      folder:fails('tw.read_csv "in.csv"', "below a title, on line " .. line)
    end
    folder:write("in.csv", ",A,B\nx,1,n/a\ny,1,2\n")
    assert.equal("Column1,A,B\nx,1,n/a\ny,1,2\n", folder:csv 'tw.read_csv "in.csv"')
  end)

  it("does not lose its first row to a header that it lacks", function()
    folder:write("in.csv", "1001,Ada,2024-05-01\n1002,Bob,2024-05-02\n")
    folder:fails('tw.read_csv "in.csv"', "line 1 looks like data", "header = false")
    assert.equal("1001\n1002\n", folder:csv 'tw.read_csv("in.csv", { skip = 0 }):select "1001"')
    folder:write("in.csv", "Item,2023,2024\na,1,2\n")
    assert.equal("2024\n2\n", folder:csv 'tw.read_csv("in.csv"):select "2024"')
  end)
end)
