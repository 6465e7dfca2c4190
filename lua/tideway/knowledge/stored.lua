-- Fills a domain with the values that its definition lists, and refuses lists that contradict each other.
local errors = require "tideway.errors"
local text = require "tideway.knowledge.text"
local values = require "tideway.values"

---What a stored value turns into, if it is not simply correct.
---@class tideway.Verdict
---@field status string
---@field reason string
---@field value? any
---@field listed string the option that lists it

local stored = {}

local function quote(value) return errors.quote(tostring(values.to_text(value))) end

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map or {}) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
  return keys
end

---@class tideway.Filling
---@field domain tideway.Domain
---@field file tideway.RuleFile
local Filling = {}
Filling.__index = Filling

function Filling:refuse(value, format, ...)
  local message = ("domain %s: %s"):format(errors.quote(self.domain.name), format:format(...))
  errors.throw { where = self.file:where_is(values.to_text(value)), message = message }
end

function Filling:items(option, list)
  if type(list) ~= "table" then return ipairs { list } end
  local count = 0
  for _ in pairs(list) do
    count = count + 1
  end
  for place = 1, count do
    if list[place] == nil then self:refuse(option, '%s is a plain list, such as { "a", "b" }', option) end
  end
  return ipairs(list)
end

-- A value that need not be of the domain's type, as "N/A" is not a date.
function Filling:key(given)
  local value = self.domain:read_constant(given)
  if value == nil then value = text.trim(values.to_text(given) or "") end
  return self.domain:key(value), value
end

