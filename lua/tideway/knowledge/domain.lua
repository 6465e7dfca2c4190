-- A domain judges one value: by what is stored, then by its rules, then by similarity.
local C = require "tideway.c"
local conditions = require "tideway.knowledge.conditions"
local errors = require "tideway.errors"
local stored = require "tideway.knowledge.stored"
local text = require "tideway.knowledge.text"
local types = require "tideway.types"
local values = require "tideway.values"

local fold, trim, to_text = text.fold, text.trim, values.to_text

---@class tideway.Domain
---@field name string
---@field type tideway.Type
---@field formatted boolean its output is formatted text
---@field correct table<string, any> the stored spelling of each correct value, by key
---@field verdicts table<string, tideway.Verdict> by key
---@field leaders table<string, string> for the key of a synonym, that of its leading value
---@field spellings any[] what a value may be similar to
---@field terms? tideway.Terms
---@field parse? fun(text: string): any, string? reads data, in a typed domain
---@field package parse_plain fun(text: string): any, string? reads the written form
---@field package format? fun(value: any): string
---@field package rules { test: tideway.Test, reason: string }[]
---@field package required? boolean
---@field package normalize? boolean
---@field package threshold? number the least similarity that counts
---@field package auto_correct? number
---@field package index? any
local Domain = {}
Domain.__index = Domain

local OPTIONS = {
  type = "string",
  description = "string",
  values = "table",
  values_from = "any",
  errors = "table",
  invalid = "table",
  corrections = "table",
  synonyms = "table",
  leading_values = "boolean",
  terms = "table",
  nulls = "table",
  required = "boolean",
  normalize = "boolean",
  format = "string",
  rules = "table",
  suggest = "any",
  auto_correct = "number",
}

local SUGGEST = 0.7

---The form that all spellings of a value share.
---@param value any trimmed text, or a value of the domain's type
---@return string
function Domain:key(value)
  if type(value) ~= "string" then return fold(to_text(value) or "") end
  return fold(self.normalize and text.normalize(value) or value)
end

---The key that a value shares with its synonyms.
---@param value any
---@return string
function Domain:leading_key(value)
  local key = self:key(value)
  return self.leaders[key] or key
end

---A value as a rule file gives it: in the written form, or else as the data would.
---@param given any
---@return any value
---@return string? reason
function Domain:read_constant(given)
  local written = trim(to_text(given) or "")
  if not self.parse then return written end
  local value = self.parse_plain(written)
  if value ~= nil then return value end
  return self.parse(written)
end

---Like `read_constant`, but a value of another type is a mistake.
---@param given any
---@return any
function Domain:constant(given)
  local value, reason = self:read_constant(given)
  if value == nil then errors.raise("%s is %s", errors.quote(tostring(given)), reason) end
  return value
end

---@package
function Domain:judge_null(input, reason)
  if self.required then return input, "Invalid", "A value is required" end
  if input == nil then return nil, "Correct", "Domain value" end
  return nil, "Corrected", reason, 1
end

---@package
function Domain:meaning_of(place)
  local verdict = self.verdicts[self:key(self.spellings[place])]
  return verdict and verdict.value or self.spellings[place]
end

---@package
---@return any value
---@return number? score
---@return boolean? is_tied with another value
function Domain:most_similar(written)
  self.index = self.index or require("tideway.fuzzy").index(self.spellings, self.threshold)
  local place, score, rival = self.index:best(written)
  if not place then return nil end
  local value = self:meaning_of(place)
  return value, score, rival and self:meaning_of(rival) ~= value
end

