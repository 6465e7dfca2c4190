local support = require "spec.support"

describe("write_csv", function()
  local folder = support.folder(before_each, after_each)

  it(
    "quotes only where it must",
    function()
      assert.equal(
        '"a,b",c\nno need,"x,y"\n"q""q","l\nl"\n"",\n"r\rr",z\n',
        folder:csv [[
      tw.rows({ "[a,b] string", "c string" }, { { "no need", "x,y" }, { 'q"q', "l\nl" }, { "" }, { "r\rr", "z" } })]]
      )
    end
  )

  it("doubles quotes however thick they lie", function()
    local csv = support.lines("a", 3000, function(i)
      local text = ("x"):rep(i % 37)
      for place = 0, 11 do
        text = text .. (bit.band(bit.rshift(i, place), 1) == 1 and '""' or string.char(97 + place))
      end
      return '"' .. text:rep(1 + i % 4) .. '"'
    end)
    folder:write("in.csv", csv)
    for _, portable in ipairs { "false", "true" } do
      local script = 'require("tideway.c").tw_cpu_use_portable(%s); tw.read_csv "in.csv"'
      support.same_text(csv, folder:csv(script:format(portable)))
    end
  end)

  it("writes the header when there are no rows", function() assert.equal("a\n", folder:csv 'tw.rows("a int", {})') end)

  it(
    "quotes for the delimiter in use, typed values too",
    function()
      assert.equal(
        'a.b\nx,y."1.50"\n',
        folder:succeeds [[
      tw.rows({ "a string", "b decimal(5,2)" }, { { "x,y", "1.5" } }):write_csv("-", { delimiter = "." }); tw.run()]]
      )
    end
  )

  it(
    "leaves the header out on request",
    function()
      assert.equal("1\n", folder:succeeds 'tw.rows("a int", { { 1 } }):write_csv("-", { header = false }); tw.run()')
    end
  )

  it(
    "takes a quote, a line end and a word for NULL, which it keeps apart from the same text",
    function()
      assert.equal(
        "a\r\nNA\r\n'NA'\r\n'x,y'\r\n",
        folder:succeeds [[
      local rows = tw.rows("a string", { {}, { "NA" }, { "x,y" } })
      rows:write_csv("-", { quote = "'", line_end = "\r\n", null = "NA" })
      tw.run()]]
      )
    end
  )

  it("replaces the file that it reads", function()
    folder:write("data.csv", "a\n1\n2\n")
    folder:succeeds 'tw.read_csv("data.csv", { columns = "a int" }):derive("a = a * 2"):write_csv "data.csv"; tw.run()'
    assert.equal("a\n2\n4\n", folder:read "data.csv")
    assert.same({ "data.csv", "job.lua" }, folder:list())
  end)

  it("keeps a private file private", function()
    folder:shell "echo old > out.csv && chmod 600 out.csv"
    folder:succeeds 'tw.rows("a int", { { 1 } }):write_csv "out.csv"; tw.run()'
    assert.equal("600\n", folder:shell("stat -c %a out.csv").stdout)
  end)

  it("writes through a symbolic link", function()
    folder:shell "echo old > real.csv && ln -s real.csv out.csv"
    folder:succeeds 'tw.rows("a int", { { 1 } }):write_csv "out.csv"; tw.run()'
    assert.equal("a\n1\n", folder:read "real.csv")
  end)

  it(
    "refuses two destinations on one file, however it is spelt",
    function()
      folder:fails(
        'local s = tw.rows("a int", {}); s:write_csv "out.csv"; s:write_csv "./out.csv"; tw.run()',
        "out.csv"
      )
    end
  )

  it(
    "refuses a misspelt option",
    function() folder:fails('tw.rows("a int", {}):write_csv("-", { haeder = false })', "haeder", "header") end
  )

  describe("leaves the old output whole, and nothing else behind,", function()
    local COPY = [[
      local rows = tw.read_csv("in.csv", { columns = "a int" })
      rows:write_csv "new.csv"
      rows:write_csv "out.csv"
      tw.run()]]
    local many_rows = support.lines("a,b", 200000, function(i) return i .. ",some text" end)

    local function assert_untouched()
      assert.equal("yesterday\n", folder:read "out.csv")
      assert.same({ "in.csv", "job.lua", "out.csv" }, folder:list())
    end

    before_each(function()
      folder:write("out.csv", "yesterday\n")
      folder:write("in.csv", many_rows)
    end)

    it("after a bad last row", function()
      folder:write("in.csv", many_rows .. "x,y\n")
      folder:fails(COPY, "line 200002")
      assert_untouched()
    end)

    it("after a write that fails", function()
      folder:script(COPY)
      local result = folder:shell "ulimit -f 100 && tideway run job.lua"
      assert.equal(1, result.status)
      support.contains(result.stderr, ".csv", "too large")
      assert_untouched()
    end)

    it("when another destination cannot be made", function()
      folder:fails(COPY:gsub("new.csv", "in.csv/new.csv"), "in.csv/new.csv")
      assert_untouched()
    end)

    -- Once cat has handed over far more than a pipe holds, the run is under way; it cannot end while the pipe is open.
    it("after kill -9", function()
      folder:script((COPY:gsub("in.csv", "../pipe")))
      local result = folder:shell [[
        mkfifo ../pipe
        tideway run job.lua &
        exec 3> ../pipe
        cat in.csv >&3 && kill -9 $!
        wait $!]]
      assert.equal(128 + 9, result.status, result.stderr)
      assert_untouched()
    end)

    it("when the reader of standard output goes away", function()
      folder:script((COPY:gsub("new.csv", "-")))
      local result = folder:shell "{ tideway run job.lua; echo status $? >&2; } | head -n 1"
      support.contains(result.stderr, "status 1")
      assert_untouched()
    end)
  end)

  it("refuses the name of another format, and a word for a delimiter", function()
    local rows = 'tw.rows("A", { { "x" } })'
    folder:fails(rows .. ':write_csv "out.xlsx"', "write_excel")
    folder:fails(rows .. ':write_csv("-", { delimiter = "tab" })', [[write "\t"]])
  end)
end)

describe("a typed value", function()
  local folder = support.folder(before_each, after_each)

  it("is written in its own form, however it was spelt", function()
    for type, spellings in pairs {
      int = { ["07"] = "7", ["-0"] = "0", ["0"] = "0", ["+5"] = "5", ["-05"] = "-5", ["10"] = "10" },
      ["decimal(9,2)"] = {
        [".50"] = "0.50",
        ["00.50"] = "0.50",
        ["-0.00"] = "0.00",
        ["5"] = "5.00",
        ["-0.50"] = "-0.50",
      },
      ["decimal(9,0)"] = { ["5."] = "5" },
      date = { ["2024/01/05"] = "2024-01-05", ["2024-01-05"] = "2024-01-05" },
    } do
      for spelling, written in pairs(spellings) do
        assert.equal("x\n" .. written .. "\n", folder:csv(("tw.rows(%q, { { %q } })"):format("x " .. type, spelling)))
      end
    end
  end)
end)
