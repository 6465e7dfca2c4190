-- A record may lack any field, so a column that the opening records lack is not always a mistake. It is one where the
-- records show what was meant; left alone, it would load as all NULLs.
local errors = require "tideway.errors"
local names = require "tideway.names"
local types = require "tideway.types"
local values = require "tideway.adapters.json.values"

local absent = {}

local RECORDS_EXAMINED, LEAST_SIMILARITY = 50, 0.8

-- Follows the path into a record, and gives the value at which it stops and how many steps led there.
local function dead_end(text, path)
  for depth, step in ipairs(path) do
    local members, keys = values.members(text)
    local place = type(step) == "string" and not members[step] and names.nearest(step, keys)
    local member = members[place and names.fold(place) == names.fold(step) and place or step]
    if not member then return text, depth - 1 end
    text = member
  end
  return text, #path
end

-- Keys that differ only in their digits, as line1 and line2 do, are siblings and not slips.
local function slip_for(step, text, taken)
  local free = {}
  for _, key in ipairs(select(2, values.members(text))) do
    free[#free + 1] = not taken[names.fold(key)] and key:gsub("%d", "") ~= step:gsub("%d", "") and key or nil
  end
  local nearest = names.nearest(step, free)
  return nearest and require("tideway.fuzzy").similarity(step, nearest) >= LEAST_SIMILARITY and nearest or nil
end

local function explain(path, record, taken)
  local text, depth = dead_end(record, path)
  local step = path[depth + 1]
  if type(step) ~= "string" or depth == 0 and not text:find "^{" then return nil end
  if text:find "^%[%s*{" then
    local array = table.concat(path, ".", 1, depth)
    return ("%s is an array, so name an element, as in %s[1].%s."):format(array, array, step)
  end
  local meant = slip_for(step, text, taken)
  return meant and ("Did you mean %s?"):format(errors.quote(meant))
end

local function explain_all(record, rows)
  local members, keys = values.members(record)
  for _, key in ipairs(keys) do
    if members[key]:find "^%[%s*{" then
      local path = rows and rows .. "." .. key or key
      return ("If the records are in its array, set rows = %s."):format(errors.quote(path))
    end
  end
  return keys[1] and names.advice("", keys, "keys")
end

---@param name string the file's
---@param columns table[] from paths.column
---@param missing table<integer, true> by column
---@param records string[] the opening ones
---@param rows? string the option
function absent.check(name, columns, missing, records, rows)
  local taken, has_any = {}, false
  for i, column in ipairs(columns) do
    has_any = has_any or not missing[i]
    for _, step in ipairs(missing[i] and {} or column.path) do
      taken[names.fold(tostring(step))] = true
    end
  end
  for i, column in ipairs(columns) do
    local is_required = missing[i] and not types.parse(column.phrase).optional
    for r = 1, is_required and math.min(#records, RECORDS_EXAMINED) or 0 do
      local advice = explain(column.path, records[r], taken) or not has_any and explain_all(records[r], rows)
      if advice then
        local message = "read_json: no %s in the opening records of %s. %s If it may be absent, declare it optional."
        errors.raise(message, errors.quote(column.written), name, advice)
      end
    end
  end
end

return absent
