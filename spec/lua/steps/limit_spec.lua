local support = require "spec.support"

describe("limit", function()
  local folder = support.folder(before_each, after_each)
  local READ = 'tw.settings { block_size = 256, threads = 4 }; local s = tw.read_csv("in.csv", { columns = "a int" })\n'

  before_each(function() folder:write("in.csv", support.lines("a", 5000, tostring)) end)

  for _, count in ipairs { 0, 1, 1234, 5000, 6000 } do
    it("passes the first " .. count .. " rows", function()
      local expected = support.lines("a", math.min(count, 5000), tostring)
      support.same_text(expected, folder:csv(READ .. ("s:limit(%d)"):format(count)), "limit")
    end)
  end

  it("counts the rows that reach it", function()
    assert.equal("a\n1000\n2000\n", folder:csv(READ .. 's:filter("a % 1000 == 0"):limit(2)'))
  end)

  it("stops an endless source", function()
    folder:script 'tw.read_csv("-"):limit(2):write_csv "-"; tw.run()'
    assert.equal("y\ny\ny\n", folder:shell("yes | tideway run job.lua").stdout)
  end)

  it("ignores a bad row beyond it, but not one before", function()
    folder:write("in.csv", "a\n1\n2\nx\n4\n")
    assert.equal("a\n1\n2\n", folder:csv(READ .. "s:limit(2)"))
    folder:fails(READ .. "s:limit(3):discard(); tw.run()", "line 4")
  end)

  it("does not starve another reader of the source", function()
    assert.equal("a\n1\n", folder:csv(READ .. 's:write_csv "all.csv"; s:limit(1)'))
    support.same_text(folder:read "in.csv", folder:read "all.csv", "all.csv")
  end)

  it("offers the other rows as .rest", function()
    assert.equal("a\n4999\n5000\n", folder:csv(READ .. "local first = s:limit(4998); first:discard(); first.rest"))
  end)

  it("refuses a count that is negative or not whole", function()
    folder:fails(READ .. "s:limit(-1)", "job.lua:2")
    folder:fails(READ .. "s:limit(1.5)", "job.lua:2")
  end)
end)
