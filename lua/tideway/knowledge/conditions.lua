-- The conditions that rules are made of. Each is written before its domain is known, and bound to it at load.
local C = require "tideway.c"
local errors = require "tideway.errors"
local options = require "tideway.options"
local text = require "tideway.knowledge.text"
local types = require "tideway.types"
local values = require "tideway.values"

---It is given a value that is not NULL, its text, and that text folded.
---@alias tideway.Test fun(value: any, written: string, folded: string): any

local conditions = {}

---What a rule file can call.
---@type table<string, any>
local words = {}
conditions.words = words

local Condition = {}
function Condition.__call(self) return self end -- is_numeric and is_numeric() are both right

local function condition(bind) return setmetatable({ bind = bind, where = errors.where() }, Condition) end

---@param value any
---@return boolean
function conditions.is(value) return getmetatable(value) == Condition or type(value) == "function" end

---Wraps a function of the rule file, so that its errors name its line.
---@param action function
---@return fun(value: any): any
function conditions.guard(action)
  local defined = debug.getinfo(action, "S")
  local file = defined.source:sub(2)
  return function(value)
    local ok, result = pcall(action, value)
    if ok then return result end
    local line, cause = tostring(result):match("^" .. defined.short_src:gsub("%p", "%%%0") .. ":(%d+): (.*)$")
    local shown = type(value) == "table" and "" or " on " .. errors.quote(tostring(value))
    return errors.throw {
      where = file .. ":" .. (line or defined.linedefined),
      message = ("the rule raised an error%s: %s"):format(shown, cause or tostring(result)),
    }
  end
end

---@param given any a condition or a function
---@param domain tideway.Domain
---@return tideway.Test
function conditions.bind(given, domain)
  if type(given) == "function" then return conditions.guard(given) end
  if not conditions.is(given) then errors.raise 'a rule needs a condition, such as contains "@", or a function' end
  return errors.at(given.where, given.bind, domain)
end

---Refuses a condition that was named but not given its operand, and so would pass for a Lua rule.
---@param given any
function conditions.check_complete(given)
  if type(given) ~= "function" then return end
  for name, word in pairs(words) do
    if word == given then errors.raise("%s needs its operand, as in %s(...)", name, name) end
  end
end

-- `make` turns the operands into a function that binds to a domain.
local function define(name, opposite, make)
  local function made(called, ...)
    if not debug.getinfo(make, "u").isvararg and select("#", ...) > 1 then
      errors.raise("%s takes one operand; join several conditions with any_of or all_of", called)
    end
    return make(called, ...)
  end
  words[name] = function(...) return condition(made(name, ...)) end
  if not opposite then return end
  words[opposite] = function(...)
    local bind = made(opposite, ...)
    return condition(function(domain)
      local test = bind(domain)
      return function(value, written, folded) return not test(value, written, folded) end
    end)
  end
end

local function on_text(name, opposite, kind, make_test)
  define(name, opposite, function(called, operand)
    local test = make_test(options.value(called .. ": the operand", kind, operand))
    return function() return test end
  end)
end

for name, holds in pairs {
  length_equal_to = function(length, wanted) return length == wanted end,
  length_at_least = function(length, least) return length >= least end,
  length_at_most = function(length, most) return length <= most end,
} do
  on_text(name, nil, "count", function(limit)
    return function(_, written) return holds(text.length(written), limit) end
  end)
end

local function on_part(name, opposite, holds)
  on_text(name, opposite, "string", function(part)
    part = text.fold_part(part)
    return function(_, _, folded) return holds(folded, part) end
  end)
end

