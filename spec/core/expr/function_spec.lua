local expression = require "tideway.expression"
local functions = require "scripts.functions"
local support = require "spec.support"

describe("the table of functions", function()
  for _, entry in ipairs(functions.list()) do
    it("has a true example of " .. entry.name, function()
      support.contains(entry.example, entry.name .. "(")
      assert.equal(entry.example_gives, expression.evaluate(entry.example))
    end)
  end

  it(
    "is what the manual shows",
    function() support.same_text(functions.page(), support.read(functions.PAGE), "the page is stale: run make docs") end
  )

  it("says what to write for a function of SQL or Excel", function()
    support.contains(select(2, pcall(expression.evaluate, "IIF(TRUE, 1, 2)")), "? a : b")
  end)
end)
