local support = require "spec.support"

local ROWS = 'local s = tw.rows({ "N int", "Text" }, { { 1, "é\\n" }, { 200 }, { 0, "x" } });'

describe("count", function()
  local folder = support.folder(before_each, after_each)

  it(
    "sees every row, whatever follows it",
    function()
      assert.equal(
        "3\t2\n",
        folder:succeeds("tw.settings { block_size = 16 };" .. ROWS .. [[
      s:count("All"):limit(1):discard()
      s:filter("N > 0"):count "Some"
      tw.run(); print(tw.vars.All, tw.vars.Some)]])
      )
    end
  )

  it(
    "sets nothing if the run fails",
    function()
      assert.equal(
        "false\tnil\n",
        folder:succeeds(ROWS .. 's:count("All"):derive("X = 1 / N"):discard(); print((pcall(tw.run)), tw.vars.All)')
      )
    end
  )
end)

describe("peek", function()
  local folder = support.folder(before_each, after_each)

  it("shows the first rows and passes all on", function()
    local result = folder:run(ROWS .. "print(#s:peek(2):collect())")
    assert.equal("3\n", result.stdout)
    assert.equal(
      "peek at job.lua:1: 2 rows\n  N  Text\nint  string\n---  ------\n  1  é\\n\n200  NULL\n\n",
      result.stderr
    )
  end)

  it(
    "shows a short stream, with nothing after it",
    function() support.contains(folder:run(ROWS .. "s:peek(); tw.run()").stderr, "3 rows", "  0  x\n") end
  )
end)