function Filling:add_correct(given)
  local domain = self.domain
  local value, reason = domain:read_constant(given)
  if value == nil or value == "" then self:refuse(given, "the value %s is %s", quote(given), reason or "empty") end
  local key = domain:key(value)
  if domain.correct[key] == nil then
    domain.correct[key], domain.spellings[#domain.spellings + 1] = value, value
  end
  return domain.correct[key], key
end

function Filling:add_verdict(given, verdict)
  local domain, key, value = self.domain, self:key(given)
  local known = domain.verdicts[key]
  if known and known.listed == verdict.listed then
    if known.value == verdict.value then return end
    self:refuse(given, "%s stands for both %s and %s", quote(given), quote(known.value), quote(verdict.value))
  elseif known or domain.correct[key] ~= nil and verdict.listed ~= "synonyms" then
    self:refuse(given, "%s is in both %s and %s", quote(given), known and known.listed or "values", verdict.listed)
  end
  domain.verdicts[key] = verdict
  if verdict.value ~= nil then domain.spellings[#domain.spellings + 1] = value end
end

local CSV_OPTIONS = { "path", column = "string", delimiter = "string", skip = "count" }

function Filling:add_file(given)
  given = require("tideway.options").check("values_from", CSV_OPTIONS, type(given) == "table" and given or { given })
  local path = self.file:beside(given[1] or errors.raise "values_from needs the name of a CSV file")
  local records, place, width = require("tideway.adapters.csv.records").records, nil, 0
  for fields, line in records(path, { delimiter = given.delimiter, skip = given.skip }) do
    if not place then
      local header = {}
      for i, name in ipairs(fields) do
        header[i] = { name = name }
      end
      place = given.column and require("tideway.names").find(header, given.column, "values_from", path) or 1
      width = #fields
    elseif #fields > width then
      errors.raise("%s, line %d has more fields than the header; put a value with a comma in quotes", path, line)
    elseif text.trim(fields[place] or "") ~= "" then
      local value, reason = self.domain:read_constant(fields[place])
      if value == nil then errors.raise("%s, line %d: %s is %s", path, line, quote(fields[place]), reason) end
      self:add_correct(value)
    end
  end
end

function Filling:add_synonyms(groups, use_leader)
  local domain = self.domain
  for _, given in ipairs(sorted_keys(groups)) do
    if type(given) == "number" and not domain.parse then
      self:refuse("synonyms", 'synonyms go under their leading value, as in { Germany = { "Deutschland" } }')
    end
    local leader, leading_key = self:add_correct(given)
    local verdict = { status = "Corrected", reason = "Corrected to leading value", value = leader, listed = "synonyms" }
    for _, synonym in self:items("synonyms", groups[given]) do
      local key = self:key(synonym)
      if key ~= leading_key then
        domain.leaders[key] = leading_key
        if use_leader then
          self:add_verdict(synonym, verdict)
        else
          self:add_correct(synonym)
        end
      end
    end
  end
  for _, given in ipairs(sorted_keys(groups)) do
    if domain.leaders[self:key(given)] then
      self:refuse(given, "%s is both a leading value and a synonym", quote(given))
    end
  end
end

-- A correction may lead to another, so each is followed to its end. Those on the way are settled with it.
function Filling:add_corrections(corrections)
  local domain, targets, sources = self.domain, {}, {}
  for _, source in ipairs(sorted_keys(corrections)) do
    if type(source) == "number" and not domain.parse and #corrections > 0 then
      self:refuse("corrections", 'corrections are pairs, as in { England = "United Kingdom" }')
    end
    local key, target = self:key(source), corrections[source]
    if key == self:key(target) then
      self:add_correct(target)
    elseif targets[key] ~= nil and self:key(targets[key]) ~= self:key(target) then
      self:refuse(source, "%s is corrected to both %s and %s", quote(source), quote(targets[key]), quote(target))
    else
      targets[key], sources[#sources + 1] = target, source
    end
  end
  for _, source in ipairs(sources) do
    local path, seen, target = {}, {}, source
    while targets[self:key(target)] ~= nil do
      local key = self:key(target)
      path[#path + 1] = target
      if seen[key] then
        for i, step in ipairs(path) do
          path[i] = quote(step)
        end
        self:refuse(source, "the corrections form a loop: %s", table.concat(path, " to "))
      end
      seen[key], target = true, targets[key]
    end
    local known = domain.verdicts[self:key(target)]
    if known and known.status == "Invalid" then
      self:refuse(source, "%s is corrected to %s, which is invalid", quote(source), quote(target))
    end
    local verdict = { status = "Corrected", reason = "Domain value", listed = "corrections" }
    if known then
      verdict.value = known.value
    elseif path[1] ~= nil then
      verdict.value = self:add_correct(target)
    end
    for _, step in ipairs(path) do
      self:add_verdict(step, verdict)
      targets[self:key(step)] = nil
    end
  end
end

function Filling:add_terms(relations)
  local terms = require("tideway.knowledge.terms").new()
  if self.domain.parse then self:refuse("terms", "only a domain of text can have terms") end
  for _, term in ipairs(sorted_keys(relations)) do
    if type(term) ~= "string" or type(relations[term]) ~= "string" or text.trim(term) == "" then
      self:refuse("terms", 'terms are pairs of text, as in { ["Inc."] = "Incorporated" }')
    elseif not terms:add(text.trim(term), relations[term]) then
      self:refuse(term, "the term %s has two replacements", quote(term))
    end
  end
  self.domain.terms = terms
end

local LISTS = {
  { status = "Invalid", reason = "Domain value", listed = "invalid" },
  { status = "Invalid", reason = "Domain value", listed = "errors" },
  { status = "Corrected", reason = "Null word", listed = "nulls" },
}

---@param domain tideway.Domain
---@param definition table
---@param file tideway.RuleFile
function stored.fill(domain, definition, file)
  local self = setmetatable({ domain = domain, file = file }, Filling)
  for _, value in self:items("values", definition.values) do
    self:add_correct(value)
  end
  if definition.values_from then self:add_file(definition.values_from) end
  self:add_synonyms(definition.synonyms, definition.leading_values ~= false)
  local corrected = {}
  for source in pairs(definition.corrections or {}) do
    corrected[self:key(source)] = true
  end
  for _, verdict in ipairs(LISTS) do
    for _, value in self:items(verdict.listed, definition[verdict.listed]) do
      if not (verdict.status == "Invalid" and corrected[self:key(value)]) then self:add_verdict(value, verdict) end
    end
  end
  self:add_corrections(definition.corrections)
  if definition.terms then self:add_terms(definition.terms) end
end

return stored
