local support = require "spec.support"

describe("variables", function()
  local folder = support.folder(before_each, after_each)

  it("are assigned by an Expression Task as it is written in SSIS", function()
    local age = folder:succeeds [[
      tw.eval '@[User::Age] = DATEDIFF("YY", (DT_DBTIMESTAMP)"01/01/1999", GetDate())'
      print(tw.vars.Age, tw.eval "@Age == @[User::Age]")]]
    assert.equal(os.date "%Y" - 1999 .. "\ttrue\n", age)
  end)

  it(
    "keep the exact type that an assignment gave",
    function()
      assert.equal(
        "0.30\t2024-03-01 00:00:00\ttrue\n",
        folder:succeeds [[
      tw.eval "@a = 0.10"; tw.eval '@d = (DT_DBDATE)"2024-02-29"'; tw.eval "@n = NULL(DT_I4)"
      print(tw.eval "@a + 0.2", tw.eval 'DATEADD("d", 1, @d)', tw.eval "ISNULL(@n + 1)")]]
      )
    end
  )

  it("are text, never code, and have the value that they had when the step was declared", function()
    local script = [[
      for _, text in ipairs { 'a" + "b', "c" } do
        tw.vars.Tag = text
        tw.rows("x int", { { 1 } }):derive "Tag = @[User::Tag]":write_csv(#text .. ".csv")
      end
      tw.run()]]
    folder:succeeds(script)
    assert.equal('x,Tag\n1,"a"" + ""b"\n', folder:read "7.csv")
    assert.equal("x,Tag\n1,c\n", folder:read "1.csv")
  end)

  it("include the system's, which cannot be assigned", function()
    assert.equal("job\t38\n", folder:succeeds 'print(tw.eval "@PackageName", tw.eval "LEN(@ExecutionInstanceGUID)")')
    folder:fails('tw.eval "@[System::UserName] = 1"', "job.lua:1:", "cannot be assigned")
  end)

  it(
    "are suggested when misspelt",
    function() folder:fails('tw.vars.Region = "EU"; tw.eval "@region"', "did you mean @[User::Region]?") end
  )

  it(
    "give one time to a whole run",
    function()
      assert.equal(
        "1\n",
        folder:succeeds [[
      local rows = tw.rows("x", { { "a" } }):derive "A = GETDATE()":derive "B = GETDATE()":filter "A == B":collect()
      print(#rows)]]
      )
    end
  )
end)

describe("tideway eval", function()
  local folder = support.folder(before_each, after_each)

  it("prints the value, or NULL", function()
    assert.same({ status = 0, stdout = "-3\n", stderr = "" }, folder:shell "tideway eval -- '-1 - 2'")
    assert.equal("NULL\n", folder:shell("tideway eval 'NULL(DT_I4)'").stdout)
    assert.equal("1234.50\n", folder:shell([[tideway eval --locale de-DE '(DT_NUMERIC,9,2)"1.234,5"']]).stdout)
  end)

  it("exits with 1 on a bad expression", function()
    local result = folder:shell "tideway eval '1 = 1'"
    assert.same({ 1, "" }, { result.status, result.stdout })
    support.contains(result.stderr, "==", "  1 = 1\n    ^")
  end)
end)
