-- Goes just past each limit of docs/limits.md, with little memory and time to spare.
local support = require "spec.support"
local xlsx = require "spec.support.xlsx"

local MB = 2 ^ 20

-- A sanitizer reserves terabytes of addresses, so only a plain build can have its memory capped.
local IS_SANITIZED = support.read(support.build .. "/bin/tideway"):find "lib[at]san"
local CAPS = IS_SANITIZED and "" or "ulimit -d 600000; ulimit -t 10; "

local function list(count, pattern, separator)
  local items = {}
  for i = 1, count do
    items[i] = pattern:format(i)
  end
  return table.concat(items, separator or ",")
end

local function long(before, after) return before .. ("x"):rep(64 * MB + 2) .. after end
local function book_claiming(part, size) return xlsx.book { { "" }, sizes = { [part] = size } } end
local function eval(expression) return ("tw.eval [=[%s]=]"):format(expression) end

local CSV, JSON = 'tw.read_csv "in":discard()', 'tw.read_json "in":discard()'
local EXCEL = 'tw.read_excel "in":discard()'
local ONE = 'tw.rows("a", { { "x" } })'

-- What is too large, a part of the message, the script, and what makes the file `in`.
local CASES = {
  { "a delimited record", "64 MB", CSV, function() return long("a,b\n1,2\n3,", "\n") end },
  { "a quoted field", "64 MB", CSV, function() return long('a,b\n1,2\n3,"', '"\n') end },
  { "a header", "64 MB", CSV, function() return long("a,", "\n") end },
  { "a record for a script", "64 MB", 'for _ in tw.records "in" do end', function() return long("a\n", "\n") end },
  { "delimited fields", "16384", CSV, function() return list(16385, "c%d") .. "\n" end },
  { "a delimiter", "8 bytes", ONE .. ':write_csv("out", { delimiter = "123456789" })' },
  {
    "a footer",
    "64 MB",
    'tw.read_csv("in", { skip_last = 200 }):discard()',
    function() return (("x"):rep(MB) .. "\n"):rep(140) end,
  },
  {
    "fixed-width fields",
    "16384",
    ('tw.read_fixed("in", { widths = { %s } })'):format(("1,"):rep(16385)),
    function() return "a\n" end,
  },
  { "fixed widths", "16777216", 'tw.read_fixed("in", { widths = { 16777216, 1 } })', function() return "a\n" end },
  { "a JSON record", "64 MB", JSON, function() return long('[{"a":"', '"}]') end },
  { "JSON nesting", "256 deep", JSON, function() return '{"a":' .. ("["):rep(257) .. ("]"):rep(257) .. "}" end },
  { "JSON keys", "16384", JSON, function() return "{" .. list(16385, '"k%d":1') .. "}" end },
  { "a workbook's packing", "500 times", EXCEL, function() return book_claiming("xl/s1.xml", 64 * MB + 1e6) end },
  { "a workbook's styles", "256 MB", EXCEL, function() return book_claiming("xl/styles.xml", 256 * MB + 1) end },
  {
    "a workbook's columns",
    "last column, XFD",
    EXCEL,
    function() return xlsx.book { { '<row><c r="XFE1"><v>1</v></c></row>' } } end,
  },
  {
    "rows in a sheet",
    "1048576 rows",
    'tw.read_csv "in":write_excel "out.xlsx"',
    function() return ("a\n"):rep(1048577) end,
  },
  {
    "columns in a sheet",
    "16384 columns",
    ('tw.rows({ %s }, {}):write_excel "out.xlsx"'):format(list(16385, '"c%d"')),
  },
  { "a cell", "32767", 'tw.rows("a", { { ("x"):rep(32768) } }):write_excel "out.xlsx"' },
  { "a sheet's name", "31", ONE .. ':write_excel("out.xlsx", { sheet = ("s"):rep(32) })' },
  { "sheets", "1000", "for i = 1, 1001 do " .. ONE .. ':write_excel("out.xlsx", { sheet = "s" .. i }) end' },
  { "a decimal", "38", 'tw.rows("a decimal(39,0)", {})' },
  { "an expression's nesting", "256 deep", eval(("("):rep(257) .. "1" .. (")"):rep(257)) },
  { "a built text", "64 MB", eval 'REPLICATE("a", 67108865)' },
  { "a regular expression's work", "REGEX_MATCH", eval 'REGEX_MATCH(REPLICATE("a", 60) + "!", "^(a|aa)+$")' },
  { "a number pattern", "1000", eval 'FORMAT(1, REPLICATE("0", 1001))' },
  { "a date pattern", "1000", eval 'FORMAT(GETDATE(), REPLICATE("-", 1001))' },
  { "a cast to DT_WSTR", "4000", eval '(DT_WSTR,4001)"a"' },
  { "a cast to DT_STR", "8000", eval '(DT_STR,8001,1252)"a"' },
  {
    "a script's outputs",
    "200 outputs",
    ONE .. (':script { columns = "a", outputs = { %s }, row = print }'):format(list(201, 'o%d = "a"')),
  },
  { "calls", "50 deep", 'tw.call "job.lua"' },
  { "state", "100 deep", "local t = {}; for _ = 1, 101 do t = { t } end; tw.state.t = t" },
  { "threads", "256", "tw.settings { threads = 257 }" },
  {
    "steps in a row",
    "2000 steps",
    "local s = " .. ONE .. '; for _ = 1, 2000 do s = s:filter "TRUE" end; s:discard()',
  },
}

describe("under a cap on memory and time", function()
  local folder = support.folder(before_each, after_each)

  it("a million spaces inside a header or a phrase are read", function()
    folder:write("in", "a" .. (" "):rep(1e6) .. "b,n\nx,1\n")
    folder:script [[
      local gap = (" "):rep(1e6)
      tw.read_csv("in", { columns = "n" .. gap .. "decimal(9,0)" })
        :derive("m" .. gap .. "= n +" .. gap .. "1")
        :aggregate({ "total = SUM(m *" .. gap .. "2)" })
        :write_csv "-"
      tw.run()]]
    assert.equal("total\n4\n", folder:shell(CAPS .. "tideway run job.lua --quiet --threads 2").stdout)
  end)
end)

describe("just past its limit, and under a cap on memory and time, the run is refused:", function()
  local folder = support.folder(before_each, after_each)

  local function refuses(command, part)
    local result = folder:shell(CAPS .. command)
    assert.equal(1, result.status, result.stderr)
    support.contains(result.stderr:gsub("(%d),(%d%d%d)", "%1%2"):gsub("(%d),(%d%d%d)", "%1%2"), part)
    assert.is_nil(folder:read "out.xlsx")
  end

  for _, case in ipairs(CASES) do
    it(case[1], function()
      if case[4] then folder:write("in", case[4]()) end
      folder:script(case[3] .. "; tw.run()")
      refuses("tideway run job.lua --quiet --threads 2", case[2])
    end)
  end

  it("an SSIS package's size", function()
    folder:shell "mkdir out; truncate -s 134217729 a.dtsx"
    refuses("tideway import a.dtsx -o out", "128 MB")
  end)

  it("an SSIS package's nesting", function()
    folder:write("out/a.dtsx", ("<a>"):rep(201) .. ("</a>"):rep(201))
    refuses("tideway import out/a.dtsx -o out", "200 deep")
  end)
end)
