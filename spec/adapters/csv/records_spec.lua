local support = require "spec.support"
local place = require "tideway.script.place"
local tw = require "tideway"

describe("tw.records", function()
  local folder = support.folder(before_each, after_each)

  local function open(bytes, options)
    folder:write("in.csv", bytes)
    return tw.records(folder.path .. "/in.csv", options)
  end

  local function read(bytes, options)
    local found = {}
    for fields, line in open(bytes, options) do
      found[#found + 1] = { line, fields }
    end
    return found
  end

  it("gives each record's fields and first line, and skips blank ones", function()
    assert.same(
      { { 1, { "a", "", " b " } }, { 3, { "x\ny", 'say "hi"' } }, { 6, { '5" pipe' } }, { 7, { "", "z", "" } } },
      read '\239\187\191"a",, b \r\n\r\n"x\ny","say ""hi"""\n,,\n5" pipe\r"",z,'
    )
    assert.same({}, read "")
  end)

  it("takes skip, delimiter and quote", function()
    assert.same({ { 3, { "a;b", "c,d" } } }, read("it's\n\n'a;b';c,d\n", { skip = 2, delimiter = ";", quote = "'" }))
    assert.same({ { 1, { '"a', 'b"' } } }, read('"a,b"\n', { quote = false }))
    assert.same({}, read("a\n", { skip = 5 }))
    folder:fails('tw.records("in.csv", { skp = 1 })', "job.lua:1", 'no option "skp"')
    folder:fails('tw.records "absent.csv"', "job.lua:1", "records: cannot read absent.csv")
  end)

  it("agrees with tw.split and with what was written, across many blocks", function()
    math.randomseed(5)
    local parts, expected, lines, line = { "a", "é", " ", ",", '"', "\n", "" }, {}, {}, 1
    for r = 1, 4000 do
      local fields, written = { "r" .. r }, { "r" .. r }
      for f = 2, r == 2000 and 20000 or math.random(60) do
        fields[f] = parts[math.random(#parts)] .. parts[math.random(#parts)]:rep(r % 999 == 0 and 9000 or 1)
        local bare = not fields[f]:find "[,\n]" and not fields[f]:find '^"'
        written[f] = bare and fields[f] or '"' .. fields[f]:gsub('"', '""') .. '"'
      end
      expected[r], lines[r] = { line, fields }, table.concat(written, ",")
      line = line + 1 + select(2, lines[r]:gsub("\n", ""))
      assert.same(fields, tw.split(lines[r]))
    end
    assert.same(expected, read(table.concat(lines, "\r\n")))
  end)

  for cause, bytes in pairs {
    ["an unclosed quote"] = 'b,"c\nd\n',
    ["text after the closing quote"] = 'b,"c"d\n\255\n',
    ["the byte 0xE9 is not valid UTF-8"] = 'b,caf\233\n"c"d\n',
  } do
    it("gives the records before " .. cause .. ", then names its place", function()
      folder:write("in.csv", ("a\n"):rep(50000) .. bytes)
      local result = folder:run 'for _, line in tw.records "in.csv" do if line >= 50000 then print(line) end end'
      assert.same({ 1, "50000\n" }, { result.status, result.stdout })
      support.contains(result.stderr, "job.lua:1: records: in.csv, line 50001, column 2", cause)
    end)
  end

  it("reads standard input", function()
    folder:script 'for fields, line in tw.records("-", { skip = 1 }) do print(line, fields[2]) end'
    assert.equal("2\tb\n", folder:shell("printf 'h\\na,b' | tideway run job.lua --quiet").stdout)
  end)

  it("keeps the place of the last record, and stays at the end", function()
    local next_record = open "\na\n"
    next_record()
    assert.same({ name = folder.path .. "/in.csv", line = 2 }, place)
    assert.is_nil(next_record())
    assert.is_nil(next_record())
    assert.is_nil(place.name)
  end)

  it("closes its file at the end, and when it is abandoned", function()
    folder:write("in.csv", "a\nb\n")
    folder:script [[
      collectgarbage("setpause", 100000)
      local kept = {}
      for i = 1, 300 do
        kept[i] = tw.records "in.csv"
        for _ in kept[i] do end
        for _ in tw.records "in.csv" do break end
      end]]
    local result = folder:shell "ulimit -n 150; tideway run job.lua --quiet"
    assert.equal(0, result.status, result.stderr)
  end)
end)

describe("tw.split", function()
  it("honours quotes and keeps spaces", function()
    assert.same({ " a ", "b,c", '5" pipe"', ' "d', 'e"', "" }, tw.split ' a ,"b,c",5" pipe", "d,e",')
    assert.same({ "a", "", 'b"\n' }, tw.split('\239\187\191"a"\t\t"b""\n"\r\n', "\t"))
    assert.same({ "a|b", '"' }, tw.split("'a|b'|\"", { delimiter = "|", quote = "'" }))
    assert.same({ '"a', 'b"' }, tw.split('"a,b"', { quote = false }))
    assert.same({ "" }, tw.split "")
  end)

  it("refuses what is not one sound record", function()
    for cause, arguments in pairs {
      ["an unclosed quote"] = { '5" pipe,"b' },
      ["text after the closing quote"] = { '"a" ,b' },
      ["more than one record"] = { "a\nb,c" },
      ["not valid UTF-8"] = { "caf\233" },
      ["must be text, not nil"] = {},
      ["one ASCII character"] = { "a", "||" },
      ['no option "delimeter"'] = { "a", { delimeter = ";" } },
    } do
      support.contains(select(2, pcall(tw.split, arguments[1], arguments[2])), "split: ", cause)
    end
  end)
end)