on_part("contains", "does_not_contain", function(folded, part) return folded:find(part, 1, true) end)
on_part("begins_with", "does_not_begin_with", function(folded, part) return folded:sub(1, #part) == part end)
on_part("ends_with", "does_not_end_with", function(folded, part) return part == "" or folded:sub(-#part) == part end)

for _, language in ipairs { "pattern", "regex" } do
  for verb, opposite in pairs { matches_ = "does_not_match_", contains_ = "does_not_contain_" } do
    on_text(verb .. language, opposite .. language, "string", function(source)
      local matches = text[language](source, verb == "matches_")
      return function(_, written) return matches(written) end
    end)
  end
end

local function list_of(first, ...)
  if type(first) == "table" and not getmetatable(first) then return first end
  return { first, ... }
end

local function membership(name, ...)
  local list = list_of(...)
  if list[1] == nil then errors.raise("%s needs a value", name) end
  return function(domain)
    local wanted = {}
    for _, operand in ipairs(list) do
      wanted[domain:leading_key(domain:constant(operand))] = true
    end
    return function(value) return wanted[domain:leading_key(value)] end
  end
end

define("equal_to", "not_equal_to", membership)
define("in_list", "not_in_list", membership)

local function parser(type) return require("tideway.knowledge.typed").parser(type, nil, true) end

local function reads_as(...)
  local wanted = { ... }
  local function bind(domain)
    local parsers = {}
    for i, type in ipairs(wanted) do
      if types.is_number(type) and types.is_number(domain.type) or type.kind == domain.type.kind then
        return function() return true end
      end
      parsers[i] = parser(type)
    end
    return function(_, written)
      for _, parse in ipairs(parsers) do
        if parse(written) ~= nil then return true end
      end
    end
  end
  return setmetatable({ bind = bind }, Condition)
end

words.is_numeric = reads_as(types.DOUBLE)
words.is_date = reads_as(types.DATE, types.TIMESTAMP, types.TIMESTAMPTZ, types.TIME)

-- A limit need not fit the domain's type: 0.5 is a fair limit for an int.
local function limit_of(domain, operand)
  if not types.is_number(domain.type) or type(operand) == "string" then return domain:constant(operand) end
  if not types.is_number(values.type_of(operand)) then errors.raise("%s is not a number", tostring(operand)) end
  return operand
end

for name, holds in pairs {
  greater_than = function(value, limit) return value > limit end,
  at_least = function(value, limit) return value >= limit end,
  less_than = function(value, limit) return value < limit end,
  at_most = function(value, limit) return value <= limit end,
} do
  define(name, nil, function(_, operand)
    if operand == nil then errors.raise("%s needs a limit", name) end
    return function(domain)
      local kind = domain.type.kind
      if kind == C.TW_STRING and type(operand) == "number" then
        local parse = parser(types.DOUBLE)
        return function(value)
          local number = parse(value)
          return number and holds(number, operand)
        end
      elseif kind == C.TW_STRING or kind == C.TW_BOOL or kind == C.TW_GUID then
        errors.raise('%s compares numbers and dates; give the domain a type, such as type = "date"', name)
      end
      local limit = limit_of(domain, operand)
      return function(value) return holds(value, limit) end
    end
  end)
end

for name, decisive in pairs { any_of = true, all_of = false } do
  define(name, nil, function(_, ...)
    local parts = list_of(...)
    if not parts[1] then errors.raise("%s needs at least one condition", name) end
    return function(domain)
      local tests = {}
      for i, part in ipairs(parts) do
        conditions.check_complete(part)
        tests[i] = conditions.bind(part, domain)
      end
      return function(value, written, folded)
        for i = 1, #tests do
          if (not tests[i](value, written, folded)) ~= decisive then return decisive end
        end
        return not decisive
      end
    end
  end)
end

function words.between(least, most) return words.all_of(words.at_least(least), words.at_most(most)) end

---@class tideway.Rule
---@field name string
---@field body any
---@field where? string
local Rule = {}

---@param name string
---@param body any
---@return tideway.Rule
function words.rule(name, body, ...)
  options.value("rule: the name", "string", name)
  if ... ~= nil then errors.raise "a rule takes one condition; join several with all_of or any_of" end
  conditions.check_complete(body)
  return setmetatable({ name = name, body = body, where = errors.where() }, Rule)
end

---What `bind` makes of each of a list of rules, at the rule's own line.
---@generic T
---@param rules tideway.Rule[]?
---@param bind fun(rule: tideway.Rule): T
---@return T[]
function conditions.bind_rules(rules, bind)
  local bound = {}
  for place, rule in pairs(rules or {}) do
    if type(place) ~= "number" or getmetatable(rule) ~= Rule then
      errors.raise 'rules is a list such as { rule("Has an @", contains "@") }'
    end
  end
  for place = 1, table.maxn(rules or {}) do
    local rule = rules and rules[place]
    bound[#bound + 1] = rule and errors.at(rule.where, bind, rule)
  end
  return bound
end

return conditions
