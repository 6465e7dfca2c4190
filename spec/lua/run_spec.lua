local support = require "spec.support"

describe("tw.run", function()
  local folder = support.folder(before_each, after_each)
  local READ = 'local s = tw.read_csv("in.csv", { columns = "a int" })\n'

  before_each(function() folder:write("in.csv", "a\n1\n2\n3\n4\n") end)

  it("gives each reader of a stream all of its rows", function()
    folder:succeeds(READ .. [[
      s:filter("a > 2"):derive("a = a * 10"):write_csv "high.csv"
      s:filter("a <= 2"):write_csv "low.csv"
      s:write_csv "all.csv"
      tw.run()]])
    assert.equal("a\n30\n40\n", folder:read "high.csv")
    assert.equal("a\n1\n2\n", folder:read "low.csv")
    assert.equal("a\n1\n2\n3\n4\n", folder:read "all.csv")
  end)

  it("reports counts that add up, by name and in order", function()
    folder:write("in.csv", "a\n1\n2\nx\n3\n4\n")
    assert.equal(
      "read_csv 5 4 0 1\nfilter 4 3 1 0\nfilter 2 3 2 1 0\nBig ones 2 2 0 0\n",
      folder:succeeds(READ .. [[
      s:filter("a > 1"):filter("a > 2"):write_csv("out.csv"):named "Big ones"
      s.errors:discard()
      local report = tw.run()
      assert(report.ok and report.seconds >= 0)
      for _, step in ipairs(report.steps) do
        assert(report.steps[step.name] == step)
        if step.kind ~= "discard" then
          print(table.concat({ step.name, step.read, step.written, step.filtered, step.rejected }, " "))
        end
      end]])
    )
  end)

  it(
    "uses a step's name in messages",
    function()
      folder:fails(
        READ .. 's:derive("b = 1 / (a - 2)"):named("Unit price"):discard(); tw.run()',
        "Unit price",
        "line 3"
      )
    end
  )

  it(
    "runs only what was declared since the last run, and reads a source again",
    function()
      assert.equal(
        "a\n1\na\n4\n",
        folder:succeeds(READ .. [[
      s:filter("a == 1"):write_csv "-"; tw.run()
      s:filter("a == 4"):write_csv "-"; tw.run()]])
      )
    end
  )

  it(
    "keeps its output in order with the script's own",
    function()
      assert.equal(
        "before\na\n1\nafter\n",
        folder:succeeds(READ .. 'print "before"; s:limit(1):write_csv "-"; tw.run(); print "after"')
      )
    end
  )

  it("raises an error that carries the report, and clears what was waiting", function()
    assert.equal(
      "a\n1\n",
      folder:succeeds(READ .. [[
      s:derive("b = 1 / (a - 2)"):write_csv "never.csv"
      local ok, problem = pcall(tw.run)
      assert(not ok and problem.report.steps.derive and not problem.report.ok and tostring(problem):find "line 3")
      s:limit(1):write_csv "-"
      tw.run()]])
    )
    assert.is_nil(folder:read "never.csv")
  end)

  it(
    "does not count the rows that a failure cut off as filtered",
    function()
      assert.equal(
        "0\n",
        folder:succeeds(READ .. [[
      s:derive("b = 1 / (a - 2)"):write_csv "never.csv"
      print(select(2, pcall(tw.run)).report.steps.derive.filtered)]])
      )
    end
  )

  it("must be called before the script ends", function()
    folder:fails(READ .. 's:write_csv "out.csv"', "job.lua:2", "tw.run")
    assert.is_nil(folder:read "out.csv")
  end)

  it(
    "suggests a step for a misspelt one",
    function() folder:fails(READ .. 's:fliter "a > 1"', "job.lua:2", "fliter", "filter") end
  )

  it("works from a plain luajit", function()
    folder:script(READ .. 's:limit(1):write_csv "-"; tw.run()')
    local result = folder:shell(support.luajit .. " job.lua")
    assert.same({ status = 0, stdout = "a\n1\n", stderr = "" }, result)
  end)
end)
