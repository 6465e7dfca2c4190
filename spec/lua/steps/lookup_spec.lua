local support = require "spec.support"

describe("lookup", function()
  local folder = support.folder(before_each, after_each)

  -- The script for a lookup of in.csv in ref.csv, with the result in `s`.
  local function lookup(rows, reference, options, row_columns, reference_columns)
    folder:write("in.csv", rows)
    folder:write("ref.csv", reference)
    return ([[local ref = tw.read_csv("ref.csv", { columns = %s })
      local s = tw.read_csv("in.csv", { columns = %s }):lookup(ref, %s)
      ]]):format(reference_columns or "nil", row_columns or "nil", options)
  end

  local function output(...) return folder:csv(lookup(...) .. "s") end
  local function refused(script, ...) return folder:fails(script .. 's:write_csv "out.csv"; tw.run()', ...) end

  it("adds columns and keeps the order of rows", function()
    assert.equal("k,v,w\nb,2,y\na,1,\nb,2,y\n",
      output("k\nb\na\nb\n", "k,v,w\na,1,\nb,2,y\n", '{ on = "k", add = { "v", "w" } }'))
  end)

  it("takes other names for the key and the added column", function()
    assert.equal("Day,Key\n2018-05-01,7\n", output("Day\n01/05/2018\n", "Date_Key,Date\n7,2018-05-01\n",
      '{ on = "Day = Date", add = "Key = Date_Key" }', '"Day date(dd/MM/yyyy)"', '"Date date"'))
  end)

  it("matches on several columns, and keeps them apart", function()
    assert.equal("a,b,v\nx,yz,2\nxy,z,1\n",
      output("a,b\nx,yz\nxy,z\n", "a,b,v\nxy,z,1\nx,yz,2\n", '{ on = { "a", "b" }, add = "v" }'))
  end)

  it("matches numbers of different types by value", function()
    local options = '{ on = "k", add = "v", unmatched = "keep" }'
    assert.equal("k,v\n1,x\n2,\n", output("k\n1\n2\n", "k,v\n1.00,x\n2.50,y\n", options, '"k int"', '"k decimal(5,2)"'))
    assert.equal("k,v\n1,x\n", output("k\n1\n", "k,v\n1,x\n4294967297,y\n", options, '"k int"', '"k bigint"'))
    assert.equal("k,v\n0,x\n", output("k\n0\n", "k,v\n-0.0,x\n", options, '"k int"', '"k double"'))
  end)

  it("matches a double with a decimal of any scale, but not with a long id beside it", function()
    local script = lookup("k\n1\n123.45\n4.35\n9007199254740992\n9007199254740993\n",
      "k,v\n1,a\n123.45,b\n4.35,c\n9007199254740992,d\n", '{ on = "k", add = "v", unmatched = "keep" }',
      '"k decimal(38,22)"', '"k double"')
    assert.equal("v\na\nb\nc\nd\n\n", folder:csv(script .. 's:select "v"'))
  end)

  it("refuses keys of other differing types", function()
    folder:fails(lookup("Id\n1\n", "Id,v\n1,x\n", '{ on = "Id", add = "v" }', '"Id int"'), "job.lua:2", "Id", "int")
  end)

  it("minds case and spaces unless told otherwise", function()
    local function match(options)
      return output("k\nÉA\n éa \n", "k,v\néa,1\n", '{ on = "k", add = "v", unmatched = "keep", ' .. options .. " }")
    end
    assert.equal("k,v\nÉA,\n éa ,\n", match "")
    assert.equal("k,v\nÉA,1\n éa ,\n", match "ignore_case = true")
    assert.equal("k,v\nÉA,\n éa ,1\n", match "trim = true")
  end)

  it("matches nothing with a NULL key, and NULL keys do not repeat", function()
    assert.equal('n,k,v\n1,,\n2,"",c\n',
      output('n,k\n1,\n2,""\n', 'k,v\n,a\n,b\n"",c\n', '{ on = "k", add = "v", unmatched = "keep" }'))
  end)

  it("matches NULL with NULL on request", function()
    assert.equal('n,k,v\n1,,a\n2,"",b\n',
      output('n,k\n1,\n2,""\n', 'k,v\n,a\n"",b\n', '{ on = "k", nulls_match = true }'))
  end)

  it("works against an empty reference", function()
    assert.equal("k,v\na,\n", output("k\na\n", "k,v\n", '{ on = "k", add = "v", unmatched = "keep" }'))
  end)

  it("sends misses to .unmatched with the input columns", function()
    local script = lookup("k,n\na,1\nz,2\n", "k,v\na,x\n", '{ on = "k", add = "v" }')
    assert.equal("k,n,v\na,1,x\n", folder:csv(script .. 's.unmatched:write_csv "missed.csv"; s'))
    assert.equal("k,n\nz,2\n", folder:read "missed.csv")
  end)

  it("fails on a miss that nobody reads, with its place and the way out", function()
    refused(lookup("Code\na\nzebra\n", "Code,v\na,x\n", '{ on = "Code", add = "v" }'),
      "job.lua:2", "lookup", "in.csv", "line 3", "Code", "zebra", "unmatched")
    assert.is_nil(folder:read "out.csv")
  end)

  it("fails on a repeated reference key, with its place and the way out", function()
    refused(lookup("Code\na\n", "Code,v\nzebra,1\na,2\nzebra,3\n", '{ on = "Code", add = "v" }'),
      "job.lua:2", "ref.csv", "line 4", "Code", "zebra", "duplicates")
  end)

  it("takes the first or the last of repeated keys, across blocks and threads", function()
    local reference = support.lines("k,v", 9000, function(i) return i % 3 .. "," .. i end)
    for choice, expected in pairs { first = "k,v\n0,3\n1,1\n", last = "k,v\n0,9000\n1,8998\n" } do
      local script = lookup("k\n0\n1\n", reference, ('{ on = "k", add = "v", duplicates = %q }'):format(choice))
      assert.equal(expected, folder:csv("tw.settings { block_size = 256, threads = 4 }; " .. script .. "s"))
    end
  end)

  it("finds every key of a large reference", function()
    local function key(i) return ("k"):rep(i % 40) .. i end
    local function pair(i) return key(i) .. "," .. i end
    local expected = support.lines("k,v", 100000, pair)
    local reference = support.lines("k,v", 100000, function(i) return pair(100001 - i) end)
    support.same_text(expected, output(support.lines("k", 100000, key), reference, '{ on = "k", add = "v" }'), "rows")
  end)

  it("looks a stream up in itself", function()
    folder:write("staff.csv", "Id,Name,Boss\n1,Ada,2\n2,Bo,2\n")
    assert.equal("Id,Name,Boss,BossName\n1,Ada,2,Bo\n2,Bo,2,Bo\n", folder:csv [[
      local staff = tw.read_csv "staff.csv"
      staff:lookup(staff, { on = "Boss = Id", add = "BossName = Name" })]])
  end)

  it("refuses a clash of names, and misspelt columns, options and choices", function()
    local function plan(options, ...) folder:fails(lookup("Code,n\n", "Code,Label,n\n", options), "job.lua:2", ...) end
    plan('{ on = "Code", add = "n" }', "n")
    plan('{ on = "Cod", add = "Label" }', "Code")
    plan('{ on = "Code", add = "Lable" }', "Lable", "Label")
    plan('{ on = "Code", add = "Label", ignorecase = true }', "ignorecase", "ignore_case")
    plan('{ on = "Code", add = "Label", duplicates = "frist" }', "frist", "first")
  end)
end)
