local support = require "spec.support"

describe("read_csv", function()
  local folder = support.folder(before_each, after_each)

  local function copy(input, options)
    folder:write("in.csv", input)
    return folder:csv(('tw.read_csv("in.csv", %s)'):format(options or "{}"))
  end

  local function refuses(input, options, ...)
    folder:write("in.csv", input)
    return folder:fails(('tw.read_csv("in.csv", %s):write_csv "out.csv"; tw.run()'):format(options), ...)
  end

  for _, case in ipairs {
    { "undeclared columns byte for byte", "a,b\n007, 1.50 \n1e3,01/02/2003\n" },
    { "quoted delimiters and quotes", 'a,b\n"x,y","say ""hi"""\n' },
    { "quoted line breaks", 'a,b\n"x\ny","p\r\nq"\n' },
    { "NULL apart from empty text", 'a,b,c\n1,,""\n' },
    { "a header with no rows", "a,b\n" },
    { "text beyond ASCII", "Größe,名前\nñ,😀\n" },
    { "a field larger than a block", "a,b\n1," .. ("x"):rep(3e6) .. "\n2,y\n" },
    { "a quoted field larger than a block", 'a,b\n1,"' .. ("x,\n"):rep(1e6) .. '"\n2,y\n' },
    { "CRLF", 'a,b\r\n1,2\r\n3,"4"\r\n', "a,b\n1,2\n3,4\n" },
    { "a UTF-8 mark", '\239\187\191"a",b\n1,2\n', "a,b\n1,2\n" },
    { "a last line with no line end", "a,b\n1,2", "a,b\n1,2\n" },
    { "a last field that is empty and unended", "a,b\n1,", "a,b\n1,\n" },
    { "a header with no line end", "a,b", "a,b\n" },
    { "a blank last line", "a,b\n1,2\n\n", "a,b\n1,2\n" },
    { "needless quotes", '"a","b"\n"1","x"\n', "a,b\n1,x\n" },
    { 'a bare quote, as in 5" pipe', 'a,b\n5" pipe,1\n6" pipe,2\n', 'a,b\n"5"" pipe",1\n"6"" pipe",2\n' },
  } do
    it("reads " .. case[1], function() support.same_text(case[3] or case[2], copy(case[2]), case[1]) end)
  end

  it("reads a thousand columns", function()
    local names = {}
    for i = 1, 1000 do names[i] = "c" .. i end
    local input = (table.concat(names, ",") .. "\n"):rep(100)
    support.same_text(input, copy(input), "wide file")
  end)

  for _, case in ipairs {
    { "int", "007", "7" },
    { "int", '"-12"', "-12" },
    { "bigint", "-9223372036854775808", "-9223372036854775808" },
    { "bool", "true", "True" },
    { "double", "0.10", "0.1" },
    { "decimal(9,2)", "1.5", "1.50" },
    { "decimal(38,2)", "123456789012345678901234567890123456.78", "123456789012345678901234567890123456.78" },
    { "date", "2018/5/1", "2018-05-01" },
    { "date", "1 May 2018", "2018-05-01" },
    { "date(dd/MM/yyyy)", "01/05/2018", "2018-05-01" },
    { "time", "13:30:27", "13:30:27" },
    { "timestamp", "2018-05-01 13:30:27.250", "2018-05-01 13:30:27.25" },
    { "string(3)", "äöü", "äöü" },
    { "int", "", "" },
  } do
    it(("reads %q as %s"):format(case[2], case[1]), function()
      local output = copy("k,v\n1," .. case[2] .. "\n", ("{ columns = %q }"):format("v " .. case[1]))
      assert.equal("k,v\n1," .. case[3] .. "\n", output)
    end)
  end

  for _, case in ipairs {
    { "int", "abc" },
    { "int", "1.5" },
    { "int", "2147483648" },
    { "decimal(5,2)", "1.234" },
    { "decimal(5,2)", "1234.5" },
    { "string(3)", "abcd" },
    { "date", "2018-02-30" },
    { "date", "13/05/2018", "pattern" },
    { "bool", "maybe" },
    { "int not null", "" },
  } do
    it(("refuses %q as %s"):format(case[2], case[1]), function()
      local options = ("{ columns = %q }"):format("Val " .. case[1])
      refuses("k,Val\n1," .. case[2] .. "\n", options, "in.csv", "line 2", "Val", case[2], case[3])
    end)
  end

  it("matches names without regard to case or outer spaces, and in brackets", function()
    local options = '{ columns = { "qty int", "[order date] date" } }'
    support.contains(copy(" Qty ,Order Date\n01,2018/5/1\n", options), "\n1,2018-05-01\n")
  end)

  it("prefers an exact name", function()
    assert.equal("id,ID\n01,2\n", copy("id,ID\n01,02\n", '{ columns = "ID int" }'))
  end)

  it("types every column that a pattern matches", function()
    assert.equal("k,n1,n2\n01,2,3\n", copy("k,n1,n2\n01,02,03\n", '{ columns = "n* int" }'))
  end)

  it("gives NULLs for an optional column that is missing", function()
    assert.equal("a,b\n1,\n", copy("a\n1\n", '{ columns = "b int optional" }'))
  end)

  it("takes a delimiter", function()
    assert.equal('a,b\n"1,5",x;y\n', copy('a;b\n1,5;"x;y"\n', '{ delimiter = ";" }'))
  end)

  it("takes another quote, or none", function()
    assert.equal('a,b\n"x,y",z\n', copy("a,b\n'x,y',z\n", [[{ quote = "'" }]]))
    assert.equal('a,b\n"""x","y"""\n', copy('a,b\n"x,y"\n', "{ quote = false }"))
  end)

  it("skips title lines, which still count in messages", function()
    assert.equal("a\n1\n", copy('Sales, "May\n\na\n1\n', "{ skip = 2 }"))
    refuses("Sales\na\nx\n", '{ skip = 1, columns = "a int" }', "line 3")
  end)

  it("pads short rows with ragged = true, but does not cut long ones", function()
    assert.equal("a,b,c\n1,,\n", copy("a,b,c\n1\n", "{ ragged = true }"))
    refuses("a,b\n1,2,3\n", "{ ragged = true }", "line 2")
  end)

  it("names fields by position with header = false", function()
    assert.equal("a,b\n1,x\n2,y\n", copy("01,x\n2,y\n", '{ header = false, columns = { "a int", "b string" } }'))
  end)

  it("takes more words for NULL", function()
    assert.equal("k,a,b\n1,,\n", copy("k,a,b\n1,NA,NA\n", '{ columns = "a int", null = { "NA" } }'))
  end)

  it("tells its columns before the run", function()
    folder:write("in.csv", "a,b\n")
    assert.equal("a\tstring\nb\tdecimal(9,2)\n", folder:succeeds [[
      local stream = tw.read_csv("in.csv", { columns = "b decimal(9,2)" })
      for _, column in ipairs(stream:columns()) do print(column.name, column.type) end]])
  end)

  it("reads standard input, from a pipe or a file", function()
    local input = support.lines("a,b", 100000, function(i) return i .. ',"x\ny"' end)
    folder:write("in.csv", input)
    folder:script 'tw.read_csv("-", { columns = "a int" }):write_csv "-"; tw.run()'
    for _, command in ipairs { "cat in.csv | tideway run job.lua", "tideway run job.lua < in.csv" } do
      local result = folder:shell(command)
      assert.equal(0, result.status, result.stderr)
      support.same_text(input, result.stdout, command)
    end
  end)

  describe("refuses", function()
    it("an unreadable value, with its place and the way out", function()
      refuses("Id,Qty\n1,2\n2,abc\n", '{ columns = "Qty int" }',
        "job.lua:1", "read_csv", "in.csv", "line 3", "Qty", '"abc"', "errors")
    end)

    it("a value after quoted line breaks, at its line in the file", function()
      refuses('a,Qty\r\n"x\r\n\r\ny",1\r\nz,abc\r\n', '{ columns = "Qty int" }', "line 5")
    end)

    it("an unclosed quote, at the line that opened it", function()
      refuses('a,b\n1,2\n3,"open\n5,6\n7,8\n', "{}", "in.csv", "line 3", "quote")
    end)

    it("text after a closing quote", function() refuses('a,b\n"x"y,2\n', "{}", "in.csv", "line 2", "quote") end)
    it("too few fields", function() refuses("a,b,c\n1,2,3\n4,5\n", "{}", "in.csv", "line 3", "field") end)
    it("too many fields", function() refuses("a,b\n1,2\n3,4,5\n", "{}", "in.csv", "line 3", "field") end)

    it("a short row even when a long one makes up for it", function()
      refuses("a,b\n1,2\n3\n4,5,6\n", "{}", "line 3")
    end)

    it("a declared column that the header lacks, and suggests one", function()
      refuses("Quantity\n1\n", '{ columns = "Quantty int" }', "job.lua:1", "Quantty", "Quantity")
    end)

    it("a misspelt option or type, and suggests one", function()
      refuses("a\n1\n", '{ delimeter = ";" }', "job.lua:1", "delimeter", "delimiter")
      refuses("a\n1\n", '{ columns = "a decmal(9,2)" }', "job.lua:1", "decmal", "decimal")
    end)

    it("a file that is not there", function()
      folder:fails('tw.read_csv "absent.csv"', "job.lua:1", "absent.csv")
    end)

    it("a bad value in a declared column that nothing reads", function()
      folder:write("in.csv", "a,b\n1,x\n")
      folder:fails('tw.read_csv("in.csv", { columns = "b int" }):select("a"):write_csv "-"; tw.run()', "line 2", '"x"')
    end)

    it("a file whose header changed after it was declared", function()
      folder:write("in.csv", "a,b\n1,2\n")
      folder:fails([[
        tw.read_csv("in.csv"):write_csv "out.csv"
        local file = io.open("in.csv", "w"); file:write "x,y,z\n1,2,3\n"; file:close()
        tw.run()]], "in.csv")
    end)
  end)

  it("sends bad rows to .errors as text, and goes on", function()
    folder:write("in.csv", 'Id,Qty\n01,abc\n02,5\n03\n"04"x,6\n05,7\n')
    assert.equal("01\tabc\t2\tQty\n03\tnil\t4\n5\n", folder:succeeds [[
      local rows = tw.read_csv("in.csv", { columns = { "Id int", "Qty int" } })
      rows:write_csv "good.csv"
      rows.errors:write_csv "bad.csv"
      tw.run()
      local bad = tw.read_csv("bad.csv"):collect()
      assert(#bad == 3 and bad[1].ErrorReason)
      print(bad[1].Id, bad[1].Qty, bad[1].ErrorLine, bad[1].ErrorColumn)
      print(bad[2].Id, bad[2].Qty, bad[2].ErrorLine)
      print(bad[3].ErrorLine)]])
    assert.equal("Id,Qty\n2,5\n5,7\n", folder:read "good.csv")
    assert.equal("Id,Qty,ErrorLine,ErrorColumn,ErrorReason", folder:read("bad.csv"):match "[^\n]*")
  end)

  it('keeps a row with a NULL under on_error = "null"', function()
    assert.equal("a,b\n1,\n2,3\n", copy("a,b\n1,x\n2,3\n", '{ columns = "b int", on_error = "null" }'))
  end)

  it("ignores spaces around a word for NULL, outside text columns", function()
    folder:write("in.csv", "A,B\n $ - , $ - \n")
    assert.equal("A,B\n, $ - \n", folder:csv 'tw.read_csv("in.csv", { columns = "A int", null = "$ -" })')
  end)

  it("names the option that would read a file it refuses", function()
    folder:write("in.csv", "A\n$5.00\n")
    folder:fails('tw.read_csv("in.csv", { columns = "A double" }):discard(); tw.run()', "need a locale")
    folder:write("in.csv", "A\n1,5\n2,5\n")
    folder:fails('tw.read_csv("in.csv"):discard(); tw.run()', "set a delimiter")
  end)
end)
