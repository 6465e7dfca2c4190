-- Random damage to bytes, to the records of an .xls and to XML. All of it follows from math.randomseed.
local xls = require "spec.support.xls"

local mutate = {}
local random = math.random

function mutate.pick(list) return list[random(#list)] end
local pick = mutate.pick

function mutate.words(text)
  local words = {}
  for word in text:gmatch "%S+" do
    words[#words + 1] = word
  end
  return words
end

local NUMBERS = mutate.words [[0 1 -1 2 9 38 39 60 255 256 16384 16385 65535 65536 1048576 1048577 2958466 2147483647
  -2147483648 4294967295 4294967296 9223372036854775807 -9223372036854775808 99999999999999999999999999999999999999
  0.5 1e308 -1e308 1e-320 1e999 nan inf 0x10]]
local MARKS =
  mutate.words '\0 \1 \26 \127 \128 \255 \195 é 😀 \237\160\128 \239\187\191 \255\254 \254\255 " "" \' , ; | \\ % %s'
for _, space in ipairs { " ", "\t", "\n", "\r", "\r\n" } do
  MARKS[#MARKS + 1] = space
end
local BINARY = { "\0", "\1", "\255", "\0\0", "\255\255", "\255\127", "\0\128", "\254\255\255\255", "\255\255\255\127" }

local function slice(text)
  local from = random(#text + 1)
  return text:sub(from, from + random(2 ^ random(0, 6)) - 1)
end

---Replaces one match of a pattern, chosen at random, with what `change` makes of it.
function mutate.replace_one(text, pattern, change)
  local _, left = text:gsub(pattern, "")
  left = random(math.max(left, 1))
  return (text:gsub(pattern, function(...)
    left = left - 1
    return left == 0 and change(...) or nil
  end))
end
local replace_one = mutate.replace_one

---Changes a few bytes and keeps the length, so that offsets stay true.
function mutate.overwrite(bytes)
  local at, new = random(#bytes + 1), random(2) == 1 and pick(BINARY) or string.char(random(0, 2 ^ random(8) - 1))
  return (bytes:sub(1, at - 1) .. new .. bytes:sub(at + #new)):sub(1, #bytes)
end

---@param other string another input, from which to borrow
---@param words? string[] the format's own words
function mutate.text(text, other, words)
  local way, at = random(20), random(0, #text)
  local before, after = text:sub(1, at), text:sub(at + 1)
  if way == 1 then return before end
  if way == 2 then return mutate.overwrite(text) end
  if way == 3 then return before .. slice(text):rep(2 ^ random(11)) .. after end
  if way <= 6 then return before .. after:sub(1 + random(2 ^ random(0, 4))) end
  if way <= 9 then
    return replace_one(text, "%d+", function() return pick(NUMBERS) end)
  end
  if way <= 11 then return before .. slice(other) .. after end
  if way <= 14 and words then
    return replace_one(text, "[%w_]+", function() return pick(words) end)
  end
  return before .. pick(way <= 17 and words or MARKS) .. after
end

---Changes one attribute, text or element, mostly so that the XML stays well formed.
function mutate.xml(text, other)
  local function value(old)
    local way, others = random(5), { "" }
    for found in (way == 1 and other or text):gmatch '="([^"]*)"' do
      others[#others + 1] = found
    end
    if way <= 2 then return pick(others) end
    return way == 3 and pick(NUMBERS) or way == 4 and "" or (mutate.text(old, pick(others)):gsub('[<"]', ""))
  end
  local function element(source)
    local found = {}
    for from, tag in source:gmatch "()<([%w:]+)" do
      found[#found + 1] = { from, tag }
    end
    local from, tag = unpack(found[1] and pick(found) or { 1, "" })
    return source:match("^<[^>]*/>", from) or source:match("^.-</" .. tag .. ">", from) or "", from
  end
  local way = random(12)
  if way == 1 then return mutate.text(text, other) end
  if way <= 3 then
    return replace_one(text, ' [%w:]+="[^"]*"', function() return "" end)
  end
  if way <= 7 then
    return replace_one(text, '="([^"]*)"', function(old) return '="' .. value(old) .. '"' end)
  end
  if way <= 9 then
    return replace_one(text, ">([^<]+)<", function(old) return ">" .. value(old) .. "<" end)
  end
  local old, from = element(text)
  return text:sub(1, from - 1) .. pick { "", old .. old, old .. element(other) } .. text:sub(from + #old)
end

local function records_of(stream)
  local records, at = {}, 1
  while at + 3 <= #stream do
    local a, b, c, d = stream:byte(at, at + 3)
    records[#records + 1] = { type = a + 256 * b, body = stream:sub(at + 4, at + 3 + c + 256 * d), was_at = at - 1 }
    at = at + 4 + c + 256 * d
  end
  return records
end

local SHEET, CONTINUE = 0x85, 0x3C

---Changes, cuts, parts, drops or borrows one record of a workbook stream. Sheets keep their true offsets.
function mutate.records(stream, other)
  local records, others = records_of(stream), records_of(other)
  if not (records[1] and others[1]) then return stream end
  local way, index = random(10), random(#records)
  local record, borrowed = records[index], pick(others)
  local cut = random(0, #record.body)
  if way <= 5 then record.body = mutate.overwrite(record.body) end
  if way == 6 then table.insert(records, index + 1, { type = CONTINUE, body = record.body:sub(cut + 1) }) end
  if way == 6 or way == 7 then record.body = record.body:sub(1, cut) end
  if way == 8 then table.remove(records, index) end
  if way == 9 then table.insert(records, index, { type = borrowed.type, body = borrowed.body }) end
  if way == 10 then record.type = borrowed.type end

  local moved, at = {}, 0
  for _, each in ipairs(records) do
    if each.was_at then moved[xls.u32(each.was_at)] = xls.u32(at) end
    at = at + 4 + #each.body
  end
  for i, each in ipairs(records) do
    local offset = each.type == SHEET and moved[each.body:sub(1, 4)]
    records[i] = xls.record(each.type, offset and offset .. each.body:sub(5) or each.body)
  end
  return table.concat(records)
end

return mutate
