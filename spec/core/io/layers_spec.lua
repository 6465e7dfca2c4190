local support = require "spec.support"

describe("bytes", function()
  local folder = support.folder(before_each, after_each)
  local TEXT = support.lines("id,name", 40000, function(i) return i .. ",Zoë €" .. i % 7 end)
  local function sh(command)
    local result = folder:shell(command)
    assert(result.status == 0, result.stderr)
    return result.stdout
  end
  local function copy(from, to, options)
    return ('tw.read_csv("%s"):write_csv("%s", { %s }); tw.run()'):format(from, to, options or "")
  end
  local function reads(expected, options)
    support.same_text(expected, folder:csv(('tw.read_csv("in", { %s })'):format(options or "")), options or "plain")
  end
  local function refuses(options, ...)
    folder:fails(('tw.read_csv("in", { %s }):write_csv "out"; tw.run()'):format(options), ...)
    assert.is_nil(folder:read "out")
  end
  before_each(function() folder:write("plain", TEXT) end)

  describe("in", function()
    it("are unzipped, through several members and padding", function()
      sh "(head -c 100001 plain | gzip; gzip </dev/null; tail -c +100002 plain | gzip; head -c 99 /dev/zero) >in"
      reads(TEXT)
    end)

    it("fail if the gzip is cut off or damaged", function()
      local whole = sh "gzip <plain"
      for _, size in ipairs { 2, 9, 5000, #whole - 8, #whole - 1 } do
        folder:write("in", whole:sub(1, size))
        refuses("", "cut off")
      end
      folder:write("in", whole:sub(1, -9) .. "abcd" .. whole:sub(-4))
      refuses("", "damaged")
      folder:write("in", whole .. "1,some more text\n")
      refuses("", "damaged")
      folder:write("in", whole .. "1")
      refuses("", "gzip")
    end)

    it("follow a byte-order mark, whatever encoding says", function()
      local text = support.lines("id,name", 30000, function(i) return i .. ",😀😀é" end)
      folder:write("marked", "\239\187\191" .. text)
      for _, name in ipairs { "UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE" } do
        sh("iconv -f UTF-8 -t " .. name .. " marked | gzip >in")
        reads(text)
        reads(text, "encoding = 1252")
      end
    end)

    it("are decoded under any usual name", function()
      for name, spellings in pairs {
        CP1252 = { "1252", '"cp1252"', '"Windows-1252"' },
        ["UTF-8"] = { "65001", '"utf8"' },
        ["UTF-16LE"] = { "1200", '"utf-16"' },
        ["ISO-8859-15"] = { "28605" },
        GB18030 = { '"gb18030"' },
      } do
        sh("iconv -f UTF-8 -t " .. name .. " plain >in")
        for _, spelling in ipairs(spellings) do
          reads(TEXT, "encoding = " .. spelling)
        end
      end
    end)

    it("name the line of invalid bytes", function()
      local whole = sh "iconv -f UTF-8 -t UTF-16LE plain"
      for _, ending in ipairs { "\0\220a\0", "\0\216", "a" } do
        folder:write("in", "\255\254" .. whole .. ending)
        refuses("", "line 40002", "UTF-16LE", "encoding")
      end
      folder:write("in", "a\n1\n\233\n")
      refuses('encoding = "ascii"', "line 3", "0xE9", "encoding")
    end)

    it("refuse an unknown encoding at the script's line", function()
      for _, name in ipairs { '"klingon"', '""', "99", "true" } do
        refuses("encoding = " .. name, "job.lua:1", "unknown encoding")
      end
    end)

    it("lose their last lines, not counting blank ones", function()
      for _, footer in ipairs { "Total\nEnd", "Total,1,2\r\n\r\nEnd\r\n \r\n,\r\n", ("x"):rep(300000) .. "\nEnd\n" } do
        folder:write("in", TEXT .. footer)
        reads(TEXT, "skip_last = 2")
      end
      folder:write("in", TEXT)
      reads("id,name\n1,Zoë €1\n", "skip_last = 39999")
    end)
  end)

  describe("out", function()
    it("are encoded and compressed", function()
      folder:succeeds(copy("plain", "out.gz", "encoding = 1252"))
      support.same_text(TEXT, sh "gunzip <out.gz | iconv -f CP1252 -t UTF-8", "1252")
      folder:succeeds(copy("plain", "out", 'encoding = "utf-16"'))
      support.same_text("\239\187\191" .. TEXT, sh "iconv -f UTF-16LE -t UTF-8 out", "UTF-16")
      folder:succeeds(copy("plain", "out", "bom = true"))
      support.same_text("\239\187\191" .. TEXT, folder:read "out", "mark")
      folder:fails(copy("plain", "out", "bom = true, encoding = 1252"), "bom needs a Unicode encoding")
    end)

    it("make a valid gzip file of nothing", function()
      folder:write("in", "a,b\n")
      folder:succeeds(copy("in", "out.gz", "header = false"))
      assert.equal("", sh "gunzip <out.gz")
    end)

    it("name the cell that the encoding cannot hold, even if it is invisible", function()
      for character, code in pairs { ["Ł"] = "U+0141", ["\226\128\139"] = "U+200B", ["😀"] = "U+1F600" } do
        folder:write("in", TEXT .. "1,a" .. character .. "\n")
        folder:fails(copy("in", "out", "encoding = 1252"), "line 40002", "name", code)
        assert.is_nil(folder:read "out")
      end
    end)

    it("are appended in the old file's manner", function()
      folder:write("in", "a,b\n3,é\n")
      for old, new in pairs {
        [""] = "a,b\n3,é\n",
        ["a,b"] = "\n3,é\n",
        ['"a","b"\r\n1,2'] = "\r\n3,é\r\n",
        ["\239\187\191"] = "a,b\n3,é\n",
        ["\255\254a\0,\0b\0"] = "\n\0003\0,\0\233\0\n\0",
      } do
        folder:write("out", old)
        folder:succeeds(copy("in", "out", "append = true"))
        assert.equal(old .. new, folder:read "out")
      end
      for _ = 1, 2 do
        folder:succeeds(copy("in", "out.gz", "append = true, bom = true"))
      end
      assert.equal("\239\187\191a,b\n3,é\n3,é\n", sh "gunzip <out.gz")
    end)

    it("leave a file alone if they do not match it, or the run fails", function()
      folder:write("in", "a,b\n3,4\n")
      for _, case in ipairs {
        { "b,a\n", "", "header differs" },
        { "a,bc\n", "", "header differs" },
        { "a,b\n1,\233\n", "", "not valid UTF-8" },
        { "\239\187\191a,b\n", "encoding = 1252", "it is in UTF-8" },
        { sh "gzip <in", "", "gzip" },
      } do
        folder:write("out", case[1])
        folder:fails(copy("in", "out", "append = true, " .. case[2]), case[3])
        assert.equal(case[1], folder:read "out")
      end
      folder:write("in", TEXT .. "1,2,3\n")
      folder:write("out", "id,name\n")
      folder:fails(copy("in", "out", "append = true"), "line 40002")
      assert.equal("id,name\n", folder:read "out")
    end)

    it("are not appended over another program's rows", function()
      folder:write("out", "id,name\n")
      folder:script(copy("-", "out", "append = true"))
      sh "for i in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16; do tail -n +2 plain; done >rows"
      local result = folder:shell "(cat plain rows; echo 0,other >>out) | tideway run job.lua --quiet"
      support.contains(result.stderr, "changed it during the run")
      assert.equal("id,name\n0,other\n", folder:read "out")
    end)

    it("take quote_all and long delimiters", function()
      folder:write("in", 'a,b,c\n1,,x|\n"",2,y\n')
      assert.equal('"a","b","c"\n"1",,"x|"\n"","2","y"\n', folder:succeeds(copy("in", "-", "quote_all = true")))
      assert.equal('a||b||c\n1||||"x|"\n""||2||y\n', folder:succeeds(copy("in", "-", 'delimiter = "||"')))
    end)
  end)
end)
