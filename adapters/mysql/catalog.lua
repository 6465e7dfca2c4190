-- What information_schema says of tables.
local C = require "tideway.c"
local types = require "tideway.types"

local catalog = {}

---@param name string
---@return string
function catalog.quote(name) return "`" .. name:gsub("`", "``") .. "`" end

local function full_name(schema, name) return catalog.quote(schema) .. "." .. catalog.quote(name) end

local function sized(kind, precision, scale, length)
  return { kind = kind, precision = precision, scale = scale, length = length }
end

local UNSIGNED_64 = sized(C.TW_DECIMAL, 20, 0, 0)
local COMMENTED = { ["datetime timestamptz"] = types.TIMESTAMPTZ, ["char guid"] = types.GUID }
local PLAIN = {
  tinyint = types.INT,
  smallint = types.INT,
  mediumint = types.INT,
  year = types.INT,
  float = types.DOUBLE,
  double = types.DOUBLE,
  date = types.DATE,
  time = types.TIME,
  datetime = types.TIMESTAMP,
  timestamp = types.TIMESTAMPTZ,
  uuid = types.GUID,
}

---@param column table<string, any>
---@return tideway.Type
local function type_of(column)
  local word, unsigned = column.word, column.spelling:find " unsigned"
  local first, second = column.spelling:match "^%a+%((%d+),?(%d*)%)"
  local size, scale = tonumber(first), tonumber(second or "")
  if size == 1 and (word == "bit" or word == "tinyint" and not unsigned) then return types.BOOL end
  if word == "int" then return unsigned and types.BIGINT or types.INT end
  if word == "bigint" then return unsigned and UNSIGNED_64 or types.BIGINT end
  if word == "bit" then return size == 64 and UNSIGNED_64 or types.BIGINT end
  if word == "decimal" and (size <= C.TW_MOST_DIGITS or scale <= C.TW_NARROW_DIGITS) then
    return sized(C.TW_DECIMAL, math.min(size or 0, C.TW_MOST_DIGITS), scale, 0)
  end
  if word:find "blob$" or word:find "binary$" then return types.BYTES end
  return COMMENTED[word .. " " .. column.remark]
    or PLAIN[word]
    or word:find "char$" and sized(C.TW_STRING, 0, 0, size)
    or types.STRING
end

local TABLES = [[
SELECT t.table_schema AS owner, t.table_name AS name, e.transactions AS transactions
FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine
WHERE LOWER(t.table_schema) = LOWER(COALESCE(?, DATABASE())) AND LOWER(t.table_name) = LOWER(?)
ORDER BY 1, 2]]

local COLUMNS = [[
SELECT column_name AS name, data_type AS word, column_type AS spelling, collation_name AS ordering,
  is_nullable AS nullable, column_default AS fallback, extra AS extra, column_comment AS remark
FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position]]

local KEYS = [[
SELECT constraint_name AS label, column_name AS name, referenced_table_schema AS parent_owner,
  referenced_table_name AS parent, referenced_column_name AS parent_key
FROM information_schema.key_column_usage WHERE table_schema = ? AND table_name = ?
ORDER BY constraint_name <> 'PRIMARY', constraint_name, referenced_table_name, ordinal_position]]

---@param db tideway.Database
---@param owner string? nil for the connection's own database
---@param name string
---@return table<string, any>?
local function find(db, owner, name)
  local found = db:rows(TABLES, { owner, name, n = 2 })
  local home = owner or found[2] and db:rows("SELECT DATABASE() AS name")[1].name
  local best
  for _, candidate in ipairs(found) do
    candidate.rank = (candidate.owner == home and 2 or 0) + (candidate.name == name and 1 or 0)
    if not best or candidate.rank > best.rank then best = candidate end
  end
  return best
end

---@param rows table<string, any>[]
---@return string[][] keys
---@return table[] parents
local function group_keys(rows)
  local keys, parents = {}, {}
  for i, row in ipairs(rows) do
    local previous = rows[i - 1]
    local is_new = not previous or previous.label ~= row.label or previous.parent ~= row.parent
    if row.parent then
      if is_new then
        table.insert(parents, { columns = {}, table = full_name(row.parent_owner, row.parent), keys = {} })
      end
      table.insert(parents[#parents].columns, row.name)
      table.insert(parents[#parents].keys, row.parent_key)
    else
      if is_new then table.insert(keys, {}) end
      table.insert(keys[#keys], row.name)
    end
  end
  return keys, parents
end

---@param db tideway.Database
---@param name string
---@return table?
function catalog.describe(db, name)
  local owner, rest = name:match "^([^.]+)%.(.+)$"
  local found = owner and find(db, owner, rest) or find(db, nil, name)
  if not found then return nil end
  local place, columns = { found.owner, found.name }, {}
  for i, column in ipairs(db:rows(COLUMNS, place)) do
    local generated = column.extra:find " GENERATED" ~= nil
    local has_fallback = column.fallback ~= nil and column.fallback ~= "NULL" -- MariaDB's word for none
    columns[i] = {
      name = column.name,
      type = type_of(column),
      sql_type = column.spelling .. (column.ordering and " COLLATE " .. column.ordering or ""),
      not_null = column.nullable == "NO",
      has_default = has_fallback or generated or column.extra:find "auto_increment" ~= nil,
      generated = generated,
    }
  end
  local parts = db:rows(KEYS, place)
  local keys, parents = group_keys(parts)
  return {
    name = found.name,
    sql = full_name(found.owner, found.name),
    columns = columns,
    keys = keys,
    lacks_primary = not parts[1] or parts[1].label ~= "PRIMARY",
    parents = parents,
    transactional = found.transactions ~= "NO",
  }
end

---@param db tideway.Database
---@return string[]
function catalog.tables(db)
  local names = {}
  for i, row in
    ipairs(db:rows "SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE()")
  do
    names[i] = row.name
  end
  table.sort(names)
  return names
end

return catalog
