-- Finds columns by the names that users type, and suggests the near name for a slip.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"

local names = {}

local bytes = ffi.typeof "char[?]"
local strings = ffi.typeof "const char *[?]"
local MOST_LISTED = 20

---@class tideway.Column
---@field name string
---@field type tideway.Type
---@field looks? integer what an undeclared column's opening values look like (tw_looks)
---@field locale? any the tw_locale in which its text spells numbers and dates

---@alias tideway.Schema tideway.Column[]

---A new column for the values of another, with all that is known of them.
---@param column { type: tideway.Type, looks: integer?, locale: any }
---@param name string
---@param type? tideway.Type
---@return tideway.Column
function names.column_like(column, name, type)
  return { name = name, type = type or column.type, looks = column.looks, locale = column.locale }
end

---The form that all spellings of a name share.
---@param name string
---@return string
function names.fold(name)
  local folded = bytes(3 * #name + 4)
  return ffi.string(folded, C.tw_name_fold(name, folded, 3 * #name + 4))
end

---The name of which `wanted` could be a slip.
---@param wanted string
---@param known string[]
---@return string?
function names.nearest(wanted, known)
  local list = strings(#known)
  for i, name in ipairs(known) do
    list[i - 1] = name
  end
  return known[C.tw_name_nearest(wanted, list, #known) + 1]
end

---A sentence that offers the nearest of `known`, or else lists them.
---@param wanted string
---@param known string[]
---@param plural string what they are
---@return string
function names.advice(wanted, known, plural)
  local nearest = names.nearest(wanted, known)
  if nearest then return ("Did you mean %s?"):format(errors.quote(nearest)) end
  if #known == 0 then return ("There are no %s."):format(plural) end
  local more = #known > MOST_LISTED and (" and %d more"):format(#known - MOST_LISTED) or ""
  return ("The %s are: %s%s."):format(plural, table.concat(known, ", ", 1, math.min(#known, MOST_LISTED)), more)
end

---@param set table<string, any>
---@return string[]
function names.sorted_keys(set)
  local keys = {}
  for key in pairs(set) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---@param columns { name: string }[]
---@return string[]
function names.of(columns)
  local list = {}
  for i, column in ipairs(columns) do
    list[i] = column.name
  end
  return list
end

-- Schemas only ever grow, so an index catches up with the columns that are new to it.
local indexes = setmetatable({}, { __mode = "k" })

local function index_of(schema)
  local index = indexes[schema] or { exact = {}, loose = {}, count = 0 }
  indexes[schema] = index
  for i = index.count + 1, #schema do
    local folded = names.fold(schema[i].name)
    index.exact[schema[i].name] = i
    index.loose[folded] = index.loose[folded] and C.TW_SEVERAL_NAMES or i
  end
  index.count = #schema
  return index
end

---The place of the column that `name` means, if there is one.
---@param schema { name: string }[]
---@param name string
---@return integer?
function names.search(schema, name)
  local index = index_of(schema)
  local place = index.exact[name] or index.loose[names.fold(name)]
  if place == C.TW_SEVERAL_NAMES then
    errors.raise(
      "%s could mean several columns that differ only in case or spaces; spell it exactly",
      errors.quote(name)
    )
  end
  return place
end

---Like `search`, but a missing column is a mistake.
---@param schema { name: string }[]
---@param name string
---@param step string who is asking
---@param place? string where it was sought, such as "the reference"
---@return integer
function names.find(schema, name, step, place)
  local found = names.search(schema, name)
  if found then return found end
  local first = name:match "^%s*([^%s,]+)[^,]*,"
  local advice = first and names.search(schema, first) and require("tideway.phrases").LIST_ADVICE
    or names.advice(name, names.of(schema), "columns")
  return errors.raise("%s: no column %s%s. %s", step, errors.quote(name), place and " in " .. place or "", advice)
end

---The places of the columns that a name means, where `*` stands for any text, and what the stars matched in each.
---@param schema { name: string }[]
---@param name string
---@param step string
---@param options? { literal?: boolean, optional?: boolean, place?: string }
---@return integer[] places
---@return string[] labels
function names.match(schema, name, step, options)
  options = options or {}
  local places, labels = { names.search(schema, name) }, {}
  if places[1] then return places, { schema[places[1]].name } end
  if not options.literal and name:find("*", 1, true) then
    local pattern = "^"
      .. names.fold(name):gsub("[^%w*]", "%%%0"):gsub("%*+", "()(.*)()", 1):gsub("([^.])%*+", "%1.*")
      .. "$"
    for i, column in ipairs(schema) do
      local folded, trimmed = names.fold(column.name), column.name:match "^[ \t]*(.-)[ \t]*$"
      local first, label, after = folded:match(pattern)
      if first then
        places[#places + 1] = i
        labels[#places] = #folded == #trimmed and trimmed:sub(first, after - 1) or label
      end
    end
  end
  if not places[1] and not options.optional then names.find(schema, name, step, options.place) end
  return places, labels
end

---Appends a column, whose name must be new.
---@param schema tideway.Schema
---@param column tideway.Column
---@param step string
---@param advice? string
function names.append(schema, column, step, advice)
  if index_of(schema).exact[column.name] then
    errors.raise(
      "%s: there would be two columns named %s%s",
      step,
      errors.quote(column.name),
      advice and ". " .. advice or ""
    )
  end
  schema[#schema + 1] = column
end

---Appends a column whose name must differ from the others by more than case.
---@param schema tideway.Schema
---@param column tideway.Column
---@param step string
---@param advice? string
function names.append_distinct(schema, column, step, advice)
  local twin = index_of(schema).loose[names.fold(column.name)]
  names.append(schema, twin and schema[twin] or column, step, advice)
end

---@generic T
---@param list T[]
---@return T[]
function names.copy(list)
  local copy = {}
  for i, item in ipairs(list) do
    copy[i] = item
  end
  return copy
end

return names
