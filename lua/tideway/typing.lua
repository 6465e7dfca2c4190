-- Declared columns: from phrases such as "Qty int" to a typed schema, and to the conversions that C applies.
local Builder = require "tideway.builder"
local errors = require "tideway.errors"
local locale = require "tideway.locale"
local names = require "tideway.names"
local types = require "tideway.types"

---@class tideway.Typing
---@field step string
---@field locale? any a tw_locale
---@field locale_of tideway.LocaleOf
---@field raw tideway.Schema the columns as they come, and as `.errors` shows them
---@field schema tideway.Schema the same columns, typed
---@field declared table<integer, tideway.Declaration> by place
local Typing = {}
Typing.__index = Typing

local function declare(self, place, declaration)
  self.declared[place] = declaration
  local raw = self.raw[place]
  local looks = not declaration.is_typed and raw.looks or nil
  self.schema[place] = { name = raw.name, type = declaration.type, looks = looks, locale = self.locale_of(raw) }
end

local function new(step, raw, locale_name)
  local self = { step = step, raw = names.copy(raw), schema = names.copy(raw), declared = {} }
  self.locale, self.locale_of = locale.handle(locale_name, step), locale.chooser(step, locale_name)
  return setmetatable(self, Typing)
end

local function checked(self)
  Builder.briefly(function(builder) self:build(builder) end)
  return self
end

---Types the columns of `raw` that the phrases name. A missing optional column is added, as text.
---@param step string
---@param raw tideway.Schema
---@param phrases string[]
---@param locale_name? string
---@param place? string where the columns are from, for messages
---@return tideway.Typing
function Typing.by_name(step, raw, phrases, locale_name, place)
  local self, by_star = new(step, raw, locale_name), {}
  for _, phrase in ipairs(phrases) do
    local declaration = types.parse(phrase)
    local search = { literal = declaration.bracketed, optional = declaration.optional, place = place }
    local places = names.match(self.raw, declaration.name, step, search)
    local starred = not declaration.bracketed and declaration.name:find("*", 1, true) ~= nil
    if not places[1] and not starred then
      places[1] = #self.raw + 1
      self.raw[places[1]] = { name = declaration.name, type = types.STRING, locale = self.locale }
    end
    for _, i in ipairs(places) do -- a name of its own beats a star, wherever it stands
      if self.declared[i] and not by_star[i] and not starred then
        errors.raise("%s: the column %s is declared twice", step, errors.quote(self.raw[i].name))
      elseif not self.declared[i] or not starred then
        declare(self, i, declaration)
        by_star[i] = starred
      end
    end
  end
  return checked(self)
end

---Columns of text, which the phrases both name and type.
---@param step string
---@param phrases string[]
---@param locale_name? string
---@param looks? integer[] by place
---@return tideway.Typing
function Typing.by_position(step, phrases, locale_name, looks)
  local self = new(step, {}, locale_name)
  if not phrases[1] then errors.raise("%s: there must be at least one column", step) end
  for i, phrase in ipairs(phrases) do
    local declaration = types.parse(phrase)
    local column = { name = declaration.name, type = types.STRING, looks = looks and looks[i], locale = self.locale }
    names.append_distinct(self.raw, column, step)
    declare(self, i, declaration)
  end
  return checked(self)
end

---The fields of a tw_typing. Text that stays text with nothing to check is left out, so that it can be pruned.
---@param builder tideway.Builder
---@return table
function Typing:build(builder)
  local columns = {}
  for i, column in ipairs(self.raw) do
    local declaration = self.declared[i]
    if declaration and (declaration.not_null or not types.equal(column.type, declaration.type)) then
      local fields = { from = column.type, to = declaration.type, pattern = declaration.pattern }
      fields.locale = self.locale_of(column, declaration.type)
      local conversion = builder:conversion(self.step .. ": column " .. column.name, fields)
      local plain = (declaration.pattern or fields.locale)
        and builder:conversion(self.step, { from = column.type, to = declaration.type })
      columns[#columns + 1] = { i - 1, conversion, declaration.not_null or false, plain or nil }
    end
  end
  return { columns = builder:array("tw_typed_column", columns), count = #columns }
end

return Typing