---Like `check`, but with no output format.
---@param input any
---@return any value
---@return string status
---@return string reason
---@return number? confidence
---@return any suggestion
function Domain:judge(input)
  local is_text = type(input) == "string"
  local original = is_text and input or to_text(input)
  local written = original and trim(original) or ""
  if written == "" then return self:judge_null(original, "Empty value") end

  local value, unreadable, rewritten = written, nil, false
  if self.parse then
    value, unreadable = (is_text and self.parse or self.parse_plain)(written)
    if unreadable then
      value = written
    else
      original = value
    end
  end
  local key = self:key(value)
  local verdict, correct = self.verdicts[key], self.correct[key]
  if self.terms and not verdict and correct == nil then
    value = self.terms:rewrite(written)
    if value == "" then return self:judge_null(original, "Term based relation") end
    rewritten, written, key = value ~= written, value, self:key(value)
    verdict, correct = self.verdicts[key], self.correct[key]
  end

  if verdict then
    if verdict.status == "Invalid" then return original, "Invalid", verdict.reason end
    if verdict.value == nil then return self:judge_null(original, verdict.reason) end
    return verdict.value, "Corrected", verdict.reason, 1
  elseif correct ~= nil then
    if rewritten then return correct, "Corrected", "Term based relation", 1 end
    return correct, "Correct", "Domain value", 1
  elseif unreadable then
    return input, "Invalid", (unreadable:gsub("^%l", string.upper))
  end

  local failure = self:first_failure(value, written, (self.parse or self.normalize) and fold(written) or key, 1)
  if failure then return original, "Invalid", failure end
  if rewritten then original = value end
  if self.threshold then
    local similar, score, is_tied = self:most_similar(written)
    if similar and not is_tied and score >= (self.auto_correct or math.huge) then
      return similar, "Corrected", "Similar value", score
    end
    if similar then return original, "Suggested", "Similar value", score, similar end
  end
  return original, "Unknown", rewritten and "Term based relation" or "New value"
end

---The reason of the first rule that fails, from `place` on.
---@package
---@return string?
function Domain:first_failure(value, written, folded, place)
  local rule = self.rules[place]
  if not rule then return nil end
  if not rule.test(value, written, folded) then return rule.reason end
  return self:first_failure(value, written, folded, place + 1)
end

---Applies the output format to what `judge` gave. An invalid value stays as it came.
---@return any value
---@return string status
---@return string reason
---@return number? confidence
---@return any suggestion
function Domain:present(input, value, status, reason, confidence, suggestion)
  local format = self.format
  if not format or value == nil then return value, status, reason, confidence, suggestion end
  return status == "Invalid" and to_text(input) or format(value),
    status,
    reason,
    confidence,
    suggestion and format(suggestion)
end

---@param input any
---@return any value
---@return string status
---@return string reason
---@return number? confidence
---@return any suggestion
function Domain:check(input) return self:present(input, self:judge(input)) end

local function check_score(name, score)
  if score and not (type(score) == "number" and score > 0 and score <= 1) then
    errors.raise("%s must be a score above 0 and at most 1, such as 0.9", name)
  end
end

---@package
function Domain:set_type(declared, format)
  local type, pattern = types.parse_type(declared or "string")
  self.type, self.formatted = type, format ~= nil
  if type.kind == C.TW_BYTES then errors.raise "a domain cannot be of bytes" end
  if type.kind == C.TW_STRING then
    self.format = format and text.recaser(format)
    return
  end
  local typed = require "tideway.knowledge.typed"
  self.parse, self.parse_plain = typed.parser(type, pattern, true), typed.parser(type)
  self.format = format and typed.printer(type, format)
end

---@param name string
---@param definition table
---@param file tideway.RuleFile
---@return tideway.Domain
function Domain.new(name, definition, file)
  definition = file:options("domain " .. errors.quote(name), OPTIONS, definition)
  local self = setmetatable({ name = name, correct = {}, verdicts = {}, leaders = {}, spellings = {} }, Domain)
  self.required, self.normalize, self.auto_correct = definition.required, definition.normalize, definition.auto_correct
  self:set_type(definition.type, definition.format)
  stored.fill(self, definition, file)

  self.rules = conditions.bind_rules(definition.rules, function(rule)
    local reason = ("Failed rule '%s'"):format(rule.name)
    return { test = conditions.bind(rule.body, self), reason = reason }
  end)
  if self.type.length > 0 then
    local test = conditions.bind(conditions.words.length_at_most(self.type.length), self)
    table.insert(self.rules, 1, { test = test, reason = "Too long for " .. types.name(self.type) })
  end

  local suggest = definition.suggest
  if suggest == nil or suggest == true then suggest = SUGGEST end
  check_score("suggest", suggest)
  check_score("auto_correct", self.auto_correct)
  if self.parse and self.auto_correct then errors.raise "only a domain of text can have auto_correct" end
  if not self.parse and self.spellings[1] and (suggest or self.auto_correct) then
    self.threshold = math.min(suggest or 1, self.auto_correct or 1)
  end
  return self
end

return Domain
