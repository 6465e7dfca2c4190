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
  end)
end)
