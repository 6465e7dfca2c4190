local expression = require "tideway.expression"
local support = require "spec.support"

local function check(cases)
  for source, expected in pairs(cases) do
    assert.equal(expected, expression.evaluate(source) or "NULL", source)
  end
end

local function refused(cases)
  for source, part in pairs(cases) do
    local ok, problem = pcall(expression.evaluate, source)
    assert.is_false(ok, source)
    support.contains(problem, part)
  end
end

describe("text functions", function()
  local folder = support.folder(before_each, after_each)

  it(
    "count characters in all of Unicode",
    function()
      check {
        ['LEN("a😀é日")'] = "4",
        ['LEN((DT_NTEXT)"a😀")'] = "6",
        ['CODEPOINT("😀")'] = "128512",
        ['CODEPOINT("")'] = "NULL",
        ['LOWER("ÅİȺ Z")'] = "åİⱥ z",
        ['LOWER("@AZ[")'] = "@az[",
        ['TRIM("   ")'] = "",
        ['LPAD("é", 4, "日x")'] = "日x日é",
        ['RPAD("a", 3)'] = "a  ",
        ['LPAD("lantern", 3)'] = "lantern",
        ['REPLICATE("", 9000000000000000000L)'] = "",
        ['SPLIT_PART("a::b::", "::", -2)'] = "b",
        ['SPLIT_PART("a", ",", -2)'] = "",
        ['TOKENCOUNT(";;", ";")'] = "0",
        ['TOKENCOUNT("", ";")'] = "1",
        ['FINDSTRING("a", "", 1)'] = "0",
        ['REPLACE("a", "", "b")'] = "a",
        ["HEX(0)"] = "0",
        ["HEX(-1)"] = "FFFFFFFF",
        ["HEX((DT_I1)-2)"] = "FE",
        ["HEX(-1L)"] = ("F"):rep(16),
        ["HEX(18446744073709551610UL)"] = "FFFFFFFFFFFFFFFA",
        [ [[PROPER("élan O’NEIL's i'll 'ok' 3RD ΟΔΟΣ")]] ] = "Élan O’Neil's I'll 'Ok' 3rd Οδος",
      }
    end
  )

  it("refuse bad counts and results past 64 MB", function()
    check { ['LEN(REPLICATE("ab", 33554432))'] = "67108864" }
    refused {
      ['REPLICATE("ab", 33554433)'] = "64 MB",
      ['REPLICATE("abcd", 4611686018427387904L)'] = "64 MB",
      ['LPAD("a", 9000000000000000000L, "é")'] = "64 MB",
      ['RPAD("a", 3, "")'] = "empty",
      ['LPAD("a", -1)'] = "negative",
      ['REPLACE(REPLICATE("a", 9000), "a", REPLICATE("b", 9000))'] = "64 MB",
      ['SUBSTRING("a", 0, 1)'] = "start at 1",
      ['REGEX_REPLACE(REPLICATE("a", 9000), "a", REPLICATE("b", 9000))'] = "64 MB",
      ['TOKEN("a", ",", 0)'] = "from 1",
      ['SPLIT_PART("a", "", 1)'] = "empty",
      ['SPLIT_PART("a", ",", 0)'] = "from 1",
      ['RIGHT("a", -1)'] = "negative",
    }
  end)

  it("agree with a plain model on random columns", function()
    math.randomseed(3)
    local alphabet, expected = { "a", "b", ";", "é", "è", "日", "😀" }, { "r" }
    local function random_characters(count, kinds)
      local list = {}
      for i = 1, count do
        list[i] = alphabet[math.random(kinds)]
      end
      return list
    end
    local function length(text) return select(2, text:gsub("[^\128-\191]", "")) end
    folder:write(
      "in.csv",
      support.lines("s,d,k", 3000, function(i)
        local kinds = i % 2 == 0 and 3 or #alphabet
        local list = random_characters(math.random(i % 5 == 0 and 200 or 35), kinds)
        local s, d, k = table.concat(list), table.concat(random_characters(math.random(3), kinds)), math.random(9)
        local fields, tokens, reversed, marked = {}, {}, {}, {}
        local replaced = s:gsub(d, "<>")
        for field in (replaced .. "<>"):gmatch "(.-)<>" do
          fields[#fields + 1] = field
        end
        for at, character in ipairs(list) do
          reversed[#list + 1 - at], marked[at] = character, d:find(character, 1, true) and " " or character
        end
        for token in table.concat(marked):gmatch "[^ ]+" do
          tokens[#tokens + 1] = token
        end
        expected[i + 1] = table.concat({
          #list,
          table.concat(list, "", math.max(1, #list - k + 1)),
          table.concat(list, "", k, math.min(#list, 2 * k - 1)),
          table.concat(reversed),
          replaced,
          replaced,
          fields[k] or "",
          tokens[k] or "",
          #tokens,
          k < #fields and length(table.concat(fields, d, 1, k)) + 1 or 0,
          ("0"):rep(20 - #list) .. s,
          d:rep(k),
        }, "|")
        return ("%s,%s,%d"):format(s, d, k)
      end)
    )
    local source = table
      .concat({
        "(DT_WSTR,9)LEN(s)",
        "RIGHT(s, K)",
        "SUBSTRING(s, K, K)",
        "REVERSE(s)",
        'REPLACE(s, d, "<>")',
        'REGEX_REPLACE(s, d, "<>")',
        "SPLIT_PART(s, d, K)",
        "TOKEN(s, d, K)",
        "(DT_WSTR,9)TOKENCOUNT(s, d)",
        "(DT_WSTR,9)FINDSTRING(s, d, K)",
        'LPAD(s, 20, "0")',
        "REPLICATE(d, K)",
      }, ' + "|" + ')
      :gsub("%f[%w]K%f[%W]", "(DT_I4)k")
    local output = folder:csv(('tw.read_csv("in.csv"):derive(%q)'):format("r = " .. source))
    support.same_text(table.concat(expected, "\n") .. "\n", (output:gsub("[^\n]*,", "")), "results")
  end)
end)

describe("regular expressions", function()
  it(
    "match, extract and replace",
    function()
      check {
        ['REGEX_MATCH("xÉy", "(?i)é")'] = "True",
        ['REGEX_MATCH("", "a")'] = "False",
        ['REGEX_MATCH("a", NULL(DT_WSTR,1))'] = "NULL",
        [ [[REGEX_EXTRACT("- été -", "\\w+")]] ] = "été",
        ['REGEX_EXTRACT("b", "(a)|(b)", 1)'] = "NULL",
        ['REGEX_EXTRACT("b", "a")'] = "NULL",
        ['REGEX_REPLACE("é日", "", "-")'] = "-é-日-",
        ['REGEX_REPLACE("ab", "(?<x>a)|b", "$$${x}")'] = "$a$",
        ['REGEX_MATCH(REPLICATE("ab", 50000), "^(a|b)*$")'] = "True",
        ['LEN(REGEX_REPLACE(REPLICATE("a", 9000), "a", "bcd"))'] = "27000",
      }
    end
  )

  it(
    "explain bad patterns and stop runaway matches",
    function()
      refused {
        ['FALSE && REGEX_MATCH("a", "(a")'] = "missing closing parenthesis",
        ['REGEX_EXTRACT("b", "(a)", 2)'] = "no group",
        ['REGEX_REPLACE("b", "a", "$1")'] = "write $$",
        ['REGEX_REPLACE("b", "a", "US$")'] = "write $$",
        [ [[REGEX_MATCH(REPLICATE("a", 60) + "!", "^(\\w+\\s?)+$")]] ] = "too many steps",
      }
    end
  )
end)

describe("HASH", function()
  it(
    "never changes",
    function()
      check {
        ['HASH("Ann", 42)'] = "7f53bb61d295a8051a6820ece6502955",
        ["HASH(NULL(DT_I4))"] = "ce8f15881282a4001982e3a7bb241055",
        ['HASH("")'] = "bcf187e8fc34461a8ba8e6e89e641583",
        ['HASH("é", TRUE)'] = "e1569d176477c619f9d5091723ed1bae",
        ["HASH(-1.50, 0.0, 1e300)"] = "e617ceaf025423bda861fd97a0f3929e",
        ['HASH((DT_DBDATE)"1970-01-02")'] = "ffda5609ba24d49202e899ce50cc754d",
        ['HASH((DT_DBTIME)"00:00:01")'] = "5f5b4183e190633e09bbee2184bd09a1",
        ['HASH(REPLICATE("ab", 5000))'] = "c59e19a9f63d017c6ed4131d14542cd4",
        ['HASH((DT_GUID)"{00010203-0405-0607-0809-0A0B0C0D0E0F}")'] = "598d7dd8cdbe232f7ea147ecf7089f8f",
      }
    end
  )

  it("tells apart NULL, empty text, types and boundaries", function()
    local seen = {}
    local cases = { '""', "NULL(DT_I4)", '"", ""', '"ab", "c"', '"a", "bc"', '"1"', "1", "10", "0.1", "TRUE" }
    for _, values in ipairs(cases) do
      local hash = expression.evaluate("HASH(" .. values .. ")")
      assert.is_nil(seen[hash], values)
      seen[hash] = values
    end
  end)

  it(
    "is the same for equal numbers",
    function()
      check {
        ["HASH(100, 100, 100, 100) == HASH(100UL, 100.00, 1e2, (DT_NUMERIC,38,30)100)"] = "True",
        ["HASH(0.1, 0.1, 0, -0.00000000125) == HASH(1e-1, (DT_R4)0.1, 0.000, -1.25e-9)"] = "True",
      }
    end
  )
end)
