-- Each target loads its seeds and returns a maker of cases. A case is files by name: a job.lua with its inputs, or
-- a package to import.
local mutate = require "scripts.fuzz.mutate"
local names = require "tideway.names"
local seeds = require "scripts.fuzz.seeds"

local targets = {}
local pick, random, words = mutate.pick, math.random, mutate.words

local SETTINGS = 'require("tideway").settings { block_size = %d, threads = %d, portable = %s }\n'
local GO_PAST_BAD_ROWS = 'require("tideway").rejects():write_csv "rejects.csv"\n'

local function repeatedly(change, input, ...)
  for _ = 1, pick { 1, 1, 1, 2, 2, 3, 6 } do
    input = change(input, ...)
  end
  return input
end

---Cases in which one file of a spec is damaged.
---@param choose fun(name: string, files: table<string, string>): any whether a file is of the target's kind
---@param damage fun(bytes: string, other: string): string
local function from_specs(pattern, choose, damage)
  local inputs = {}
  for _, files in ipairs(seeds.of(pattern)) do
    for _, name in ipairs(names.sorted_keys(files)) do
      if choose(name, files) then
        inputs[#inputs + 1] = { name = name, bytes = files[name], job = files["job.lua"] }
      end
    end
  end
  assert(inputs[1], "no seeds in " .. pattern)
  return function()
    local input = pick(inputs)
    local settings = SETTINGS:format(pick { 16, 61, 256, 2 ^ 17 }, random(3), random(4) == 1)
    if random(3) > 1 then settings = settings .. GO_PAST_BAD_ROWS end
    return { [input.name] = damage(input.bytes, pick(inputs).bytes), ["job.lua"] = settings .. (input.job or "") }
  end
end

---Chooses the inputs of jobs that call `reader`, run, and do nothing else that outlasts them.
local function read_by(reader, content_type)
  return function(name, files)
    local job = files["job.lua"] or ""
    for _, word in ipairs(words "os. io. http connect settings print assert error( function") do
      if job:find(word, 1, true) then return false end
    end
    return job:find(reader .. '[( ]"' .. name:gsub("%p", "%%%0"))
      and job:find "tw.run%(%)"
      and type(seeds.contents[files[name]]) == (content_type or "nil")
  end
end

local function text_files(folder, reader, own_words)
  local function damage(bytes, other) return repeatedly(mutate.text, bytes, other, own_words) end
  return from_specs("spec/adapters/" .. folder .. "/*_spec.lua", read_by(reader), damage)
end

function targets.csv() return text_files("csv", "read_csv") end
function targets.fixed() return text_files("fixed", "read_fixed") end
function targets.json()
  return text_files("json", "read_json", words [[{ } [ ] : null true \u \ud83d \u0000 "a": -]])
end

local function workbooks(content_type, damage)
  return from_specs("spec/adapters/excel/*_spec.lua", read_by("read_excel", content_type), function(bytes, other)
    if random(6) == 1 then return repeatedly(mutate.overwrite, bytes) end
    return damage(seeds.contents[bytes], seeds.contents[other])
  end)
end

function targets.xls()
  return workbooks(
    "string",
    function(stream, other) return seeds.compound(repeatedly(mutate.records, stream, other)) end
  )
end

function targets.xlsx()
  return workbooks("table", function(parts, others)
    local name, changed = pick { "xl/s1.xml", pick(names.sorted_keys(parts)) }, {}
    for key, xml in pairs(parts) do
      changed[key] = key == name and repeatedly(mutate.xml, xml, others[name] or xml) or xml
    end
    return seeds.zip(changed)
  end)
end

function targets.dtsx()
  local make = from_specs(
    "spec/lua/import/*_spec.lua",
    function(name) return name:find "%.dtsx$" end,
    function(xml, other) return repeatedly(mutate.xml, xml, other) end
  )
  return function()
    local files = make()
    files["job.lua"] = nil
    return { ["Package.dtsx"] = select(2, next(files)) }
  end
end

local ROWS = [[local tw = require "tideway"
local rows = tw.rows({ "s string", "i int", "b bigint", "x double", "m decimal(38,9)", "d timestamp", "t bool" }, {
  { "é😀 a,b", "-2147483648", "-9223372036854775808", "-1e308", "-0.000000001", "0001-01-01", "false" },
  { "", "2147483647", "9223372036854775807", "5e-324", ("9"):rep(29), "9999-12-31 23:59:59.999999", "true" },
  { "12", "0", "-1", "2.5", "1234.5", "2020-02-29 13:00:00", "true" },
  {},
})
]]

---A job that takes one step, whose rows may fail.
local function job(step, ...)
  return {
    ["job.lua"] = ROWS .. "local s = " .. step:format(...) .. '\ns.errors:discard(); s:write_csv "-"; tw.run()\n',
  }
end

local COLUMNS = words "s i b x m d t"

function targets.expressions()
  local sources, known = {}, words "( ) ? : + - * / % == < && || ! ~ & ^ [ ] @ \\x 1L 1U 1e 0x s i b x m d t"
  for line in io.lines "spec/core/expr/vectors.tsv" do
    sources[#sources + 1] = line:match "^[^\t]*"
    known[#known + 1] = line:match "%u[%u%d_]+"
  end
  local function change(source, other)
    local way = random(4)
    if way == 1 then return mutate.text(source, other, known) end
    local operand = way == 2 and "(" .. other .. ")" or pick(COLUMNS)
    return mutate.replace_one(source, pick { '"[^"]*"', "%f[%w_][%d.]+" }, function() return operand end)
  end
  return function() return job("rows:derive(%q)", "r = " .. repeatedly(change, pick(sources), pick(sources))) end
end

local DATES = {
  { "dd/MM/yyyy", "29/02/2020" },
  { "yyyyMMddHHmmss", "20200229235959" },
  { "dddd, d MMMM yy h:mm tt", "Saturday, 29 February 20 1:05 PM" },
  { "yyyy-MM-dd'T'HH:mm:ss.FFFFFFFzzz", "2020-02-29T23:59:59.1234567+14:00" },
  { "ddd MMM d yyyy \\a\\t H.m.s.fff K", "Sat Feb 29 2020 at 1.2.3.456 Z" },
  { "HH:mm:ss", "23:59:59" },
}
local NUMBER_PATTERNS = words [[#,##0.00 0.###E+00 0.0%;(0.0%);'nil' #,,.0‰ 000-00\-0 N2 C P1 E10 G17 D8 X4 F0 R]]
local LETTERS = words "d dd ddd M MMM MMMM y yyyy h H m s f FFFFFFF t tt z zzz K g : / 0 # . E+0 e- ‰ o u U r D T"
local LOCALES = words "en-US de-DE fr-FR ar-SA ja-JP hi-IN th-TH"

function targets.patterns()
  local function damaged(text) return repeatedly(mutate.text, text, pick(DATES)[random(2)], LETTERS) end
  return function()
    local way, locale, pattern, text = random(4), pick(LOCALES), unpack(pick(DATES))
    if way <= 2 then
      local type = pick(words "date time timestamp timestamptz")
      if way == 1 then pattern = damaged(pattern) end
      local step = 'tw.rows("v string", { { %q }, { %q } }):convert({ %q }, { locale = %q })'
      return job(step, text, damaged(text), ("v %s(%s)"):format(type, pattern), locale)
    end
    local column = way == 3 and "d" or pick(words "i b x m")
    pattern = damaged(way == 3 and pattern or pick(NUMBER_PATTERNS)):gsub('[\\"]', "\\%0")
    return job("rows:derive({ %q }, { locale = %q })", ('r = FORMAT(%s, "%s")'):format(column, pattern), locale)
  end
end

return targets
