local support = require "spec.support"

describe("read_json", function()
  local folder = support.folder(before_each, after_each)
  local function read(text, options, name)
    folder:write(name or "a.json", text)
    return folder:csv(("tw.read_json(%q, { %s })"):format(name or "a.json", options or ""))
  end
  local function refuses(text, options, ...)
    folder:write("a.json", text)
    folder:fails(('tw.read_json("a.json", { %s }):discard(); tw.run()'):format(options), ...)
  end

  it("reads an array, one object, lines and documents in a row alike", function()
    assert.equal("a,b\n1,\n,x\n", read '[{"a":1},\n {"b":"x","a":null}]')
    assert.equal("a,b\n1,\n,x\n", read '{"a":1}\r\n\r\n{"b":"x"}')
    assert.equal("a,b\n1,\n,x\n", read '{\n "a": 1\n}\n{\n "b": "x"\n}\n')
    assert.equal("a\n1\n", read '{"a":1}')
    assert.equal("Value\n1\nx\n", read '[1,"x"]')
    assert.equal("a\n", read("[]", 'columns = "a int"'))
  end)

  it("follows paths", function()
    local text = '{"n":[{}],"data":[0,{"items":[{"id":1,"at":{"City":"Oslo"},"tags":["p",["q"]],"a.b":2}]}],"z":1}'
    local columns =
      '{ "ID int", "City = at.city", "Tag = tags[2][1]", "Tags = tags", "Same = id", "a.b", "No = at.x.y" }'
    assert.equal(
      'ID,City,Tag,Tags,Same,a.b,No\n1,Oslo,q,"[""p"",[""q""]]",1,2,\n',
      read(text, 'rows = "data[2].items", columns = ' .. columns)
    )
    refuses(text, 'rows = "data.rows"', "a.json, line 1", 'no "data.rows"')
    refuses(text, 'columns = "T = tags[0]"', "counted from 1")
  end)

  it("keeps numbers exact, whatever the locale", function()
    local text = '{"a":12345678901234567890.123456789,"b":1.500,"c":"1.500"}'
    assert.equal(
      'a,b,c\n"12345678901234567890,123456789",1.50,1500\n',
      read(text, 'locale = "de-DE", columns = { "a", "b decimal(9,2)", "c int" }')
    )
  end)

  it("undoes escapes", function()
    assert.equal('é\n"😀€/\\\t"""\n', read [[{"\u00e9":"\ud83d\uDE00\u20ac\/\\\t\""}]])
    refuses([[{"a":"\ud83d!"}]], "", "surrogate")
  end)

  it("fails at the line of malformed JSON", function()
    for _, bad in ipairs {
      "01",
      "1.",
      "-",
      "1e",
      "tru",
      "NaN",
      "'x'",
      '"\\x"',
      '"\\u12"',
      '"\t"',
      "[1,]",
      "{,}",
      "1 2",
      "\0",
    } do
      refuses('[{"a":1},\n{"a":2,\n"b":' .. bad .. "}]", 'columns = "a"', "line 3", "not valid JSON")
    end
    refuses('[{"a":1},\n{"a":"\255"}]', "", "line 2", "encoding")
    refuses('[{"a":1},\n]', "", "line 2", "not valid JSON")
    refuses(
      support.lines("[", 1500, function() return '{"a":1},' end) .. '{"a":\n-}]',
      "",
      "line 1503",
      "not valid JSON"
    )
    refuses(support.lines("[", 1500, function() return '{"a":1},' end), "", "line 1502", "cut off")
    refuses('[{"a":1}]\nx', "", "line 2", "not valid JSON")
  end)

  it("fails wherever a document is cut off", function()
    local text = '{"m":"x","r":[{"a":"\\n"},{"a":12}],"z":1}'
    for size = 0, #text - 1 do
      refuses(text:sub(1, size), 'rows = "r", columns = "a"', "line 1", "not valid JSON")
    end
  end)

  it("refuses what is past its limits", function()
    refuses('[{"a":' .. ("["):rep(100000), "", "256 deep")
    refuses('[{"a":"' .. ("x"):rep(65 * 2 ^ 20) .. '"}]', "", "64 MB")
  end)

  it("makes row errors of broken lines, late keys and repeated keys", function()
    folder:write("a.jsonl", ('{"a":1}\n'):rep(1000) .. '{"a":\n{"a":2,"late":1}\n{"a":1,"a":2}\n7\n{"a":3}\n')
    local output = folder:succeeds [[local s = tw.read_json "a.jsonl"
      s:discard(); s.errors:select { "ErrorLine", "ErrorReason" }:write_csv "-"; tw.run()]]
    support.contains(
      output,
      "1001,not valid JSON",
      "1002,a key that the opening",
      "1003,a key that appears",
      "1004,the"
    )
    assert.is_nil(output:find "1005")
  end)

  it("stacks files by key", function()
    folder:write("1.json", '[{"a":1}]')
    folder:write("2.json", "[]")
    folder:write("3.json", '{"b":2,"a":3}')
    assert.equal("a,b\n1,\n3,2\n", folder:csv 'tw.read_json "*.json"')
  end)

  it("reads back what write_json wrote, over many blocks", function()
    local csv = support.lines("n,t", 30000, function(i) return ('%d,"é\\""\n%s]}\1"'):format(i, ("x"):rep(i % 70)) end)
    folder:write("a.csv", csv)
    for _, name in ipairs { "b.json", "b.jsonl", "b.json.gz", "b.jsonl.gz" } do
      folder:succeeds(('tw.read_csv("a.csv", { columns = "n int" }):write_json %q; tw.run()'):format(name))
      support.same_text(csv, folder:csv(("tw.read_json %q"):format(name)))
    end
  end)

  it("reads an array under the name of JSON Lines", function()
    folder:write("in.jsonl", '[\n{"A":1},\n{"A":2}\n]\n')
    assert.equal("A\n1\n2\n", folder:csv 'tw.read_json "in.jsonl"')
  end)
end)

describe("write_json", function()
  local folder = support.folder(before_each, after_each)
  local ROWS = [[tw.rows({ "at.x decimal(20,2)", "ok bool", "at.y" }, { { "123456789012345678.10", true, 'a"' }, {} })]]
  local function write(stream, options)
    return folder:succeeds(stream .. ':write_json("-", ' .. options .. "); tw.run()")
  end

  it("writes an array", function()
    assert.equal(
      '[\n{"at.x":123456789012345678.10,"ok":true,"at.y":"a\\""},\n{"at.x":null,"ok":null,"at.y":null}\n]\n',
      write(ROWS, "{}")
    )
    assert.equal("[]\n", write('tw.rows({ "a" }, {})', "{}"))
  end)

  it("nests", function()
    assert.equal(
      '{"at":{"x":123456789012345678.10,"y":"a\\""},"ok":true}\n{"at":{"x":null,"y":null},"ok":null}\n',
      write(ROWS, "{ lines = true, nested = true }")
    )
    folder:fails('tw.rows({ "a", "a.b" }, {}):write_json("-", { nested = true })', "both a value and an object")
  end)

  it(
    "does not append to an array",
    function() folder:fails(ROWS .. ':write_json("a.json", { append = true })', "lines = true") end
  )
end)
