local support = require "spec.support"

local SPLIT = 'local big, rest = tw.rows("N int", { { 1 }, { 20 }, {}, { 0 } }):split "20 / N < 5";'

describe("split", function()
  local folder = support.folder(before_each, after_each)

  it("fails on a row in a branch that nothing reads, and names its condition", function()
    folder:fails(SPLIT .. "rest:discard(); tw.run()", 'split: literal rows, row 2: meets "20 / N < 5"', "branch 1")
    folder:fails(SPLIT .. "big:discard(); tw.run()", "row 1: meets none of the conditions")
  end)

  it(
    "has errors, and counts its branches as written",
    function()
      assert.equal(
        "N,ErrorLine\n0,4\n4\t3\t1\t0\n",
        folder:succeeds(SPLIT .. [[
      big:discard(); rest:discard(); rest.errors:select({ "N", "ErrorLine" }):write_csv "bad.csv"
      local step = tw.run().steps.split
      io.write(io.open("bad.csv"):read "*a"); print(step.read, step.written, step.rejected, step.filtered)]])
      )
    end
  )

  it(
    "gives an unread branch to the rejects",
    function()
      support.contains(folder:csv(SPLIT .. "rest:discard(); tw.rejects { limit = 9 }"), "whose branch nothing reads")
    end
  )
end)
