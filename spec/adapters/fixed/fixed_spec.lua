local support = require "spec.support"

describe("fixed-width files", function()
  local folder = support.folder(before_each, after_each)
  local STOCK = 'columns = { "Code", "Name", "Qty int" }, widths = { 3, 6, 4 }'

  local function source(bytes, options)
    folder:write("in.txt", bytes)
    return ('tw.read_fixed("in.txt", { %s })'):format(options or STOCK)
  end
  local function read(bytes, options) return folder:csv(source(bytes, options)) end
  local function refused(bytes, options, ...) folder:fails(source(bytes, options) .. ":discard(); tw.run()", ...) end

  it(
    "cuts by characters, trims, and skips blank lines",
    function()
      assert.equal("Code,Name,Qty\n007,Zoë €,12\n008,,\n", read "007Zoë €   12\r\n\r\n   \r008          ")
    end
  )

  it(
    "takes lines whose trailing spaces were stripped or added",
    function() assert.equal("Code,Name,Qty\n001,Al,\n002,,\n003,Bo,1\n", read "001Al\n002\n003Bo       1   \n") end
  )

  it("reads back what it encoded and compressed, over many blocks", function()
    local csv = support.lines(
      "Code,Name,Qty",
      60000,
      function(i) return ("%03d,Zoë €,%d"):format(i % 999, i % 97) end
    )
    folder:write("in.csv", csv)
    folder:succeeds [[tw.read_csv("in.csv", { columns = "Qty int" })
      :write_fixed("out.gz", { widths = { 3, 6, 4 }, encoding = "utf-16" }); tw.run()]]
    support.same_text(csv, folder:csv(('tw.read_fixed("out.gz", { %s })'):format(STOCK)))
  end)

  it("rejects lines that were cut or are too long", function()
    refused("001Al       1\n002Bo    12\n", nil, "line 2", "Qty", "too short: 11 characters, not 13")
    refused("001Al  \n", nil, "too short")
    refused("001Al       1x\n", nil, "too long", "the surplus is: x")
    refused("001Al       1x\n", STOCK .. ", ragged = true", "the surplus is: x")
    assert.equal(
      "Code,Name,Qty\n002,Bo,12\n001,Al,1\n",
      read("002Bo    12\n001Al       1\n", STOCK .. ", ragged = true")
    )
  end)

  it("runs the last field to the line's end", function()
    for _, widths in ipairs { "{ 2 }", "{ 2, 0 }" } do
      assert.equal("A,B\n1,long text\n2,\n", read("1 long text\n2\n", 'columns = { "A", "B" }, widths = ' .. widths))
      assert.equal(
        "A,Note\n1,long text\n",
        read("x\n\nA Note\n1 long text\n", "skip = 1, header = true, widths = " .. widths)
      )
    end
  end)

  it(
    "names the line of a byte that is not UTF-8",
    function() refused("001Al       1\n002B\255       2\n", nil, "line 2", "encoding") end
  )

  it("refuses widths that do not match", function()
    refused("a\n", 'columns = { "A" }, widths = { 1, 2 }', "1 columns but 2 widths")
    refused("a\n", "widths = { 0, 2 }", "only the last")
    refused("a\n", "widths = { 1.5 }", "whole number")
  end)

  it("refuses a cut record or a line break where there are no line ends", function()
    local options = "widths = { 1, 2 }, line_end = false"
    assert.equal("Column1,Column2\na,é1\nb,22\n", read("aé1b22\r\n", options))
    refused("a11b2", options, "line 2", "too short")
    refused("a11\nb22\n", options, "line breaks")
  end)

  it("pads text on the right and numbers on the left", function()
    local rows = source "007Zoë     12\n008\n"
    local written = folder:succeeds(
      rows .. ':write_fixed("-", { widths = { 5, 5, 6 }, header = true, formats = "Qty 0.0" }); tw.run()'
    )
    assert.equal("Code Name    Qty\n007  Zoë    12.0\n008             \n", written)
  end)

  it("never cuts a value", function()
    folder:write("in.csv", 'A\nabc\nabcd\n"a\nb"\n')
    local write = 'tw.read_csv("in.csv"):write_fixed("out.txt", { widths = { 3 } })'
    folder:fails(write .. "; tw.run()", "line 3", "abcd", "wider than its field of 3")
    assert.is_nil(folder:read "out.txt")
    support.contains(folder:csv(write .. ".errors"), "wider", "line break")
    assert.equal("abc\n", folder:read "out.txt")
  end)

  it("reads back what it wrote, over many blocks", function()
    local csv = support.lines("Id,Name", 60000, function(i) return i .. "," .. ("é€x"):rep(i % 4) end)
    folder:write("in.csv", csv)
    for _, line_end in ipairs { '"\\r\\n"', "false" } do
      local shape = "widths = { 6, 9 }, header = true, line_end = " .. line_end
      folder:succeeds(
        ('tw.read_csv("in.csv", { columns = "Id int" }):write_fixed("f", { %s }); tw.run()'):format(shape)
      )
      support.same_text(csv, folder:csv(('tw.read_fixed("f", { columns = "Id int", %s })'):format(shape)), line_end)
    end
  end)
end)
