local Builder = require "tideway.builder"
local C = require "tideway.c"
local ffi = require "ffi"
local harness = require "spec.core.value.harness"
local locale = require "tideway.locale"
local support = require "spec.support"
local types = require "tideway.types"

-- `cases` maps each text to its written form, or to false if it must be refused.
local function reads(name, type, cases)
  for text, expected in pairs(cases) do
    local result = harness.convert({ text }, { type = type, locale = locale.handle(name) })[1]
    assert.equal(expected, result:sub(1, 1) ~= "!" and result, ("%s in %s: %s"):format(text, name, result))
  end
end

describe("a locale", function()
  local folder = support.folder(before_each, after_each)

  it("is found by any spelling of its name, and never stood in for", function()
    assert.is_true(locale.handle "de-DE" == locale.handle "DE-de")
    for _, name in ipairs { "de_DE", "de", "zh-CN", "sr-Latn-RS", "de-DE-u-co-phonebk" } do
      assert(locale.handle(name))
    end
    for _, name in ipairs { "", "en-UK", "xx", "German", "de-DE ", "de\0", "root", "und", ("a"):rep(500) } do
      support.contains(select(2, pcall(locale.handle, name)), "no locale")
    end
  end)

  it("reads numbers, and checks their groups", function()
    local money = "decimal(12,2)"
    reads("de-DE", money, {
      ["1.234,50"] = "1234.50",
      ["1 234,50 €"] = "1234.50",
      ["1,5"] = "1.50",
      ["1.500"] = "1500.00",
      ["1,5E2"] = "150.00",
      ["1.234.567-"] = "-1234567.00",
      ["−5 EUR"] = "-5.00",
      ["1.5"] = false,
      ["0.500"] = false,
      ["1,234.50"] = false,
      ["1234.567"] = false,
      ["1.2345"] = false,
      [".500"] = false,
      ["1.234 567"] = false,
      ["1."] = false,
      ["€"] = false,
    })
    reads("en-US", money, {
      ["$1,234.50"] = "1234.50",
      ["(12.00)"] = "-12.00",
      ["($12)"] = "-12.00",
      ["-$.5"] = "-0.50",
      ["12.00-"] = "-12.00",
      ["1,5"] = false,
      ["12,34.5"] = false,
      ["€5"] = false,
      ["(-5)"] = false,
      ["(5"] = false,
      ["-5-"] = false,
      ["$$5"] = false,
      ["5%"] = false,
      ["-"] = false,
      ["1 2"] = false,
      ["1,234.567"] = false,
    })
    reads(
      "fr-FR",
      "double",
      { ["1\u{202F}234,5"] = "1234.5", ["1\u{A0}234"] = "1234", ["1.234,5"] = "1234.5", ["1.234"] = false }
    )
    reads("de-CH", money, { ["1'234.50"] = "1234.50", ["CHF 1’234"] = "1234.00", ["1,234"] = false })
    reads("en-IN", "int", { ["12,34,567"] = "1234567", ["1,234,567"] = "1234567", ["1,23"] = false })
  end)

  it("reads dates in its order and language", function()
    local may = "2018-05-01"
    reads("en-US", "date", { ["05/01/2018"] = may, ["13/05/2018"] = false, ["5/1/18"] = false })
    reads("en-GB", "date", { ["01/05/2018"] = may, ["05/13/2018"] = false, [may] = may })
    reads("sv-SE", "date", { ["01/05/2018"] = false, ["1 maj 2018"] = may })
    reads("de-DE", "date", {
      ["1.5.2018"] = may,
      ["Di., 1. Mai 2018"] = may,
      ["1 May 2018"] = may,
      ["1. MÄRZ 2018"] = "2018-03-01",
      ["01-Mrz-2018"] = "2018-03-01",
      ["1. Okt. 2018"] = "2018-10-01",
      ["Montag, 1. Mai 2018"] = false,
    })
    reads("de-DE", "date(dd.MMM.yyyy)", { ["01.Okt.2018"] = "2018-10-01" })
    reads("fr-FR", "date", { ["1er mai 2018"] = may, ["1 juil 2018"] = "2018-07-01", ["1 févr. 2018"] = "2018-02-01" })
    reads("es-ES", "date", { ["martes, 1 de mayo de 2018"] = may, ["mar 5 2018"] = "2018-03-05" })
    reads("cs-CZ", "date", { ["1. července 2018"] = "2018-07-01", ["1. června 2018"] = "2018-06-01" })
    reads("ru-RU", "date", { ["1 мая 2018 г."] = may })
    reads("ja-JP", "date", { ["2018年5月1日"] = may })
    reads("hu-HU", "date", { ["2018. 05. 01."] = may })
    reads(
      "fi-FI",
      "timestamp",
      { ["1.5.2018 13.30.27"] = may .. " 13:30:27", [may .. " 13:30:27"] = may .. " 13:30:27" }
    )
    reads("es-CO", "timestamp", { ["1/5/2018 1:30 p. m."] = may .. " 13:30:00" })
  end)

  it("is an option of sources and of convert, and is taken from the settings when a step is declared", function()
    folder:write("in.csv", "A;D\n1.234,5;01.05.2018\n")
    local source = 'tw.read_csv("in.csv", { delimiter = ";", %s })'
    local columns, expected = '{ "A double", "D date" }', "A,D\n1234.5,2018-05-01\n"
    assert.equal(expected, folder:csv(source:format('locale = "de-DE", columns = ' .. columns)))
    assert.equal(expected, folder:csv(source:format "" .. ":convert(" .. columns .. ', { locale = "de-DE" })'))
    local script = 'tw.settings { locale = "de-DE" }; local s = %s; tw.settings { locale = "en-US" }; s'
    assert.equal(expected, folder:csv(script:format(source:format("columns = " .. columns))))
    assert.equal("A\n1.234\n1234\n", folder:csv 'tw.rows("A double", { { 1.234 }, { "1.234" } }, { locale = "de-DE" })')
    folder:fails('tw.rows("A double", { { "1.5" } }, { locale = "de-DE" }):discard(); tw.run()', "de-DE", "1.234,5")
    folder:fails('tw.settings { locale = "en-UK" }', 'settings: no locale "en-UK"')
  end)

  describe("in an expression", function()
    local function value(source, name) return (require("tideway.expression").evaluate(source, { locale = name })) end

    it("rules casts from text, and the decimal mark of casts to it", function()
      for source, expected in pairs {
        ['(DT_NUMERIC,9,2)"1.234"'] = "1234.00",
        ['(DT_NUMERIC,9,2)"1.234,569 €"'] = "1234.56",
        ['(DT_NUMERIC,9,0)",9"'] = "0",
        ['(DT_DBDATE)"01.05.2018"'] = "2018-05-01",
        ["(DT_WSTR,9)1.234"] = "1,234",
        ["(DT_R8)(DT_WSTR,9)1.234"] = "1.234",
      } do
        assert.equal(expected, value(source, "de-DE"), source)
      end
      assert.has_error(function() value('(DT_NUMERIC,9,2)"1.5"', "de-DE") end)
    end)

    it("is not needed for a constant date with one meaning", function()
      assert.equal("2018-05-13", value '(DT_DBDATE)"13/05/2018"')
      assert.equal("1999-01-01", value '(DT_DBDATE)"01/01/1999"')
      support.contains(select(2, pcall(value, '(DT_DBDATE)"01/05/2018"')), "1 May or 5 January", "locale")
    end)

    it("orders text, and leaves equality exact", function()
      assert.same({ "False", "True" }, { value '"kiwi" < "Lime"', value('"kiwi" < "Lime"', "en-US") })
      assert.same({ "True", "False" }, { value('"ä" < "z"', "de-DE"), value('"ä" < "z"', "sv-SE") })
      assert.same({ "False", "False" }, { value('"m" >= "M"', "en-US"), value('"m" == "M"', "en-US") })
    end)
  end)

  describe("in a key", function()
    local function keys_of(texts, part)
      return harness.with(texts, {}, function(work, vector, rows)
        part.type, part.as = types.STRING, types.STRING
        local key = ffi.new("tw_key", Builder.new(work.arena):struct("tw_key_part", part), 1)
        local encoded, keys = C.tw_key_encode(key, work, vector, rows), {}
        for i = 1, #texts do
          keys[i] = ffi.string(encoded[i - 1].bytes, encoded[i - 1].size)
        end
        return keys
      end)
    end

    it("gives its order, either way, with NULL lowest", function()
      for name, texts in pairs {
        ["de-DE"] = { false, "", "_", "1", "a", "a\1", "A", "ä", "ab", "b", "Z" },
        ["sv-SE"] = { "a", "Z", "ä" },
        ["cs-CZ"] = { "cz", "h", "ch", "i" },
      } do
        local up = keys_of(texts, { locale = locale.handle(name) })
        local down = keys_of(texts, { locale = locale.handle(name), descending = true })
        for i = 2, #texts do
          assert(up[i - 1] < up[i] and down[i - 1] > down[i], texts[i])
        end
      end
    end)

    it("agrees with comparisons", function()
      local letters =
        { "a", "A", "c", "h", "H", "l", "L", "s", "z", "i", "I", "·", "ä", "\u{308}", " ", "-", "_", "1", "9" }
      math.randomseed(3)
      local function word()
        local text = ""
        for _ = 1, math.random(0, 4) do
          text = text .. letters[math.random(#letters)]
        end
        return text
      end
      for _, name in ipairs { "en-US", "cs-CZ", "da-DK", "hu-HU", "tr-TR", "th-TH", "fr-CA", "en-u-kn" } do
        for _ = 1, 400 do
          local a, b = word(), word()
          local keys, source = keys_of({ a, b }, { locale = locale.handle(name) }), ('"%s" < "%s"'):format(a, b)
          local less = require("tideway.expression").evaluate(source, { locale = name })
          assert.equal(keys[1] < keys[2], less == "True", name .. ": " .. source)
        end
      end
    end)

    it("can ignore case and outer spaces", function()
      local keys = keys_of(
        { "apfel", "Äpfel ", "äPFEL", "Birne" },
        { locale = locale.handle "de", ignore_case = true, trim = true }
      )
      assert(keys[1] < keys[2] and keys[2] == keys[3] and keys[3] < keys[4])
    end)
  end)
end)
