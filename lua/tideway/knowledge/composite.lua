-- A composite domain judges several values together: each by its own domain, then all by the cross-domain rules.
local conditions = require "tideway.knowledge.conditions"
local errors = require "tideway.errors"
local names = require "tideway.names"
local options = require "tideway.options"
local text = require "tideway.knowledge.text"
local types = require "tideway.types"
local values = require "tideway.values"

---@class tideway.Composite
---@field name string
---@field type tideway.Type
---@field formatted boolean
---@field members string[]
---@field package domains tideway.Domain[]
---@field package rules fun(row: tideway.Judged)[]
local Composite = {}
Composite.__index = Composite

---Each field is by member name.
---@class tideway.Judged
---@field values table<string, any>
---@field statuses table<string, string>
---@field reasons table<string, string>
---@field confidences table<string, number>
---@field suggestions table<string, any>

Composite.OPTIONS = { domains = "table!", rules = "table", description = "string" }

local function settle(row, name, value, status, reason, confidence, suggestion)
  row.values[name], row.statuses[name], row.reasons[name] = value, status, reason
  row.confidences[name], row.suggestions[name] = confidence, suggestion
end

---@package
---@return tideway.Domain
function Composite:member(name)
  local place = type(name) == "string" and names.search(self.domains, name)
  if place then return self.domains[place] end
  local advice = names.advice(tostring(name), self.members, "members")
  return errors.raise("%s has no member %s. %s", errors.quote(self.name), errors.quote(tostring(name)), advice)
end

-- For each member that a clause names, whether a value meets it. NULL meets nothing.
local function bind_clause(self, clause)
  local tests = {}
  for name, given in pairs(clause or {}) do
    local domain = self:member(name)
    conditions.check_complete(given)
    local test = conditions.bind(conditions.is(given) and given or conditions.words.in_list(given), domain)
    tests[domain.name] = function(value)
      if value == nil then return false end
      local written = text.trim(values.to_text(value) or "")
      return test(type(value) == "string" and written or value, written, text.fold(written))
    end
  end
  return tests
end

local function bind_function(self, rule, failed)
  local test = conditions.guard(rule.body)
  local fields = { __index = function(row, name) return rawget(row, self:member(name).name) end }
  return function(row)
    local given = {}
    for _, name in ipairs(self.members) do
      if row.statuses[name] == "Invalid" then return end
      given[name] = row.values[name]
    end
    if test(setmetatable(given, fields)) then return end
    for _, name in ipairs(self.members) do
      settle(row, name, row.values[name], "Invalid", failed)
    end
  end
end

local function bind_rule(self, rule)
  local failed, corrected = ("Failed rule '%s'"):format(rule.name), ("Corrected by rule '%s'"):format(rule.name)
  if type(rule.body) == "function" then return bind_function(self, rule, failed) end
  local body = options.check("rule", { when = "table!", expect = "table", set = "table" }, rule.body)
  if not (body.expect or body.set) then errors.raise "a cross-domain rule needs expect or set" end
  local when, expect, already, set = bind_clause(self, body.when), bind_clause(self, body.expect), {}, {}
  for name, given in pairs(body.set or {}) do
    if conditions.is(given) then errors.raise "set takes values; a condition goes under expect" end
    local domain = self:member(name)
    local value, status = domain:judge(domain:constant(given))
    if status == "Invalid" then
      errors.raise("the rule corrects to %s, which is invalid", errors.quote(tostring(given)))
    end
    set[domain.name] = { value }
    already[domain.name] = value == nil and function(held) return held == nil end
      or bind_clause(self, { [name] = value })[domain.name]
  end
  return function(row)
    for name, holds in pairs(when) do
      if row.statuses[name] == "Invalid" or not holds(row.values[name]) then return end
    end
    for name, target in pairs(set) do
      if row.statuses[name] ~= "Invalid" and not already[name](row.values[name]) then
        settle(row, name, target[1], "Corrected", corrected, 1)
      end
    end
    for name, holds in pairs(expect) do
      if row.statuses[name] ~= "Invalid" and not holds(row.values[name]) then
        settle(row, name, row.values[name], "Invalid", failed)
      end
    end
  end
end

---@param name string
---@param definition table
---@param find fun(name: string): tideway.Domain|tideway.Composite
---@return tideway.Composite
function Composite.new(name, definition, find)
  local self = setmetatable({ name = name, type = types.STRING, formatted = false, domains = {} }, Composite)
  for _, member in ipairs(definition.domains) do
    local domain = find(member)
    if getmetatable(domain) == Composite then errors.raise "a composite cannot be a member of another" end
    if names.search(self.domains, domain.name) then errors.raise("%s is a member twice", errors.quote(member)) end
    self.domains[#self.domains + 1] = domain --[[@as tideway.Domain]]
  end
  if #self.domains < 2 then errors.raise "a composite needs at least two domains" end
  self.members = names.of(self.domains)
  self.rules = conditions.bind_rules(definition.rules, function(rule) return bind_rule(self, rule) end)
  return self
end

---@param given table<string, any> by member name
---@return table values
---@return table statuses
---@return table reasons
---@return table confidences
---@return table suggestions
function Composite:check(given)
  local inputs, row = {}, { values = {}, statuses = {}, reasons = {}, confidences = {}, suggestions = {} }
  for name, value in pairs(options.value("check: the value of a composite", "table", given)) do
    inputs[self:member(name).name] = value
  end
  for _, domain in ipairs(self.domains) do
    settle(row, domain.name, domain:judge(inputs[domain.name]))
  end
  for _, rule in ipairs(self.rules) do
    rule(row)
  end
  for _, domain in ipairs(self.domains) do
    local name = domain.name
    local value, status, reason = row.values[name], row.statuses[name], row.reasons[name]
    settle(row, name, domain:present(inputs[name], value, status, reason, row.confidences[name], row.suggestions[name]))
  end
  return row.values, row.statuses, row.reasons, row.confidences, row.suggestions
end

return Composite
