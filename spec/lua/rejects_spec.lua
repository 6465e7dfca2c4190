local support = require "spec.support"

local PIPELINE = [[
  local stores = tw.rows({ "Store string", "Key int" }, { { "S1", 1 } })
  local sales = tw.read_csv("in.csv", { columns = "Qty int" })
  local keyed = sales:lookup(stores, { on = "Store", add = "Key" })
  keyed:write_csv "out.csv"
]]

describe("rows that go wrong", function()
  local folder = support.folder(before_each, after_each)

  before_each(function() folder:write("in.csv", 'Store,Qty\nS1,1\nS1,"a""b"\nS9,3\nS1,4\n') end)

  it("fail the run at the earliest line", function()
    folder:write("in.csv", "Store,Qty\nS9,1\nS1,x\n")
    folder:fails(PIPELINE .. "tw.run()", "lookup", "line 2")
  end)

  it("fail the run when a side output leads to no destination", function()
    folder:fails(PIPELINE .. 'sales.errors:select "Qty"; keyed.unmatched:discard(); tw.run()', "line 3")
  end)

  it("may be discarded, and are still counted", function()
    assert.equal("1\t1\n", folder:succeeds(PIPELINE .. [[
      sales.errors:discard()
      keyed.unmatched:discard()
      local steps = tw.run().steps
      print(steps.read_csv.rejected, steps.lookup.rejected)]]))
    assert.equal("Store,Qty,Key\nS1,1,1\nS1,4,1\n", folder:read "out.csv")
  end)

  describe("in tw.rejects", function()
    local function rejects(limit)
      return ('tw.rejects({ limit = %d }):write_csv "rejects.csv"; tw.run()'):format(limit)
    end

    it("come from all steps, with their place and the whole row as JSON", function()
      local printed = folder:succeeds(PIPELINE .. rejects(2) .. [[

        for _, r in ipairs(tw.read_csv("rejects.csv"):collect()) do
          assert(#r.Reason > 0)
          print(r.Step, r.Source, r.Line, r.Column, r.Value, (r.Row:gsub(" ", "")))
        end]])
      assert.equal('read_csv\tin.csv\t3\tQty\ta"b\t{"Store":"S1","Qty":"a\\"b"}\n'
        .. 'lookup\tin.csv\t4\tStore\tS9\t{"Store":"S9","Qty":3}\n', printed)
      assert.equal("Step,Source,Line,Column,Value,Reason,Row", folder:read("rejects.csv"):match "[^\n]*")
      assert.equal("Store,Qty,Key\nS1,1,1\nS1,4,1\n", folder:read "out.csv")
    end)

    it("leave out those that a side output took", function()
      folder:succeeds(PIPELINE .. "sales.errors:discard();" .. rejects(1))
      assert.equal(2, select(2, folder:read("rejects.csv"):gsub("\n", "")))
    end)

    it("fail the run beyond the limit, and only the rejects are published", function()
      folder:write("out.csv", "yesterday\n")
      folder:fails(PIPELINE .. rejects(1), "tw.rejects", "line 4")
      assert.equal("yesterday\n", folder:read "out.csv")
      support.contains(folder:read "rejects.csv", "read_csv,in.csv,3,Qty")
    end)

    it("give a bare header when all is well", function()
      folder:write("in.csv", "Store,Qty\nS1,1\n")
      folder:succeeds(PIPELINE .. rejects(0))
      assert.equal("Step,Source,Line,Column,Value,Reason,Row\n", folder:read "rejects.csv")
    end)

    for _, settings in ipairs { "threads = 1", "threads = 4, block_size = 1024" } do
      describe("by the thousand, with " .. settings, function()
        local MANY = ("tw.settings { %s }\n"):format(settings) .. PIPELINE
        local function even_lines(count) return support.lines("Line", count, function(i) return 2 * i end) end

        before_each(function()
          local kinds = { [0] = "S1,1", "S9,1", "S1,1", "S1,x" }
          folder:write("in.csv", support.lines("Store,Qty", 20000, function(i) return kinds[i % 4] end))
        end)

        it("stream to a file in input order, and wait nowhere", function()
          local printed = folder:succeeds(MANY .. [[
            tw.rejects():select "Line":write_csv "rejects.csv"
            local steps = tw.run().steps
            print(steps.rejects.written, steps.rejects.memory + steps.select.memory < 4e6)]])
          assert.equal("10000\ttrue\n", printed)
          support.same_text(even_lines(10000), folder:read "rejects.csv", "rejects")
        end)

        it("end with the one that passes the limit", function()
          folder:fails(MANY .. 'tw.rejects({ limit = 5000 }):select "Line":write_csv "r.csv"; tw.run()', "line 10002")
          support.same_text(even_lines(5001), folder:read "r.csv", "rejects")
          assert.is_nil(folder:read "out.csv")
        end)

        it("can be cut short without cutting the job short", function()
          folder:succeeds(MANY .. 'tw.rejects():limit(700):select "Line":write_csv "r.csv"; tw.run()')
          assert.equal(even_lines(700), folder:read "r.csv")
          assert.equal(10001, select(2, folder:read("out.csv"):gsub("\n", "")))
        end)

        it("reach a script when all other scripts are done", function()
          assert.equal("10000\t10000\n", folder:succeeds(MANY .. [[
            local good, late = 0, 0
            keyed:sink { row = function() good = good + 1 end }
            tw.rejects():select "Line":sink { row = function() late = late + (good == 10000 and 1 or 0) end }
            tw.run()
            print(good, late)]]))
        end)

        it("publish nothing if one of their own steps fails before the limit is passed", function()
          local job = 'tw.rejects({ limit = 5000 }):derive "N = 1 / (Line - 10000)":write_csv "r.csv"; tw.run()'
          assert.is_nil(folder:fails(MANY .. job, "derive", "line 10000"):find "passes the limit")
          assert.same({ "in.csv", "job.lua" }, folder:list())
        end)
      end)
    end
  end)
end)
