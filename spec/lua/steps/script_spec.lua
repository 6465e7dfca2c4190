local support = require "spec.support"

local NUMBERS = 'tw.rows({ "n int", "s" }, { { 1, "a b" }, { 2 }, { 3, "c" } })'
local SETTINGS = { "threads = 1", "threads = 4, block_size = 64", "threads = 2, block_size = 3000" }

describe("script components", function()
  local folder = support.folder(before_each, after_each)

  describe("in place", function()
    it("add and change columns, by any spelling, without touching another reader's rows", function()
      folder:succeeds([[local s = ]] .. NUMBERS .. [[;
        s:script { add = { "t int", "d date(dd/MM/yyyy)" }, row = function(row)
          row.T, row.n, row.s = row.n * 2, nil, row.S and row.s:upper()
          if row.t == 2 then row.d = "05/01/2024" end
        end }:write_csv "a.csv"
        s:write_csv "b.csv"; tw.run()]])
      assert.equal("n,s,t,d\n,A B,2,2024-01-05\n,,4,\n,C,6,\n", folder:read "a.csv")
      assert.equal("n,s\n1,a b\n2,\n3,c\n", folder:read "b.csv")
    end)

    it("send rejected and misfit rows to errors as they came", function()
      local errors = folder:csv(NUMBERS .. [[:script { add = "t int not null", row = function(row)
        row.s = "changed"
        if row.n == 1 then row.t = 1.5 elseif row.n == 2 then row:reject("even", "n") end
      end }.errors:drop("ErrorReason")]])
      assert.equal("n,s,ErrorLine,ErrorColumn\n1,a b,1,t\n2,,2,n\n3,c,3,t\n", errors)
      folder:fails(
        NUMBERS .. ':script { row = function(row) row.n = "x" end }:discard(); tw.run()',
        'value "x"',
        ".errors"
      )
    end)

    it("reject a long id that Lua has rounded", function()
      for _, type in ipairs { "bigint", "decimal(20,0)" } do
        local script = 'tw.rows("n bigint", { { 99999999999999 } }):script { add = "m ' .. type .. '", row = '
          .. "function(row) row.m = %s end }:select 'm'"
        folder:fails(script:format "row.n * 1001" .. ":discard(); tw.run()", "lost its last digits", "tw.decimal")
        assert.equal("m\n100099999999998999\n", folder:csv(script:format "tw.decimal(row.n) * 1001"))
        assert.equal("m\n1000000000000000000\n", folder:csv(script:format "1e18"))
      end
    end)

    it("route rows to named outputs, which must be read", function()
      local script = "local s = "
        .. NUMBERS
        .. [[:script { outputs = { "odd", "never" },
        row = function(row) if row.n % 2 == 1 then row:route "odd" end end }; s:write_csv "even.csv";]]
      assert.equal("n,s\n1,a b\n3,c\n", folder:csv(script .. "s.odd"))
      assert.equal("n,s\n2,\n", folder:read "even.csv")
      folder:fails(script .. "tw.run()", "row 1", ".odd")
    end)

    it("work on wide rows, and let a column take a method's name", function()
      local output = folder:succeeds [[
        local columns, cells = { "copy", "Fill" }, { "x", "y" }
        for i = 3, 1000 do columns[i], cells[i] = "c" .. i .. " int", i end
        tw.rows(columns, { cells }):sink { row = function(row)
          local sum = 0
          for i = 3, 1000 do sum = sum + row["c" .. i] end
          print(sum, row.copy, row.Fill, type(row.fill), tw.row.copy(row).c1000)
        end }; tw.run()]]
      assert.equal("500497\tx\ty\tfunction\t1000\n", output)
    end)
  end)

  describe("that make rows", function()
    it("give any number for each row, more at the finish, and take back those of a rejected row", function()
      local output = folder:csv("local s = " .. NUMBERS .. [[:script { columns = "w",
        row = function(row, out)
          for word in (row.s or ""):gmatch "%S+" do out:add().w = word end
          if row.n == 3 then row:reject() end
        end,
        finish = function(out) out:add():fill { w = "end" } end }; s.errors:discard(); s]])
      assert.equal("w\na\nb\nend\n", output)
    end)

    it("fill outputs with columns of their own", function()
      local script = [[local s = tw.source { columns = "a int", outputs = { lines = { "b", "c date" } },
        rows = function(out) out:add().a = 1; out.lines:add():fill { "x", "2024-02-29" } end }; s:discard(); s.lines]]
      assert.equal("b,c\nx,2024-02-29\n", folder:csv(script))
    end)

    it("show a source's bad rows as text", function()
      local output = folder:csv [[local s = tw.source { columns = { "a int", "b int" }, rows = function(out)
        out:add():fill { "1" }; out:add():fill { "x", "2" }; out:add():fill { 3, 4, 5 }; out:add():fill { "", "6" }
      end }; s:write_csv "good.csv"; s.errors]]
      support.contains(
        output,
        "\nx,2,2,a,not a whole number\n",
        '\n3,4,3,,"too many fields: 3, not 2; the surplus is: 5'
      )
      assert.equal("a,b\n1,\n,6\n", folder:read "good.csv")
    end)

    it("give the same rows through a chain of scripts whatever the threads and blocks", function()
      local expected = {}
      for i = 1, 300 do
        for j = 1, i % 7 == 0 and 900 or 1 do
          expected[#expected + 1] = ("%d,%d"):format(i * 1000 + j, #expected + 1)
        end
      end
      for _, settings in ipairs(SETTINGS) do
        local output = folder:csv("tw.settings { " .. settings .. [[ }; local seen = 0
          tw.source { columns = "i int", rows = function(out) for i = 1, 300 do out:add().i = i end end }
          :script { columns = "k int", row = function(row, out)
            coroutine.wrap(function()
              for j = 1, row.i % 7 == 0 and 900 or 1 do
                (" "):gsub(".", function() out:add().k = row.i * 1000 + j end)
              end
            end)()
          end }
          :script { columns = "k int", row = function(row, out) out:add():fill(row) end }
          :script { add = "n int", row = function(row) seen = seen + 1; row.n = seen end }]])
        support.same_text("k,n\n" .. table.concat(expected, "\n") .. "\n", output, settings)
      end
    end)

    it("stop at a limit, even if they would never end", function()
      local endless = "function(...) for i = 1, math.huge do select(-1, ...):add().i = i end end"
      for _, settings in ipairs(SETTINGS) do
        local start = "tw.settings { " .. settings .. " };"
        assert.equal(
          "i\n1\n2\n",
          folder:csv(start .. 'tw.source { columns = "i int", rows = ' .. endless .. " }:limit(2)")
        )
        assert.equal(
          "i\n1\n",
          folder:csv(start .. NUMBERS .. ':script { columns = "i int", row = ' .. endless .. " }:limit(1)")
        )
      end
    end)
  end)

  describe("when they go wrong", function()
    it("give the user's traceback, the input line and the row", function()
      folder:write("in.csv", "a,b\n1,x\n2,\n")
      folder:fails(
        [[local function shout(text)
          return text:upper() end
        tw.read_csv("in.csv"):script { row = function(row) row.b = shout(row.b) end }:write_csv "out.csv"; tw.run()]],
        "in.csv, line 3",
        "job.lua:2: attempt to index",
        'a = "2", b = nil',
        "in function shout",
        "job.lua:3: in"
      )
      assert.is_nil(folder:read "out.csv")
    end)

    it(
      "forget an error beyond a limit",
      function()
        assert.equal(
          "n\n1\n",
          folder:csv(NUMBERS .. ':script { row = function(row) assert(row.s) end }:limit(1):select("n")')
        )
      end
    )

    it("close what was opened, and publish nothing if that fails", function()
      local hooks = 'open = function() print "open" end, close = function(ok) print(ok); assert(not BAD, "no") end'
      local script = NUMBERS
        .. ":script { "
        .. hooks
        .. ", row = function() assert(not FAIL) end }:write_csv 'o.csv'; tw.run()"
      assert.equal("open\nfalse\n", folder:run("FAIL = true;" .. script).stdout)
      folder:fails("BAD = true;" .. script, "script: ", "no")
      assert.is_nil(folder:read "o.csv")
      assert.equal("open\ntrue\n", folder:succeeds(script))
    end)

    it("refuse every misuse of a row with a message", function()
      for misuse, message in pairs {
        ["print(row.nn)"] = 'Did you mean "n"?',
        ["row.n = 1"] = "read-only",
        ["print(row[1])"] = "go by name",
        ["print(kept and kept.n); kept = row"] = "row:copy()",
        ["local a = out:add(); out:add(); a.x = 1"] = "turn is over",
        ["out:add().y = 1"] = 'no column "y"',
        ["out:add().x = {}"] = "a table cannot be",
        ["out:add():fill(5)"] = "fill takes",
        ["row.copy()"] = "with a colon",
        ["row:route 'x'"] = "no output",
        ["row.tideway_serial = 1"] = "constant",
        ["local function f() return f() + 1 end f()"] = "stack overflow",
      } do
        folder:fails(
          NUMBERS .. ':script { columns = "x", row = function(row, out) ' .. misuse .. " end }:discard(); tw.run()",
          message
        )
      end
      local keep = NUMBERS .. ':script { columns = "x", row = function(r, o) row, out = r, o end }:discard(); tw.run();'
      folder:fails(keep .. "collectgarbage(); print(row.n)", "turn is over")
      folder:fails(keep .. "out:add()", "can only be called while")
    end)

    it("stop at Ctrl-C, even in a compiled loop, and publish nothing #interrupt", function()
      for _, body in ipairs { "while true do end", "while true do out:add().i = 1 end" } do
        folder:script(
          'tw.source { columns = "i int", rows = function(out) io.open("started", "w"):close(); '
            .. body
            .. " end }"
            .. ':write_csv "out.csv"; tw.run()'
        )
        local result = folder:shell [[(until [ -e started ]; do sleep 0.01; done; rm started; kill -INT $$) &
          exec env --default-signal=INT tideway run job.lua]]
        assert.equal(130, result.status)
        assert.same({ "job.lua" }, folder:list())
      end
    end)
  end)
end)
