-- Tables, columns and keys, from ODBC's catalogue functions. Their results are read by position, as the standard has
-- it.
local ffi = require "ffi"
local C = require "tideway.c"
local O = require "tideway.plugin" "odbc"
local errors = require "tideway.errors"
local types = require "tideway.types"

local catalogue = {}

local KINDS = {
  TABLE = true,
  VIEW = true,
  ["BASE TABLE"] = true,
  ["PARTITIONED TABLE"] = true,
  ["FOREIGN TABLE"] = true,
  MATVIEW = true,
}
local INITIALLY_DEFERRED = "5"
local SIZED = { [1] = true, [12] = true, [-8] = true, [-9] = true } -- char and varchar, narrow and wide

---@return string[][] # a NULL is nil
local function list(db, subject, schema, name)
  local arena, listing, problem = ffi.new "tw_arena", ffi.new "tw_odbc_listing", ffi.new "tw_error"
  local listed, rows = O.tw_odbc_list(db.handle, subject, schema, name, arena, listing, problem), {}
  for row = 1, listed and listing.count or 0 do
    rows[row] = {}
    for column = 1, listing.width do
      local cell = listing.cells[(row - 1) * listing.width + column - 1]
      rows[row][column] = cell.bytes ~= nil and ffi.string(cell.bytes, cell.size) or nil
    end
  end
  C.tw_arena_free(arena)
  if not listed then errors.raise("%s: %s", db.name, ffi.string(problem.reason)) end
  return rows
end

local function quoted(db, schema, name)
  return (schema and schema ~= "" and db.dialect.quote(schema) .. "." or "") .. db.dialect.quote(name)
end

---@return { schema: string?, name: string, full: string, is_near: boolean }[] # a near one needs no schema to be found
local function all_tables(db)
  local sql = db.dialect.current_schema
  local _, current = next(sql and db:rows(sql)[1] or {})
  local found = {}
  for _, row in ipairs(list(db, O.TW_ODBC_TABLES, sql and "%", "%")) do
    local schema, name = row[2] ~= "" and row[2] or nil, row[3]
    if KINDS[row[4]] and schema ~= "sys" and (schema or ""):lower() ~= "information_schema" then
      found[#found + 1] = {
        schema = schema,
        name = name,
        full = schema and schema .. "." .. name or name,
        is_near = not sql or schema == current,
      }
    end
  end
  return found
end

---@param db tideway.Database
---@return string[]
function catalogue.tables(db)
  local names = {}
  for i, entry in ipairs(all_tables(db)) do
    names[i] = entry.is_near and entry.name or entry.full
  end
  table.sort(names)
  return names
end

local function find(db, name)
  local entries = all_tables(db)
  for _, fold in ipairs { tostring, string.lower } do
    local matches = {}
    for _, entry in ipairs(entries) do
      if entry.is_near and fold(entry.name) == fold(name) or fold(entry.full) == fold(name) then
        matches[#matches + 1] = entry
      end
    end
    if matches[2] then
      errors.raise("%s: %s could be %s or %s", db.name, errors.quote(name), matches[1].full, matches[2].full)
    end
    if matches[1] then return matches[1] end
  end
end

local function column_of(row)
  local code, spelling, size, decimals = tonumber(row[5]), row[6], tonumber(row[7]) or 0, tonumber(row[9]) or 0
  local is_identity = spelling:find " identity$" ~= nil
  spelling = spelling:gsub("%(?%)? identity$", "")
  local type = types.from_c(O.tw_odbc_type(code, spelling, size, decimals))
  if type.kind == C.TW_DECIMAL then
    if spelling:lower() == "numeric" or spelling:lower() == "decimal" or spelling == "NUMBER" then
      spelling = ("%s(%d,%d)"):format(spelling, size, decimals)
    end
  elseif SIZED[code] and spelling:lower():find "char" and size > 0 then
    type.length, spelling = size, ("%s(%d)"):format(spelling, size)
  end
  return {
    name = row[4],
    type = type,
    sql_type = spelling,
    not_null = row[11] == "0",
    has_default = is_identity or row[13] ~= nil,
    default_sql = row[13],
    generated = false,
  }
end

local function columns_of(db, entry)
  local columns, by_name = {}, {}
  -- The names are taken as patterns, so others may match.
  local function pattern(name) return name and (name:gsub("[\\%[]", "_")) end
  for _, row in ipairs(list(db, O.TW_ODBC_COLUMNS, pattern(entry.schema), pattern(entry.name))) do
    if row[3] == entry.name and (row[2] or "") == (entry.schema or "") then
      columns[#columns + 1] = column_of(row)
      by_name[row[4]] = columns[#columns]
    end
  end
  if db.dialect.refine then db.dialect.refine(db, quoted(db, entry.schema, entry.name), by_name) end
  return columns, by_name
end

---Gathers rows into lists by the cell `name`, each in the order of the cell `place`.
local function grouped(rows, name, place)
  local groups, by_name = {}, {}
  for _, row in ipairs(rows) do
    local key, at = row[name] or "", tonumber(row[place])
    if at then
      if not by_name[key] or by_name[key][at] then
        by_name[key] = {}
        groups[#groups + 1] = by_name[key]
      end
      by_name[key][at] = row
    end
  end
  return groups
end

local function cells(rows, at)
  local values = {}
  for i, row in ipairs(rows) do
    values[i] = row[at]
  end
  return values
end

local function keys_of(db, entry, columns)
  local keys, seen, is_partial, sql = {}, {}, {}, db.dialect.partial_indexes
  for _, index in ipairs(sql and db:rows(sql, { quoted(db, entry.schema, entry.name) }) or {}) do
    is_partial[index.name] = true
  end
  local function add(rows, at)
    for _, row in ipairs(rows) do
      -- An index on an expression, or on only some rows, is no key.
      if not columns[row[at]] or is_partial[row[6]] or row[13] and row[13] ~= "" then return end
    end
    local key = cells(rows, at)
    local identity = table.concat(key, "\0")
    if not seen[identity] then
      keys[#keys + 1], seen[identity] = key, true
    end
  end
  for _, rows in ipairs(grouped(list(db, O.TW_ODBC_PRIMARY_KEY, entry.schema, entry.name), 6, 5)) do
    add(rows, 4)
  end
  local has_primary = keys[1] ~= nil
  for _, rows in ipairs(grouped(list(db, O.TW_ODBC_UNIQUE_KEYS, entry.schema, entry.name), 6, 8)) do
    add(rows, 9)
  end
  return keys, has_primary
end

---@param db tideway.Database
---@param name string
---@return table?
function catalogue.describe(db, name)
  local entry = find(db, name)
  if not entry then return nil end
  local columns, by_name = columns_of(db, entry)
  local parents = {}
  for i, rows in ipairs(grouped(list(db, O.TW_ODBC_PARENTS, entry.schema, entry.name), 12, 9)) do
    parents[i] = { columns = cells(rows, 8), table = quoted(db, rows[1][2], rows[1][3]), keys = cells(rows, 4) }
    parents[i].may_wait = rows[1][14] == INITIALLY_DEFERRED or nil
  end
  local keys, has_primary = keys_of(db, entry, by_name)
  return {
    name = entry.name,
    sql = quoted(db, entry.schema, entry.name),
    columns = columns,
    keys = keys,
    lacks_primary = not has_primary,
    parents = parents,
  }
end

return catalogue
