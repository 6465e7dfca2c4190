-- derive: computes columns.
local C = require "tideway.c"
local errors = require "tideway.errors"
local expression = require "tideway.expression"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

local OPTIONS = { on_error = options.ON_ERROR, locale = "string" }

---Adds a column for each "Name = expression", or replaces the one of that name. Later phrases see earlier ones.
---@param derivations tideway.Phrases
---@param given? { on_error?: "reject"|"null", locale?: string }
---@return tideway.Stream
function Stream:derive(derivations, given)
  derivations, given = options.with_phrases("derive", OPTIONS, derivations, given)
  local schema, list, sources, reads = names.copy(self.schema), {}, {}, {}
  for i, phrase in ipairs(derivations) do
    local name, source = phrases.assignment(phrase)
    if not name then errors.raise('derive: write "Name = expression", not %s', errors.quote(phrase)) end
    local compiled = expression.compile(source, schema, { locale = given.locale })
    local place = names.search(schema, name --[[@as string]]) or #schema + 1
    local column = { name = schema[place] and schema[place].name or name, type = compiled.type }
    column.locale, sources[column] = compiled.locale, {}
    for k, read in ipairs(compiled.reads) do
      sources[column][k] = schema[read]
    end
    local copied = source:upper():find "^[LR]?TRIM%s*%b()$" and source:match "%((.*)%)" or source
    if compiled.reads[1] and names.fold((phrases.name(copied))) == names.fold(sources[column][1].name) then
      column.looks = sources[column][1].looks
    end
    reads[#reads + 1] = compiled.can_fail and column or nil
    schema[place], list[i] = column, { compiled = compiled, place = place, column = column }
  end
  return plan.add {
    kind = "derive",
    inputs = { self },
    schema = schema,
    sides = { plan.errors_of(self.schema) },
    reads = reads,
    sources = sources,
    on_error = given.on_error,
    build = function(step, builder, live)
      local kept = {}
      for _, each in ipairs(list) do
        if live[each.column] then kept[#kept + 1] = { each.compiled.build(builder), each.place - 1 } end
      end
      local fields = { builder:array("tw_derivation", kept), #kept }
      return C.tw_derive_init(step, builder:struct("tw_derivations", fields), builder.error)
    end,
  }
end

return Stream
