local support = require "spec.support"

describe("a call", function()
  local folder = support.folder(before_each, after_each)
  before_each(function() folder:write("in.csv", "A,B\n1,2\n10,3\nn/a,4\n9,5\n") end)
  local READ = 'tw.read_csv("in.csv")'

  it("is refused with an argument too many", function()
    folder:fails(READ .. ':select("A", "B")', 'select takes one argument, so "B" is too many', '{ "A", "B" }')
    folder:fails(READ .. ':drop("A", "B")', "too many")
    folder:fails(READ .. ":limit(1, 2)", "2 is too many")
    folder:fails(READ .. ':sort("A", "B")', '{ "A", "B" }')
    folder:fails(READ .. ':select "A, B"', '{ "A", "B" }')
    folder:fails(READ .. ':derive { Total = "A + B" }', "list of phrases")
    folder:fails([[tw.knowledge_base 'domain "D" { rules = { rule("r", contains("a", "b")) } }']], "one operand")
  end)
end)
