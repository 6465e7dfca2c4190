-- cleanse: checks columns against the domains of a knowledge base.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"
local keys = require "tideway.keys"
local locale = require "tideway.locale"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"
local typed = require "tideway.knowledge.typed"
local types = require "tideway.types"
local values = require "tideway.values"

---@class tideway.Stream
local Stream = {}

local STATUSES = { "Correct", "Corrected", "Unknown", "Suggested", "Invalid" }
local RANKS = {}
for i, status in ipairs(STATUSES) do
  RANKS[status] = i - 1
end

local OPTIONS = { reject = { unpack(STATUSES, 2) } }

---@class tideway.Cleansed one column
---@field place integer
---@field column tideway.Column
---@field domain table
---@field check? table the composite's check that it belongs to
---@field text_locale? any by which it is read and written
---@field first_added? integer

-- "Country", "ShipTo = Country", or for a composite "Address" and "ShipCity, ShipCountry = Address".
local function parse(schema, kb, list)
  local cleansed, checks, seen = {}, {}, {}
  local function add(name, domain)
    local place = names.find(schema, (phrases.name(name)), "cleanse")
    if seen[place] then errors.raise("cleanse: the column %s is named twice", errors.quote(schema[place].name)) end
    seen[place], cleansed[#cleansed + 1] = true, { place = place, column = schema[place], domain = domain }
    return cleansed[#cleansed]
  end
  for _, phrase in ipairs(list) do
    local left, right = phrases.assignment(phrase)
    local domain = kb:domain((phrases.name(right)))
    if domain.members then
      local check, columns = { composite = domain }, {}
      for name in (left or ""):gmatch "[^,]+" do
        columns[#columns + 1] = name
      end
      if left and #columns ~= #domain.members then
        errors.raise("cleanse: %s takes a column for each of %s", domain.name, table.concat(domain.members, ", "))
      end
      for i, member in ipairs(domain.members) do
        check[i] = add(columns[i] or member, kb:domain(member))
        check[i].check = check
      end
      checks[#checks + 1] = check
    else
      add(left and "[" .. left .. "]" or right, domain)
    end
  end
  return cleansed, checks
end

-- A composite applies by itself when all of its members are being cleansed.
local function add_implied_checks(kb, cleansed, checks)
  for _, composite in ipairs(kb:composites()) do
    local check, found, ambiguous = { composite = composite }, 0, false
    for i, member in ipairs(composite.members) do
      for _, each in ipairs(cleansed) do
        if not each.check and each.domain.name == kb:domain(member).name then
          if check[i] then
            ambiguous = true
          else
            found = found + 1
          end
          check[i] = each
        end
      end
    end
    if found == #composite.members then
      if ambiguous then
        local example = table.concat(composite.members, ", ") .. " = " .. composite.name
        errors.raise('cleanse: say which columns go together in %s, as in "%s"', composite.name, example)
      end
      for _, each in ipairs(check) do
        each.check = check
      end
      checks[#checks + 1] = check
    end
  end
  for _, each in ipairs(cleansed) do
    checks[#checks + 1] = not each.check and { each } or nil
  end
end

---@return tideway.Schema
local function output_schema(input, cleansed)
  local schema = names.copy(input)
  local function append(name, type, like)
    names.append_distinct(schema, names.column_like(like or {}, name, type), "cleanse", "Drop or rename it first.")
  end
  for _, each in ipairs(cleansed) do
    local column = each.column
    local is_text = column.type.kind == C.TW_STRING or each.domain.formatted
    local clean = names.column_like(column, column.name, is_text and types.STRING or nil)
    schema[each.place], clean.locale = clean, each.text_locale
    each.first_added = #schema
    append(column.name .. "_Source", column.type, column)
    append(column.name .. "_Status", types.STRING)
    append(column.name .. "_Reason", types.STRING)
    append(column.name .. "_Confidence", types.DOUBLE)
    append(column.name .. "_Suggestion", types.STRING)
  end
  append("Record_Status", types.STRING)
  return schema
end

---Returns the function that answers one check's questions in a turn.
local function answerer(kb, check, number, schema, asked)
  local verdict, readers, keeps_type = ffi.new "tw_cleanse_verdict", {}, {}
  for i, each in ipairs(check) do
    readers[i], keeps_type[i] = values.reader(each.column.type), schema[each.place].type.kind == each.column.type.kind
  end
  local function read(call, i, row)
    local vector = call.input.columns[check[i].place - 1]
    if vector.nulls == nil or vector.nulls[row] == 0 then return readers[i](vector, row) end
  end
  local function answer(call, i, value, clean, status, reason, confidence, suggestion)
    local unchanged = value ~= nil and rawequal(clean, value) and keeps_type[i]
    local is_text = schema[check[i].place].type.kind == C.TW_STRING
    clean = not unchanged and values.to_local_text(clean, is_text and check[i].text_locale or nil) or nil
    suggestion = values.to_text(suggestion)
    verdict.unchanged, verdict.status, verdict.confidence = unchanged, RANKS[status], confidence or -1
    verdict.clean.bytes, verdict.clean.size = clean, clean and #clean or 0
    verdict.reason.bytes, verdict.reason.size = reason, reason and #reason or 0
    verdict.suggestion.bytes, verdict.suggestion.size = suggestion, suggestion and #suggestion or 0
    if not C.tw_cleanse_answer(call, number, i - 1, verdict) then errors.raise "out of memory" end
  end
  local function answer_composite(call, row)
    local given = {}
    for i, each in ipairs(check) do
      given[each.domain.name] = read(call, i, row)
    end
    local clean, status, reason, confidence, suggestion = kb:check(check.composite.name, given)
    for i, each in ipairs(check) do
      local name = each.domain.name
      answer(call, i, given[name], clean[name], status[name], reason[name], confidence[name], suggestion[name])
    end
  end
  return function(call)
    typed.column_locale, asked.row = check[1].text_locale, C.tw_cleanse_next_question(call, number)
    while asked.row >= 0 do
      if check.composite then
        answer_composite(call, asked.row)
      else
        local value = read(call, 1, asked.row)
        answer(call, 1, value, kb:check(check[1].domain.name, value))
      end
      asked.row = C.tw_cleanse_next_question(call, number)
    end
  end
end

---Puts the clean value in each column, and adds what was found. "ShipTo = Country" names a column's domain.
---@param kb tideway.KnowledgeBase
---@param columns tideway.Phrases
---@param given? { reject?: "Corrected"|"Unknown"|"Suggested"|"Invalid" } rows of that status or worse go to `.errors`
---@return tideway.Stream
function Stream:cleanse(kb, columns, given)
  if type(kb) ~= "table" or not getmetatable(kb) or getmetatable(kb) == getmetatable(self) then
    errors.raise "cleanse takes a knowledge base first, as tw.knowledge_base gives"
  end
  columns, given = options.with_phrases("cleanse", OPTIONS, columns, given)
  local cleansed, checks = parse(self.schema, kb, columns)
  add_implied_checks(kb, cleansed, checks)
  for _, each in ipairs(cleansed) do
    each.text_locale = locale.shared(keys.columns(each.check or { each })) or locale.handle()
  end
  local schema, answerers, asked = output_schema(self.schema, cleansed), {}, { row = -1 }
  for i, check in ipairs(checks) do
    answerers[i] = answerer(kb, check, i - 1, schema, asked)
  end

  local function build_check(builder, check)
    local list = builder:array(
      "tw_cleansed_column",
      check,
      function(each)
        return {
          each.first_added,
          builder:conversion("cleanse", { from = types.STRING, to = schema[each.place].type }),
        }
      end
    )
    return { keys.build(builder, check), list }
  end

  return plan.add {
    kind = "cleanse",
    inputs = { self },
    schema = schema,
    sides = { plan.errors_of(self.schema) },
    reads = keys.columns(cleansed),
    build = function(step, builder)
      local fields = builder:struct("tw_cleanse_options", {
        checks = builder:array("tw_cleanse_check", checks, function(check) return build_check(builder, check) end),
        count = #checks,
        rejected_from = RANKS[given.reject] or #STATUSES,
      })
      for i, status in ipairs(STATUSES) do
        fields.statuses[i - 1] = builder:text(status)
      end
      return C.tw_cleanse_init(step, fields, builder.error)
    end,
    take_turn = function(call, driver)
      for _, answer in ipairs(answerers) do
        local ok, problem = pcall(answer, call)
        typed.column_locale = nil
        if not ok then
          local _, _, place = require("tideway.failure").place(driver.builder.origins, call.input.positions[asked.row])
          errors.raise("cleanse: %s: %s", place or "a row", tostring(problem))
        end
      end
    end,
  }
end

return Stream
