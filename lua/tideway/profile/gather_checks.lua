-- The parts of a profile that are made on request: candidate keys, dependencies and inclusions. Each is a small
-- pipeline of ordinary steps, on columns that are renamed K1, K2 and so on, so that no user's name meets a phrase.
local C = require "tideway.c"
local errors = require "tideway.errors"
local grouping = require "tideway.grouping"
local keys = require "tideway.keys"
local names = require "tideway.names"
local options = require "tideway.options"
local plan = require "tideway.plan"
local stream = require "tideway.stream"
local types = require "tideway.types"
local values = require "tideway.values"

local checks = {}

local EXAMPLES = 10

---@class tideway.ProfileCheck
---@field inputs tideway.Stream[] they have no rows, and end when the result is known
---@field result fun(rows: integer): table

local function names_in(key) return names.of(keys.columns(key)) end

---The key that "A, B" describes.
local function key_of(input, text, what)
  local list = {}
  if names.search(input.schema, text) then
    list[1] = text
  else
    local hidden = text:gsub("%b[]", function(name) return (name:gsub(",", "\0")) end)
    for name in hidden:gmatch "[^,]+" do
      list[#list + 1] = name:gsub("%z", ",")
    end
  end
  local key = grouping.key("profile: " .. what, input.schema, list)
  if not key[1] then errors.raise("profile: %s: %s names no column", what, errors.quote(text)) end
  return key
end

---@return tideway.Stream
---@return string[] names
local function renamed(input, key)
  local schema = {}
  for i, part in ipairs(key) do
    schema[i] = { name = "K" .. i, type = part.column.type }
  end
  local node = { kind = "profile", inputs = { input }, schema = schema, reads = keys.columns(key) }
  function node.build(step, builder)
    return C.tw_project_init(
      step,
      builder:array("uint32_t", key, function(part) return part.place - 1 end),
      builder.error
    )
  end
  return plan.add(node), names.of(schema)
end

---Each key that has no NULL in it, with its number of rows, N.
local function counted(input, key)
  local rows, by = renamed(input, key)
  return rows:filter("!ISNULL(" .. table.concat(by, ") && !ISNULL(") .. ")"):aggregate("N = COUNT(*)", { by = by }), by
end

---Puts in `lines` the written form of each row's first `count` columns.
local function written(input, count, lines)
  local to_text
  return plan.add {
    kind = "profile",
    inputs = { input },
    reads = input.schema,
    feeds = function() return false end,
    build = function(step, builder)
      to_text = { texts = builder:zeroed("tw_vector", 1), need = builder.need }
      for c = 1, count do
        to_text[c] = builder:conversion("profile", { from = input.schema[c].type, to = types.STRING })
      end
      return C.tw_idle_init(step, true, builder.error)
    end,
    take_turn = function(call)
      local before, rows = #lines, call.input.rows
      for c = 1, count do
        to_text.need(C.tw_convert(to_text[c], call.work, call.input.columns + c - 1, rows, to_text.texts))
        local cells = values.to_lua(call.work, types.STRING, to_text.texts[0], rows)
        for i = 1, rows.count do
          lines[before + i] = (c > 1 and lines[before + i] .. ", " or "") .. (cells[i] or "NULL")
        end
      end
    end,
  }
end

---Has `check` work out one whole number, which the function that is returned gives.
local function total(check, input, call)
  local lines = {}
  table.insert(check.inputs, written(input:aggregate("Answer = " .. call), 1, lines))
  return function() return tonumber(lines[1]) or 0 end
end

local function examples(check, input, count)
  local lines = {}
  table.insert(check.inputs, written(input:limit(EXAMPLES), count, lines))
  return lines
end

local function strength(faults, rows) return rows > 0 and (rows - faults) / rows or 1 end

---A violation is a row that repeats an earlier one's key, or has a NULL in it.
---@param input tideway.Stream
---@param phrase string
---@return tideway.ProfileCheck
function checks.keys(input, phrase)
  local key, check = key_of(input, phrase, "keys"), { inputs = {} }
  local distinct = total(check, counted(input, key), "COUNT(*)")
  function check.result(rows)
    local violations = rows - distinct()
    return { columns = names_in(key), strength = strength(violations, rows), violations = violations }
  end
  return check
end

---A violation is a row that lacks the commonest dependent value of its determinant. NULL is a value like any other.
---@param input tideway.Stream
---@param phrase string
---@return tideway.ProfileCheck
function checks.dependencies(input, phrase)
  local left, right = phrase:match "^(.-)%s*%->%s*(.*)$"
  local dependent = right and key_of(input, right, "dependencies")
  if not dependent or dependent[2] then
    errors.raise(
      'profile: write a dependency as "Zip -> City", with one column on the right, not %s',
      errors.quote(phrase)
    )
  end
  local key, check = key_of(input, left, "dependencies"), { inputs = {} }
  local determinant = names_in(key)
  key[#key + 1] = dependent[1]
  local both, by = renamed(input, key)
  local broken = both
    :aggregate("N = COUNT(*)", { by = by })
    :aggregate({ "Total = SUM(N)", "Most = MAX(N)" }, { by = { unpack(by, 1, #determinant) } })
    :filter "Total > Most"
  local violations, shown = total(check, broken, "SUM(Total - Most)"), examples(check, broken, #determinant)
  function check.result(rows)
    return {
      determinant = determinant,
      dependent = dependent[1].column.name,
      strength = strength(violations(), rows),
      violations = violations(),
      examples = shown,
    }
  end
  return check
end

---As with a foreign key, rows that have a NULL in the columns are left out.
---@param input tideway.Stream
---@param given table
---@return tideway.ProfileCheck
function checks.inclusions(input, given)
  given = options.check("profile: inclusion", { columns = "phrases", on = "phrases", within = "any!" }, given)
  local within = stream.check("profile: inclusion: within", given.within)
  local on = { on = given.on or given.columns or {} }
  local key, other_key = keys.pair("profile: inclusion", input.schema, within.schema, "the stream in within", on)
  local own, by = counted(input, key)
  local strays = own:lookup(renamed(within, other_key), { on = by, duplicates = "first" }).unmatched
  local check = { inputs = {} }
  local all, missing, shown = total(check, own, "SUM(N)"), total(check, strays, "SUM(N)"), examples(check, strays, #by)
  function check.result()
    return {
      columns = names_in(key),
      within = ("%s (%s)"):format(plan.source_name(within), keys.names(other_key)),
      strength = strength(missing(), all()),
      missing = missing(),
      examples = shown,
    }
  end
  return check
end

return checks
