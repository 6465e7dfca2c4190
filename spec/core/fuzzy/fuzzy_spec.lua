local C = require "tideway.c"
local ffi = require "ffi"
local fuzzy = require "tideway.fuzzy"

local random = math.random

local function random_letters(alphabet, length)
  local letters = {}
  for i = 1, length do
    letters[i] = alphabet[random(#alphabet)]
  end
  return letters
end

local function mistype(original, alphabet, edits)
  local letters = { unpack(original) }
  for _ = 1, edits do
    local at, kind = random(#letters + 1), random(4)
    if kind == 1 or at >= #letters then
      table.insert(letters, at, alphabet[random(#alphabet)])
    elseif kind == 2 then
      table.remove(letters, at)
    elseif kind == 3 then
      letters[at] = alphabet[random(#alphabet)]
    else
      letters[at], letters[at + 1] = letters[at + 1], letters[at]
    end
  end
  return letters
end

local function textbook_edits(a, b)
  local d = {}
  for i = 0, #a do
    d[i] = { [0] = i }
    for j = 1, #b do
      d[i][j] = i == 0 and j or math.min(d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + (a[i] == b[j] and 0 or 1))
      if i > 1 and j > 1 and a[i] == b[j - 1] and a[i - 1] == b[j] then
        d[i][j] = math.min(d[i][j], d[i - 2][j - 2] + 1)
      end
    end
  end
  return d[#a][#b]
end

describe("the similarity score", function()
  it("allows for what the manual says", function()
    for _, case in ipairs {
      { "Gadget", "Gadgets", 6 / 7 },
      { "helo", "hello", 0.8 },
      { "Smiht", "Smith", 0.8 },
      { "Smith, John", "John Smith", 0.99 },
      { "Smith, Jon", "John Smith", 0.9 },
      { " JOSÉ  Müller-Straße ", "jose muller strasse", 1 },
      { "Jose\204\129 Łódź Søren", "José Lodz Soren", 1 },
      { "ＡＢＣ ΟΔΌΣ", "abc οδος", 1 },
      { "O’Hara, U.K.", "OHara UK", 1 },
      { ("ﷺ"):rep(9), ("ﷺ"):rep(9), 1 },
      { "1.5", "15", 2 / 3 },
      { "-15", "15", 2 / 3 },
      { "C++", "C#", 1 / 3 },
      { "???", "-", 0 },
      { "", " ", 1 },
      { "", "a", 0 },
      { "caf\233", "cafe", 0.75 },
      { ("a"):rep(1000), ("a"):rep(999), 0.999 },
      { ("a"):rep(1001), ("a"):rep(1000), 0 },
      { ("b a "):rep(1e5), ("B A "):rep(1e5), 1 },
      { ("b a "):rep(1e3), ("a b "):rep(1e3), 0.99 },
    } do
      assert.equal(case[3], fuzzy.similarity(case[1], case[2]), case[1]:sub(1, 40))
      assert.equal(case[3], fuzzy.similarity(case[2], case[1]), case[1]:sub(1, 40))
    end
  end)

  it("counts edits as the textbook table does", function()
    math.randomseed(6)
    local alphabet = { "a", "b", "c", "б", "1" }
    for _ = 1, 1500 do
      local a = random_letters(alphabet, random(random(200)))
      local b = mistype(a, alphabet, random(60))
      local longer = math.max(#a, #b)
      assert.equal((longer - textbook_edits(a, b)) / longer, fuzzy.similarity(table.concat(a), table.concat(b)))
    end
  end)
end)

describe("the fuzzy index", function()
  after_each(function() C.tw_cpu_use_portable(false) end)

  local function random_texts(count)
    local alphabet, texts, original = { "б", " ", " " }, {}, {}
    for i = 1, random(26) do
      alphabet[3 + i] = string.char(96 + i)
    end
    for i = 1, count do
      if i % 8 == 1 then
        original = random_letters(alphabet, random(40) == 1 and random(980, 1200) or random(0, random(random(90))))
      end
      texts[i] = table.concat(mistype(original, alphabet, random(0, random(6))))
      if random(4) == 1 then texts[i] = texts[i]:gsub("^(%S+) (.*)", "%2 %1") end
    end
    return texts
  end

  local function listed(matches, count)
    local list = {}
    for i = 0, count - 1 do
      list[i + 1] = matches[i].entry .. "=" .. matches[i].score
    end
    return table.concat(list, " ")
  end

  local function check(arena, forms, count, threshold)
    local index = C.tw_fuzzy_index_new(arena, forms, count, threshold)
    local matches, found, best = ffi.new "tw_fuzzy_match *[1]", ffi.new "uint32_t[1]", ffi.new "tw_fuzzy_match[2]"
    for _ = 1, 20 do
      local query, expected = forms[random(0, count)], {}
      for entry = 0, count - 1 do
        local score = C.tw_fuzzy_score(query, forms[entry])
        if score >= threshold then expected[#expected + 1] = { entry = entry, score = score } end
      end
      local from_zero = setmetatable({}, { __index = function(_, i) return expected[i + 1] end })
      assert(C.tw_fuzzy_search(index, query, arena, matches, found))
      assert.equal(listed(from_zero, #expected), listed(matches[0], found[0]))
      table.sort(expected, function(a, b) return a.score > b.score or (a.score == b.score and a.entry < b.entry) end)
      assert.equal(listed(from_zero, math.min(#expected, 2)), listed(best, C.tw_fuzzy_best(index, query, best)))
    end
  end

  it("finds exactly what a full comparison finds", function()
    math.randomseed(6)
    for round, count in ipairs { 0, 1, 7, 48, 49, 255, 256, 257, 600, 1500 } do
      C.tw_cpu_use_portable(round % 3 == 0)
      local arena, forms = ffi.new "tw_arena", ffi.new("tw_form[?]", count + 1)
      for i, text in ipairs(random_texts(count + 1)) do
        assert(C.tw_fuzzy_form(arena, ffi.new("tw_text", text, #text), forms[i - 1]))
      end
      for _, threshold in ipairs { 0, 0.2, 0.5, 0.6, 2 / 3, 0.7, 0.75, 0.8, 0.9, 0.99, 1, random() } do
        check(arena, forms, count, threshold)
      end
      C.tw_arena_free(arena)
    end
  end)

  it("gives Lua the first of the best and its rival, or nothing", function()
    local index = fuzzy.index({ "help", "hello", "HELLO" }, 0.8)
    assert.same({ 2, 0.8, 3 }, { index:best "helo" })
    assert.is_nil(index:best "world")
    assert.is_nil(fuzzy.index({}, 0.8):best "")
  end)
end)
