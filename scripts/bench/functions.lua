-- Times each function on batches of varied values, and exits with 1 if one has no case that runs without a fault.
-- A function's case is the call in its example, with a column in place of the first argument that can be one.
local Builder = require "tideway.builder"
local C = require "tideway.c"
local expression = require "tideway.expression"
local ffi = require "ffi"
local functions = require "scripts.functions"
local types = require "tideway.types"

local START = ffi.new "tw_arena_mark" -- a zeroed mark is the start of an arena

local ROWS, BATCHES, TRIALS, TRIAL_SECONDS = 2048, 16, 5, 0.01 -- more values than a branch predictor can learn
local random = math.random

-- For functions whose example makes no case, or an unfair one.
local CASES = {
  COALESCE = { 'COALESCE(sparse, "none")' },
  DATEADD = { 'DATEADD("dd", 30, timestamp)', 'DATEADD("mm", 1, timestamp)' },
  DATEDIFF = { 'DATEDIFF("dd", date, timestamp)', 'DATEDIFF("mm", date, timestamp)' },
  EXP = { "EXP(double)" },
  FORMAT = { 'FORMAT(timestamp, "dd MMM yyyy HH:mm")', 'FORMAT(decimal, "N2")', 'FORMAT(double, "#,##0.00")' },
  ISNULL = { "ISNULL(sparse)" },
  PARSE_DATE = { 'PARSE_DATE(typed_date, "dd/MM/yyyy")' },
  POWER = { "POWER(double, 1.5)" },
  REGEX_EXTRACT = { [[REGEX_EXTRACT(text, "(\\w+),(\\w)", 1)]] },
  REGEX_REPLACE = { [[REGEX_REPLACE(text, "(\\w+),(\\w+)", "$2 $1")]] },
  REPLACE = { 'REPLACE(text, ",", "; ")' },
  REPLACENULL = { 'REPLACENULL(sparse, "none")' },
  ROUND = { "ROUND(decimal, 1)", "ROUND(double, 1)" },
  SPLIT_PART = { 'SPLIT_PART(text, ",", 2)' },
}

local WORDS = {
  ascii = { "Lamp", "oak", "table", "Route", "9b", "bracket", "NORTH", "station", "and", "2024" },
  accented = { "Café", "été", "crème", "Straße", "9b", "España", "ÅLAND", "São", "über", "Zürich" },
}

local function phrase(words)
  local parts = {}
  for i = 1, random(3) do
    parts[i] = words[random(#words)]
  end
  return (random(4) == 1 and " " or "") .. table.concat(parts, random(2) == 1 and " " or ",")
end

local function moments(pattern)
  return function() return os.date(pattern, random(1e9, 2e9)) end
end

local function amount() return ("%d.%02d"):format(random(1, 499), random(0, 99)) end

local COLUMNS = {
  { name = "text", type = types.STRING, value = phrase },
  { name = "int", type = types.INT, value = function() return tostring(random(10 ^ random(6))) end },
  { name = "decimal", type = types.parse_type "decimal(9,2)", value = amount },
  { name = "double", type = types.parse_type "double", value = amount },
  { name = "date", type = types.DATE, value = moments "!%Y-%m-%d" },
  { name = "timestamp", type = types.parse_type "timestamp", value = moments "!%Y-%m-%d %H:%M:%S" },
  { name = "sparse", type = types.STRING, value = function(words) return random(4) > 1 and phrase(words) end },
  { name = "typed_date", type = types.STRING, value = moments "!%d/%m/%Y" },
}

local lasting = Builder.new()
local rows = C.tw_all_rows(lasting.arena, ROWS)

local function fill(vector, column, words)
  local arena = lasting.arena
  local work, nulls = ffi.new("tw_work", { arena = arena, capacity = ROWS }), lasting:zeroed("uint8_t", ROWS)
  assert(C.tw_vector_new(work, types.STRING, vector))
  for row = 0, ROWS - 1 do
    local text = column.value(words)
    if text then
      vector.texts[row] = { C.tw_arena_copy(arena, text, #text), #text }
    else
      nulls[row], vector.nulls = 1, nulls
    end
  end
  assert(
    C.tw_convert(lasting:conversion(column.name, { from = types.STRING, to = column.type }), work, vector, rows, vector)
  )
end

local function make_batches(words)
  local batches = {}
  for batch = 1, BATCHES do
    batches[batch] = lasting:zeroed("tw_vector", #COLUMNS)
    for i, column in ipairs(COLUMNS) do
      fill(batches[batch][i - 1], column, words)
    end
  end
  return batches
end

---The arguments of the first call of `name` in `source`.
local function arguments_of(name, source)
  local function blank(text) return ("_"):rep(#text) end
  local plain = source:gsub("\\.", blank):gsub('%b""', blank)
  local start, list = plain:match("%f[%w_]" .. name .. "()(%b())")
  local arguments = {}
  for from, to in list:sub(2, -2):gsub("%b()", blank):gmatch " *()[^,]+()" do
    arguments[#arguments + 1] = source:sub(start + from, start + to - 1)
  end
  return arguments
end

local function derive_case(entry)
  local arguments = arguments_of(entry.name, entry.example)
  if #arguments == 0 then return entry.name .. "()" end
  for i, argument in ipairs(arguments) do
    local kind = expression.compile(argument, {}).type.kind
    for _, column in ipairs(COLUMNS) do
      arguments[i] = column.name
      local source = ("%s(%s)"):format(entry.name, table.concat(arguments, ", "))
      if column.type.kind == kind and pcall(expression.compile, source, COLUMNS) then return source end
    end
    arguments[i] = argument
  end
  error("its example makes no case", 0)
end

---The least of a few trials, in CPU time.
local function nanoseconds(compiled, batches)
  local arena, result, least = Builder.new().arena, ffi.new "tw_vector", math.huge
  local work, handle = ffi.new("tw_work", { arena = arena, capacity = ROWS }), compiled.build(lasting)
  for _ = 1, TRIALS do
    local started, count = os.clock(), 0
    repeat
      for _, batch in ipairs(batches) do
        assert(C.tw_expr_evaluate(handle, work, batch, rows, result))
        if work.faults ~= nil then error("its case fails some rows", 0) end
        C.tw_arena_rewind(arena, START)
      end
      count = count + ROWS * BATCHES
    until os.clock() - started > TRIAL_SECONDS
    least = math.min(least, (os.clock() - started) / count * 1e9)
  end
  C.tw_arena_free(arena)
  return least
end

math.randomseed(1)
local ascii, accented = make_batches(WORDS.ascii), make_batches(WORDS.accented)

local function measure(entry)
  for _, source in ipairs(CASES[entry.name] or { derive_case(entry) }) do
    local compiled, reads_words = expression.compile(source, COLUMNS), false
    for _, index in ipairs(compiled.reads) do
      reads_words = reads_words or COLUMNS[index].type == types.STRING
    end
    local second = reads_words and ("%.1f"):format(nanoseconds(compiled, accented)) or ""
    print(("%8.1f %8s  %s"):format(nanoseconds(compiled, ascii), second, source))
  end
end

local wanted, status = {}, 0
for _, name in ipairs(arg) do
  wanted[name:upper()] = true
end
print "   ASCII accented  (nanoseconds a row)"
for _, entry in ipairs(functions.list()) do
  if #arg == 0 or wanted[entry.name] then
    local ok, problem = pcall(measure, entry)
    if not ok then
      io.stderr:write(("%s: %s; give it one in CASES, in %s\n"):format(entry.name, tostring(problem), arg[0]))
      status = 1
    end
  end
end
os.exit(status)
