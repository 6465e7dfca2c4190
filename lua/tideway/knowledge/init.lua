-- tw.knowledge_base: the domains of a rule file and of those it includes.
local Domain = require "tideway.knowledge.domain"
local RuleFile = require "tideway.knowledge.file"
local errors = require "tideway.errors"
local names = require "tideway.names"
local options = require "tideway.options"

---@class tideway
local tw = {}

---@class tideway.KnowledgeBase
---@field package domains (tideway.Domain|tideway.Composite)[]
---@field package by_name table<string, tideway.Domain|tideway.Composite>
local KnowledgeBase = {}
KnowledgeBase.__index = KnowledgeBase

---@param name string
---@return tideway.Domain|tideway.Composite
function KnowledgeBase:domain(name)
  local domain = self.by_name[name]
    or self.domains[names.search(self.domains, options.value("a domain's name", "string", name))]
  return domain
    or errors.raise("no domain %s. %s", errors.quote(name), names.advice(name, self:domain_names(), "domains"))
end

---@return string[]
function KnowledgeBase:domain_names() return names.of(self.domains) end

---@return tideway.Composite[]
function KnowledgeBase:composites()
  local list = {}
  for _, domain in ipairs(self.domains) do
    list[#list + 1] = domain.members and domain or nil
  end
  return list
end

---Judges a value. A composite takes a table by member name, and gives each result as such a table.
---@param name string
---@param value any
---@return any value
---@return any status
---@return any reason
---@return any confidence
---@return any suggestion
function KnowledgeBase:check(name, value) return self:domain(name):check(value) end

local function add(self, domain)
  self.domains[#self.domains + 1], self.by_name[domain.name] = domain, domain
end

---@class tideway.Loading
---@field base tideway.KnowledgeBase
---@field defined table<string, string> where each folded name was defined
---@field files table<string, "open"|"done">
---@field composites { name: string, definition: table, where: string }[] made last, as members may come later
---@field unfinished? string where a name is still waiting for its definition

local function check_finished(loading)
  if loading.unfinished then
    errors.throw { where = loading.unfinished, message = "the name needs a { ... } after it" }
  end
end

-- Makes a word that is used as `word "Name" { ... }`.
local function definer(loading, define)
  return function(name, definition)
    check_finished(loading)
    local where, key = errors.where(), names.fold(options.value("a domain's name", "string", name))
    if loading.defined[key] then
      errors.raise("%s is already defined, at %s", errors.quote(name), loading.defined[key])
    end
    loading.defined[key], loading.unfinished = where, where
    local function finish(given)
      loading.unfinished = nil
      errors.at(where, define, name, given, where)
    end
    if definition == nil then return finish end
    finish(definition)
  end
end

---@param loading tideway.Loading
---@param file tideway.RuleFile
local function run(loading, file)
  local identity = file.identity or ""
  if loading.files[identity] == "open" then errors.raise("the includes form a loop through %s", file.name) end
  if loading.files[identity] then return end
  loading.files[identity] = "open"
  file:run {
    include = function(path) run(loading, RuleFile.read(file:beside(options.value("include", "path", path)))) end,
    domain = definer(loading, function(name, given) add(loading.base, Domain.new(name, given, file)) end),
    composite = definer(loading, function(name, given, where)
      given = file:options("composite " .. errors.quote(name), require("tideway.knowledge.composite").OPTIONS, given)
      table.insert(loading.composites, { name = name, definition = given, where = where })
    end),
  }
  check_finished(loading)
  loading.files[identity] = "done"
end

local function file_of(source)
  if type(source) == "table" then
    return RuleFile.inline(options.check("knowledge_base", { text = "string!" }, source).text)
  end
  if type(source) == "string" and source:find "[\n{]" then return RuleFile.inline(source) end
  return RuleFile.read(source)
end

---Loads a rule file, given by its path or as its text.
---@param source string|{ text: string }
---@return tideway.KnowledgeBase
function tw.knowledge_base(source)
  local self = setmetatable({ domains = {}, by_name = {} }, KnowledgeBase)
  local loading, file = { base = self, defined = {}, files = {}, composites = {} }, file_of(source)
  errors.at(nil, run, loading, file)
  local function find(name) return self:domain(name) end
  for _, waiting in ipairs(loading.composites) do
    add(
      self,
      errors.at(waiting.where, require("tideway.knowledge.composite").new, waiting.name, waiting.definition, find)
    )
  end
  if not self.domains[1] then errors.raise("%s defines no domain", file.name) end
  return self
end

return tw
