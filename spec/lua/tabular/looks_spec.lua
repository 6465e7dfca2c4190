local support = require "spec.support"

describe("undeclared text", function()
  local folder = support.folder(before_each, after_each)
  before_each(function() folder:write("in.csv", "A,B\n1,2\n10,3\nn/a,4\n9,5\n") end)
  local READ = 'tw.read_csv("in.csv")'

  it("that is mostly numbers is not used as numbers", function()
    folder:fails(READ .. ':derive "C = A + B"', "looks like numbers")
    folder:fails(READ .. ':sort "A"', "looks like numbers")
  end)

  it("that looks like numbers is not sorted, whatever its source", function()
    folder:write("in.json", '[{"A":9,"B":{"C":"10"}}]')
    folder:write("in.txt", "10\n 9\n")
    folder:write("money.csv", "A;B\n$9.00;9,50 €\n(10.00);10,00 €\n")
    folder:succeeds(READ .. ':write_excel "in.xlsx"; tw.run()')
    for _, source in ipairs {
      'tw.read_json "in.json"',
      'tw.read_json("in.json", { columns = "A = B.C" })',
      'tw.read_excel "in.xlsx"',
      'tw.read_fixed("in.txt", { columns = "A", widths = { 2 } })',
      'tw.read_csv "money.csv"',
      'tw.read_csv("money.csv"):select "A = B"',
      READ .. ':derive "A = TRIM(B)"',
    } do
      folder:fails(source .. ':sort "A"', "looks like numbers")
    end
    assert.equal("A\n9\n", folder:csv 'tw.read_json("in.json", { columns = "A string" }):sort "A"')
  end)
end)
