-- Writes a script at random. Every stream is brought back to the same five columns, so that any step can follow any
-- other. Each step also states a law about the numbers of rows in its streams, which an audited script checks.
local random = math.random

local COLUMNS = '{ "Id bigint", "Key string", "Qty int", "Price decimal(9,2)", "Note string" }'
local NAMES = '{ "Id", "Key", "Qty", "Price", "Note" }'
local KEYS = { '"Key"', '"Id"', '"Qty"', '"Price"', '{ "Key", "Qty" }', '{ "Note", "Key" }' }
local ORDERS = { '"Key"', '"Id desc"', '"Price"', '{ "Qty desc", "Note" }', '{ "Note desc", "Key", "Price" }' }
local CONDITIONS = { "Qty > 5", "Id % 3 != 0", "100 / Qty > 6", "LEN(Note) > 4", "Price < 400", "Id > 2500", "Id < 0" }
local FORMULAS = {
  "Qty = 100 / Qty",
  "Note = UPPER(Note) + Key",
  "Price = (DT_NUMERIC,9,2)(Price * Qty * 2000)",
  "Key = LEFT(Key, 3)",
  "Id = Id / 2",
  "Note = ISNULL(Note) ? Key : Note",
}

local function any(list) return list[random(#list)] end

-- In `code` and `law`, A and B are the inputs, R is what the step returned and S is its part of the report. In a law a
-- stream stands for its number of rows. <NAME> is a random choice.
local STEPS = {
  { "A:filter '<condition>'", "A == R + errors + S.filtered", errors = true },
  { "A:derive '<formula>'", "A == R + errors", errors = true },
  { "A:derive('<formula>', { on_error = 'null' })", "A == R" },
  { "A:derive 'Qty = SUBSTRING(Key, <small>, 9)':convert 'Qty int'", "A == R + errors", errors = true },
  { "A:rename 'Old = Note':derive 'Note = Key':drop 'Old'", "A == R" },
  { "A:drop 'Id':number 'Id'", "A == R" },
  { "A:peek(1)", "A == R" },
  {
    "split(A, { '<condition>', '<condition>' })",
    "A == R + first + second + errors",
    "first",
    "second",
    errors = true,
  },
  { "A:sort(<order>, { ignore_case = <flag> })", "A == R" },
  { "A:distinct(<key>, { ignore_case = <flag> })", "A == R + duplicates", "duplicates" },
  { "A:limit(<rows>)", "A == R + rest", "rest", stops_early = true },
  { "A:sample { rows = <rows>, seed = <small> }", "A == R + rest", "rest" },
  { "A:sample { percent = 70, seed = <small> }", "A == R + rest", "rest" },
  { "A:union(B)", "A + B == R" },
  { "A:sort 'Qty':merge(B:sort 'Qty', 'Qty')", "A + B == R" },
  {
    "A:drop 'Note':lookup(B, { on = 'Key', add = 'Note', duplicates = '<end>', ignore_case = <flag> })",
    "A == R + unmatched",
    rejects = "unmatched",
  },
  {
    "A:drop 'Price':lookup(B, { on = 'Id', add = 'Price', duplicates = '<end>', unmatched = 'keep' })",
    "A == R",
  },
  {
    "A:drop 'Note':join(B:select { 'Key', 'Note' }, { on = 'Key', matches = 'first' })",
    "A == R + unmatched",
    rejects = "unmatched",
  },
  {
    "A:drop 'Note':join(B:distinct { 'Id', 'Qty' }:select { 'Id', 'Note' }, { on = 'Id', kind = '<kind>' })",
    "A <= R",
  },
  {
    "A:drop 'Note':join(B:sample { rows = 2 }:select 'Note', { kind = 'cross' })",
    "R == A * math.min(B, 2) and unmatched == (B == 0 and A or 0)",
    rejects = "unmatched",
  },
  {
    "A:aggregate { by = 'Key', 'Id = COUNT(DISTINCT Price)', 'Qty = MAX(100 / Qty)', 'Price = LAST(Price)', "
      .. "'Note = MIN(Note)' }",
    "R <= A - errors and (R > 0) == (A > errors)",
    errors = true,
  },
  {
    "A:aggregate { by = { 'Id', 'Note' }, 'Key = FIRST(Key)', 'Qty = MIN(Qty)', 'Mean = AVG(Qty / 7e0)' }"
      .. ":derive 'Price = (DT_NUMERIC,9,2)Mean'",
    "R <= A and (R > 0) == (A > 0)",
  },
  {
    "A:pivot { by = { 'Id', 'Key', 'Qty', 'Price' }, name = 'Qty', value = 'MAX(Note)', labels = { 1, 2, 3, 4, 5 } }",
    "R <= A - errors",
    errors = true,
    select = "{ 'Id', 'Key', 'Qty', 'Price', 'Note = [2]' }",
  },
  {
    "A:unpivot { columns = { 'Key', 'Note' }, name = 'Label', value = 'Text', keep_nulls = true }",
    "R == 2 * A",
    select = "{ 'Id', 'Key = Text', 'Qty', 'Price', 'Note = Label' }",
  },
  { "A:cleanse(rules, 'Key', { reject = 'Invalid' })", "A == R + errors", errors = true },
  {
    "A:drop 'Qty':fuzzy_lookup(B:sample { rows = 40 }, { on = 'Key', add = 'Qty', threshold = 0.7 })",
    "A == R + unmatched",
    rejects = "unmatched",
  },
  {
    "A:fuzzy_group { on = 'Key', threshold = 0.7 }",
    "A == R",
    select = "{ 'Id', 'Key = Key_Clean', 'Qty', 'Price', 'Note' }",
  },
  {
    "A:script { add = 'Seen int', row = running_total() }",
    "A == R + errors",
    errors = true,
    select = "{ 'Id', 'Key', 'Qty = Seen', 'Price', 'Note' }",
  },
  {
    "A:script { columns = COLUMNS, row = repeat_rows, finish = function(out) out:add().Id = 0 end }",
    "R >= 1 and R <= 2 * A + 1",
  },
}

local SOURCES = {
  { "tw.read_csv('a.csv', { columns = COLUMNS })", "R + errors == ROWS", errors = true },
  { "tw.read_csv('?.csv', { columns = COLUMNS, on_error = 'null' })", "R == 2 * ROWS" },
  { "tw.read_json('a.jsonl', { columns = COLUMNS })", "R + errors == ROWS", errors = true },
  { "tw.source { columns = COLUMNS, rows = make_rows }", "R == ROWS" },
}

local CHOICES = {
  condition = CONDITIONS,
  formula = FORMULAS,
  order = ORDERS,
  key = KEYS,
  flag = { "true", "false" },
  rows = { 0, 1, 100, 1500, 9000 },
  small = { 1, 2, 3 },
  ["end"] = { "first", "last" },
  kind = { "left", "full" },
}

local ROWS = 3000

local PRELUDE = ("local COLUMNS, NAMES, ROWS = %s, %s, %d\n"):format(COLUMNS, NAMES, ROWS)
  .. [[
local rules, streams = tw.knowledge_base "rules.lua", {}
local function split(stream, conditions)
  local first, second, rest = stream:split(conditions)
  return { main = rest, first = first, second = second, errors = rest.errors }
end
local function running_total()
  local total = 0
  return function(row)
    if row.Qty == 3 then return row:reject "three" end
    total = (total + (row.Qty or 0) + #(row.Note or "")) % 20
    row.Seen = total
  end
end
local function repeat_rows(row, out)
  for i = 1, (row.Qty or 0) % 3 do out:add():fill { row.Id, row.Key, i, row.Price, row.Note } end
end
local function make_rows(out)
  for i = 1, ROWS do out:add():fill { i, "K" .. i % 700, i % 17, i % 500, ("n"):rep(i % 40) } end
end
local function keep(name, stream)
  streams[name] = stream
  if tw.vars.audit then stream:count(name) end
end
]]

local NOTES = { "", '""', "plain", "Plain", '"a, b"', '"two\nlines"', '"say ""hi"""', "café", ("long "):rep(30) }

local pipeline = {}

---Writes the files that the scripts read.
function pipeline.write_inputs(folder, lines)
  math.randomseed(1)
  local function quantity() return random(40) == 1 and '"many"' or random(0, 20) end
  for _, name in ipairs { "a.csv", "b.csv" } do
    folder:write(
      name,
      lines("Id,Key,Qty,Price,Note", ROWS, function(i)
        local key = random(30) == 1 and "" or any { "K", "k", "Key " } .. random(900)
        return ("%d,%s,%s,%d.%d,%s"):format(i, key, quantity(), random(500), random(0, 99), any(NOTES))
      end)
    )
  end
  folder:write(
    "a.jsonl",
    lines(
      "",
      ROWS,
      function(i)
        return ('{"Id":%d,"Key":"K%d","Qty":%s,"Price":%d.5,"Note":null}'):format(
          i,
          random(900),
          quantity(),
          random(500)
        )
      end
    )
  )
  folder:write(
    "rules.lua",
    [[domain "Key" { values = { "K1", "Key 100" }, corrections = { K2 = "K1" },
    rules = { rule("No sevens", does_not_contain "7") } }]]
  )
end

---The script for a seed. It writes to out/, prints its counts and, with `tw.vars.audit` set before it, checks its laws.
function pipeline.script(seed)
  math.randomseed(seed)
  local code, laws, pool, unread, stops_early = { PRELUDE }, {}, {}, {}, false
  local function say(...) code[#code + 1] = string.format(...) end
  local function offer(name)
    pool[#pool + 1], unread[name] = name, true
  end
  local function take()
    local name = random(3) > 1 and pool[#pool - random(0, math.min(2, #pool - 1))] or any(pool)
    unread[name] = nil
    return name
  end

  local function add(step, name)
    local words = { R = name, S = ("report.steps.%s"):format(name) }
    local call = step[1]
      :gsub("<(%a+)>", function(choice) return any(CHOICES[choice]) end)
      :gsub("%f[%w][AB]%f[%W]", function(input)
        words[input] = take()
        return "streams." .. words[input]
      end)
    say("do local step = %s", call)
    say(
      "  keep('%s', (%s):named '%s':select(%s))",
      name,
      step[3] == "first" and "step.main" or "step",
      name,
      step.select or "NAMES"
    )
    for _, side in ipairs { unpack(step, 3) } do
      words[side] = name .. side
      say("  keep('%s', step.%s)", words[side], side)
      if random(2) == 1 then offer(words[side]) end
    end
    offer(name)
    local rejects = step.errors and "errors" or step.rejects
    if rejects then
      words[rejects] = name .. rejects
      local fate = random(3)
      if fate == 1 then
        words[rejects] = words.S .. ".rejected"
      elseif fate == 2 and step[1]:find "^A:[fd]%a+ '<" then
        say("  keep('%s', step.errors:select(NAMES))", words[rejects])
        offer(words[rejects])
      else
        say("  keep('%s', step.%s); step.%s:write_csv 'out/%s.csv'", words[rejects], rejects, rejects, words[rejects])
      end
    end
    say "end"
    local law = step[2]:gsub(
      "%a+",
      function(word) return words[word] and (words[word]:find "^report" and "" or "tw.vars.") .. words[word] end
    )
    laws[#laws + 1] = ("  assert(%s, %q)"):format(law, name .. ": " .. step[2])
    stops_early = stops_early or step.stops_early
  end

  for i = 1, random(2) do
    add(any(SOURCES), "source" .. i)
  end
  for i = 1, random(3, 12) do
    add(any(STEPS), "step" .. i)
  end
  for _, name in ipairs(pool) do
    if unread[name] or random(8) == 1 then
      say(
        "streams.%s:select(%s):write_%s 'out/%s'",
        name,
        random(3) == 1 and any(KEYS) or "NAMES",
        any { "csv", "csv", "json" },
        name
      )
    end
  end
  say "tw.rejects({ limit = 1e9 }):write_csv 'out/rejects.csv'\nlocal report = tw.run()"
  say("if tw.vars.audit then\n%s\n  return\nend", table.concat(laws, "\n"))
  if not stops_early then -- how far a source has read when a limit stops it is left to chance
    say "for _, s in ipairs(report.steps) do print(s.name, s.read, s.written, s.filtered, s.rejected) end"
  end
  return table.concat(code, "\n") .. "\n"
end

return pipeline
