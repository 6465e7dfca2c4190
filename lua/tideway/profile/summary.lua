-- The tables of a profile that the terminal and the page both show.
local readable = require "tideway.readable"

local summary = {}

---@class tideway.ProfileTable
---@field title string
---@field rows tideway.Content[][] the titles, then the rows
---@field numbers table<integer, boolean> the columns that hold numbers

---@alias tideway.Show fun(text: string): tideway.Content makes a user's text fit to show

local MOST_EXAMPLES = 3

local function optional(format, value) return value and format(value) or "" end

local function listed(items, separator)
  if type(items) ~= "table" then return tostring(items) end
  local texts = {}
  for i, item in ipairs(items) do
    texts[i] = listed(item, ", ")
  end
  return table.concat(texts, separator or ", ")
end

---@param profile table
---@return string
function summary.size(profile)
  return readable.counted(profile.rows or 0, "row") .. ", " .. readable.counted(#(profile.columns or {}), "column")
end

---@param column table
---@return string
function summary.type(column)
  return (column.type or "") .. (column.looks_like and (" (like %s)"):format(column.looks_like) or "")
end

---@param column table
---@return string
function summary.distinct(column)
  local count = (column.distinct_is_estimate and "~" or "") .. optional(readable.count, column.distinct)
  return column.unique and count .. " (unique)" or count
end

---@param column table
---@return string
function summary.length(column)
  if column.min_length == column.max_length then return optional(readable.count, column.min_length) end
  return optional(readable.count, column.min_length) .. "-" .. optional(readable.count, column.max_length)
end

local function columns_table(profile, show, show_name)
  local rows = { { "Column", "Type", "Nulls", "Distinct", "Min", "Max", "Mean", "Length", "Commonest", "Pattern" } }
  for c, column in ipairs(profile.columns or {}) do
    local commonest, pattern = (column.commonest or {})[1] or {}, (column.patterns or {})[1] or {}
    rows[c + 1] = {
      show_name(column.name or "", c),
      summary.type(column),
      optional(readable.count, column.nulls),
      summary.distinct(column),
      optional(show, column.min),
      optional(show, column.max),
      optional(readable.number, column.mean),
      summary.length(column),
      optional(show, not column.unique and commonest.value),
      optional(show, pattern.pattern),
    }
  end
  return { title = "Columns", rows = rows, numbers = { [3] = true, [4] = true, [7] = true, [8] = true } }
end

local CLAIMS = {
  {
    field = "keys",
    title = "Keys",
    titles = { "Key", "Strength", "Violations" },
    describe = function(key) return listed(key.columns) end,
  },
  {
    field = "dependencies",
    title = "Dependencies",
    titles = { "Dependency", "Strength", "Violations", "Examples" },
    describe = function(dependency) return listed(dependency.determinant) .. " -> " .. listed(dependency.dependent) end,
  },
  {
    field = "inclusions",
    title = "Inclusions",
    titles = { "Inclusion", "Strength", "Missing", "Examples" },
    describe = function(inclusion) return listed(inclusion.columns) .. " in " .. listed(inclusion.within) end,
  },
}

local function claims_table(kind, claims, show)
  local rows = { kind.titles }
  for i, claim in ipairs(claims) do
    local examples = { unpack(claim.examples or {}, 1, MOST_EXAMPLES) }
    rows[i + 1] = {
      show(kind.describe(claim)),
      optional(readable.percent, claim.strength),
      optional(readable.count, claim.violations or claim.missing),
      kind.titles[4] and (examples[1] and show(listed(examples, "; ")) or ""),
    }
  end
  return { title = kind.title, rows = rows, numbers = { [2] = true, [3] = true } }
end

---The columns, then whichever of keys, dependencies and inclusions the profile has.
---@param profile table
---@param show { value: tideway.Show, phrase: tideway.Show, name: fun(name: string, place: integer): tideway.Content }
---@return tideway.ProfileTable[]
function summary.tables(profile, show)
  local tables = { columns_table(profile, show.value, show.name) }
  for _, kind in ipairs(CLAIMS) do
    local claims = profile[kind.field] or {}
    if claims[1] then tables[#tables + 1] = claims_table(kind, claims, show.phrase) end
  end
  return tables
end

return summary
