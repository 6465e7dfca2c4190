-- tideway inspect URL: a database's tables, or the columns of some of them.
local errors = require "tideway.errors"
local names = require "tideway.names"
local readable = require "tideway.readable"
local types = require "tideway.types"

local tables = {}

---@param text string
---@return boolean
function tables.is_url(text)
  local scheme = text:match "^([%w+]+):"
  return scheme ~= nil and require("tideway.adapters.database.connection").ADAPTERS[scheme:lower()] ~= nil
end

---A test for names: `*` is any text and `?` one character. Without either, any part of a name matches.
---@param wanted string?
---@return fun(name: string): boolean
local function matcher(wanted)
  wanted = (wanted or ""):lower()
  local pattern = wanted:gsub(
    "%p",
    function(mark) return mark == "*" and ".*" or mark == "?" and "[^\128-\191][\128-\191]*" or "%" .. mark end
  )
  if wanted:find "[*?]" then pattern = "^" .. pattern .. "$" end
  return function(name) return name:lower():find(pattern) ~= nil end
end

local function remarks(described, column)
  local found = {}
  for place, key in ipairs(described.keys or {}) do
    for _, name in ipairs(key) do
      if name == column.name and not found[1] then found[1] = place == 1 and "key" or "unique" end
    end
  end
  found[#found + 1] = column.not_null and "not null" or nil
  found[#found + 1] = column.generated and "generated" or nil
  return table.concat(found, ", ")
end

---@param url string
---@param table_name? string only this table
---@param column_pattern? string only the columns that match
function tables.show(url, table_name, column_pattern)
  if url:lower():find "^sqlite:." and require("tideway.adapters.sqlite.dialect").is_new(url) then
    errors.raise("inspect: %s: no such file", url)
  end
  local db, matches = require("tideway").connect(url), matcher(column_pattern)
  local rows, all = { { "Table", "Column", "Type", "In the database", "Rules" } }, db.dialect.tables(db)
  for _, name in ipairs(table_name and { table_name } or all) do
    local described = db:describe(name)
      or errors.raise("inspect: %s has no table %s. %s", db.name, name, names.advice(name, all, "tables"))
    for _, column in ipairs(described.columns) do
      local row = { described.name, column.name, types.name(column.type), column.sql_type, remarks(described, column) }
      for i, cell in ipairs(row) do
        row[i] = readable.escape(cell)
      end
      rows[#rows + 1] = matches(column.name) and row or nil
    end
  end
  io.stdout:write(rows[2] and readable.grid(rows, {}) or all[1] and "No column matches.\n" or "No tables.\n")
end

return tables
