-- select, drop and rename.
local C = require "tideway.c"
local errors = require "tideway.errors"
local names = require "tideway.names"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

---@param picks { place: integer, name: string? }[]
local function project(kind, input, picks)
  if not picks[1] then errors.raise("%s: no column would be left", kind) end
  local schema, sources = {}, {}
  for _, pick in ipairs(picks) do
    local column = input.schema[pick.place]
    if pick.name and pick.name ~= column.name then
      local renamed = names.column_like(column, pick.name)
      column, sources[renamed] = renamed, { column }
    end
    names.append(schema, column, kind)
  end
  return plan.add {
    kind = kind,
    inputs = { input },
    schema = schema,
    sources = sources,
    build = function(step, builder)
      return C.tw_project_init(
        step,
        builder:array("uint32_t", picks, function(pick) return pick.place - 1 end),
        builder.error
      )
    end,
  }
end

local function matching(input, phrase, kind)
  local name, bracketed = phrases.name(phrase)
  return (names.match(input.schema, name, kind, { literal = bracketed }))
end

---Keeps these columns, in this order. "New = Old" renames one, and `*` stands for any text.
---@param columns tideway.Phrases
---@return tideway.Stream
function Stream:select(columns)
  local picks = {}
  for _, phrase in ipairs(phrases.list(columns, "select")) do
    local new_name, old = phrases.assignment(phrase)
    for _, place in ipairs(matching(self, old, "select")) do
      picks[#picks + 1] = { place = place, name = new_name }
    end
  end
  return project("select", self, picks)
end

---Leaves these columns out.
---@param columns tideway.Phrases
---@return tideway.Stream
function Stream:drop(columns)
  local dropped, picks = {}, {}
  for _, phrase in ipairs(phrases.list(columns, "drop")) do
    for _, place in ipairs(matching(self, phrase, "drop")) do
      dropped[place] = true
    end
  end
  for place in ipairs(self.schema) do
    picks[#picks + 1] = not dropped[place] and { place = place } or nil
  end
  return project("drop", self, picks)
end

---Renames columns where they stand: "New = Old".
---@param renames tideway.Phrases
---@return tideway.Stream
function Stream:rename(renames)
  local picks = {}
  for place in ipairs(self.schema) do
    picks[place] = { place = place }
  end
  for _, phrase in ipairs(phrases.list(renames, "rename")) do
    local new_name, old = phrases.assignment(phrase)
    if not new_name then errors.raise('rename: write "New = Old", not %s', errors.quote(phrase)) end
    local pick = picks[names.find(self.schema, (phrases.name(old)), "rename")]
    if pick.name then errors.raise("rename: %s is renamed twice", errors.quote(old)) end
    pick.name = new_name
  end
  return project("rename", self, picks)
end

return Stream
