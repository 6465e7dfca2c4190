-- Paths into JSON, such as address.city, tags[1] or ["odd.key"], and the tree of them that the parser follows.
local errors = require "tideway.errors"
local names = require "tideway.names"
local phrases = require "tideway.phrases"
local types = require "tideway.types"
local values = require "tideway.adapters.json.values"

local paths = {}

---@alias tideway.json.Path (string|integer)[] keys, and indexes from 1

---@param text string
---@return tideway.json.Path
function paths.parse(text)
  local path, rest = {}, text:gsub("^%$%f[.[%z]", "")
  while rest ~= "" do
    local step, after = rest:match '^%.?%["(.-)"%](.*)$'
    if not step then
      step, after = rest:match "^%.?%[(.-)%](.*)$"
      step = step and step:find "^%-?%d+$" and tonumber(step) or step
    end
    if not step then
      step, after = rest:match "^%.?([^.[]+)(.*)$"
    end
    if not step or step == "*" then
      errors.raise("read_json: %s is not a path such as address.city or tags[1]", errors.quote(text))
    elseif type(step) == "number" and (step < 1 or step >= 2 ^ 31) then
      errors.raise("read_json: in %s, elements are counted from 1", errors.quote(text))
    end
    path[#path + 1], rest = step, after
  end
  return path
end

---Takes the path out of a column's phrase. With no equals sign, the name is the path.
---@param phrase string
---@return { name: string, phrase: string, path: tideway.json.Path, written: string }
function paths.column(phrase)
  local name, rest = phrases.assignment(phrase)
  if not name then
    local declared = types.parse(phrase)
    local path = declared.bracketed and { declared.name } or paths.parse(declared.name)
    return { name = declared.name, phrase = phrase, path = path, written = declared.name }
  end
  local written = rest:sub(1, #rest:gsub("%b[]", function(part) return ("_"):rep(#part) end):match "^%S*")
  if written == "" then errors.raise("read_json: %s has no path after the =", errors.quote(phrase)) end
  phrase = ("[%s]%s"):format(name, rest:sub(#written + 1))
  return { name = name, phrase = phrase, path = paths.parse(written), written = written }
end

-- The path as one record spells it, if the record has it.
local function spelling_in(members_of, text, path, is_loose)
  local spelt = {}
  for i, step in ipairs(path) do
    local members, by_fold = members_of(text)
    if is_loose and not members[step] and type(step) == "string" then step = by_fold[names.fold(step)] end
    spelt[i], text = step, members[step]
    if not text then return nil end
  end
  return spelt
end

---Each column's path as the opening records spell it: a key may differ in case, or hold the dots itself.
---@param columns table[] from paths.column
---@param records string[]
---@return tideway.json.Path[]
---@return table<integer, true> absent the columns that no record has
function paths.resolve(columns, records)
  local listed, resolved, absent = {}, {}, {}
  local function members_of(text)
    if not listed[text] then
      local members, keys = values.members(text)
      listed[text] = { members, {} }
      for _, key in ipairs(keys) do
        listed[text][2][names.fold(key)] = key
      end
    end
    return unpack(listed[text])
  end
  local function search(column, is_loose)
    for _, record in ipairs(records) do
      local spelt = spelling_in(members_of, record, column.path, is_loose)
        or spelling_in(members_of, record, { column.written }, is_loose)
      if spelt then return spelt end
    end
  end
  for i, column in ipairs(columns) do
    local spelt = search(column, false) or search(column, true)
    resolved[i], absent[i] = spelt or column.path, not spelt or nil
  end
  return resolved, absent
end

---The fields of a tw_json_node that say which member or element it is.
---@param builder tideway.Builder
---@param step string|integer
---@return table
function paths.node(builder, step)
  if type(step) == "number" then return { index = step } end
  ---@cast step string
  return { key = builder:text(step), is_plain = not step:find '[%c"\\]' }
end

local function build_node(builder, node)
  local fields, by_key = paths.node(builder, node.step), {}
  for i in ipairs(node.members) do
    by_key[i] = i - 1
  end
  table.sort(by_key, function(a, b) return node.members[a + 1].step < node.members[b + 1].step end)
  table.sort(node.elements, function(a, b) return a.step < b.step end)
  local function build_child(child) return build_node(builder, child) end
  fields.field, fields.number, fields.by_key = node.field or -1, node.number, builder:array("uint32_t", by_key)
  fields.members, fields.member_count = builder:array("tw_json_node", node.members, build_child), #node.members
  fields.elements, fields.element_count = builder:array("tw_json_node", node.elements, build_child), #node.elements
  return fields
end

---The fields of tw_json_reading that pick one field for each path.
---@param builder tideway.Builder
---@param list tideway.json.Path[]
---@return table
function paths.build(builder, list)
  local count, twins = 0, {}
  local function add(siblings, step)
    siblings[#siblings + 1] = { step = step, number = count, members = {}, elements = {}, children = {} }
    count = count + 1
    return siblings[#siblings]
  end
  local root = add({}, "")
  for f, path in ipairs(list) do
    local node = root
    for _, step in ipairs(path) do
      node.children[step] = node.children[step] or add(type(step) == "number" and node.elements or node.members, step)
      node = node.children[step]
    end
    node.field = node.field or f - 1
    twins[f] = node.field
  end
  root = builder:struct("tw_json_node", build_node(builder, root))
  return { root = root, node_count = count, twins = builder:array("uint32_t", twins) }
end

return paths
