-- SQLite's SQL.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local session = require "tideway.session"
local types = require "tideway.types"

local sqlite = require "tideway.plugin" "sqlite"

-- The one connection reads and writes, since a second would wait on its locks.
local dialect = { name = "sqlite", is_embedded = true, begin = "BEGIN IMMEDIATE", identity = "INTEGER PRIMARY KEY" }
dialect.triggers_skip = true
dialect.adopt_spellings = require("tideway.adapters.sqlite.spelling").adopt
-- OR ABORT overrules a table that would ignore or replace a row on a conflict.
dialect.insert = "INSERT OR ABORT INTO %s (%s) %s"
dialect.read_only = "PRAGMA query_only = ON"
if session.rehearsal then dialect.begin = "BEGIN" end -- IMMEDIATE counts as a write

local DOUBLE_DIGITS = 15

local TYPE_NAMES = {
  [C.TW_STRING] = "TEXT",
  [C.TW_BYTES] = "BLOB",
  [C.TW_BOOL] = "BOOLEAN",
  [C.TW_INT] = "INT4",
  [C.TW_BIGINT] = "BIGINT",
  [C.TW_DOUBLE] = "DOUBLE",
  [C.TW_DATE] = "DATE",
  [C.TW_TIME] = "TIME",
  [C.TW_TIMESTAMP] = "TIMESTAMP",
  [C.TW_TIMESTAMPTZ] = "TIMESTAMPTZ",
  [C.TW_GUID] = "UUID",
}

local function path_of(url) return (url:sub(#"sqlite:" + 1):gsub("^//", "")) end

local NO_SUCH_FILE = 2

local function is_missing(path)
  local file, _, code = io.open(path)
  if file then file:close() end
  return code == NO_SUCH_FILE
end

---Whether connecting would make a new file.
---@param url string
---@return boolean
function dialect.is_new(url) return not path_of(url):find "^:memory:$" and is_missing(path_of(url)) end

---What two URLs of one file have in common.
---@param url string
---@return string
function dialect.identify(url)
  return Builder.briefly(function(builder)
    local file = C.tw_target_resolve(builder.arena, path_of(url), builder.error)
    return file ~= nil and ffi.string(file) or url
  end)
end

---@param url string
---@return any tw_db
---@return string? reason
function dialect.connect(url)
  if path_of(url) == "" then return nil, "name a file, as in sqlite:warehouse.db, or sqlite::memory:" end
  local problem, path = ffi.new "tw_error", path_of(url)
  if session.rehearsal and is_missing(path) then path = ":memory:" end -- as empty as the new file would be
  local handle = sqlite.tw_sqlite_connect(path, problem)
  if handle == nil then return nil, ffi.string(problem.reason) end
  return handle
end

---@param name string
---@return string
function dialect.quote(name) return '"' .. name:gsub('"', '""') .. '"' end

---SQLite would turn a long decimal into a double, unless the type's name has TEXT in it.
---@param type tideway.Type
---@return string
function dialect.type_name(type)
  if type.kind == C.TW_DECIMAL then
    return ("DECIMAL%s(%d,%d)"):format(type.precision > DOUBLE_DIGITS and "_TEXT" or "", type.precision, type.scale)
  end
  return type.kind == C.TW_STRING and type.length > 0 and ("VARCHAR(%d)"):format(type.length) or TYPE_NAMES[type.kind]
end

---Whether a column that is read as text keeps the number in what it is given, and not its spelling.
---@param sql_type string
---@return boolean
function dialect.keeps_number(sql_type) return sqlite.tw_sqlite_keeps_number(sql_type) end

local function column_of(rows, name)
  local list = {}
  for i, row in ipairs(rows) do
    list[i] = row[name]
  end
  return list
end

local TABLES = [[
  SELECT name, sql, type, home
  FROM (SELECT *, 'main' AS home FROM sqlite_schema UNION ALL SELECT *, 'temp' FROM temp.sqlite_schema)
  WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\']]

---@param db tideway.Database
---@return string[]
function dialect.tables(db) return column_of(db:rows(TABLES .. " ORDER BY name"), "name") end

-- What the column can really hold.
local function type_of(declared)
  local type = types.from_c(sqlite.tw_sqlite_type(declared))
  if type.kind ~= C.TW_DECIMAL or declared:upper():find "TEXT" then return type end
  local precision = math.min(type.precision, type.scale == 0 and C.TW_NARROW_DIGITS or DOUBLE_DIGITS)
  return { kind = C.TW_DECIMAL, precision = precision, scale = math.min(type.scale, precision), length = 0 }
end

-- No pragma gives a column's collation, so it is read from the table's definition.
local function collation_of(definition, name)
  local own = definition:lower():match('[(,]%s*["`%[]?' .. name:lower():gsub("%p", "%%%0") .. '["`%]]?%s([^,]*)')
  return own and own:match 'collate%s+"?([%w_]+)'
end

local function keys_of(db, name, columns)
  local keys = { column_of(db:rows("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", name), "name") }
  local has_primary = keys[1][1] ~= nil
  if not has_primary then keys[1] = nil end
  for _, index in
    ipairs(db:rows([[SELECT name FROM pragma_index_list(?) WHERE "unique" AND origin <> 'pk' AND NOT partial]], name))
  do
    local parts = db:rows("SELECT name FROM pragma_index_info(?) ORDER BY seqno", index.name)
    if #column_of(parts, "name") == #parts then keys[#keys + 1] = column_of(parts, "name") end
  end
  for _, column in ipairs(columns) do -- an INTEGER PRIMARY KEY numbers itself
    local is_row_id = keys[1] and #keys[1] == 1 and column.in_key and column.sql_type:upper() == "INTEGER"
    column.has_default = column.has_default or is_row_id
  end
  return keys, has_primary
end

-- No pragma says which foreign keys are deferred, so if the definition has one, any may be.
local function parents_of(db, name, definition)
  local parents, may_wait = {}, definition:lower():find "initially%s+deferred" ~= nil
  for _, link in ipairs(db:rows("SELECT * FROM pragma_foreign_key_list(?) ORDER BY id, seq", name)) do
    if link.seq == 0 then
      parents[#parents + 1] = { columns = {}, table = dialect.quote(link.table), keys = {}, may_wait = may_wait }
    end
    local key = link.to
      or db:rows("SELECT name FROM pragma_table_info(?) WHERE pk = ?", { link.table, link.seq + 1 })[1]
    table.insert(parents[#parents].columns, link.from)
    table.insert(parents[#parents].keys, type(key) == "table" and key.name or key)
  end
  return parents
end

---@param db tideway.Database
---@param name string
---@return table?
function dialect.describe(db, name)
  -- As in SQL, a temporary table hides another of its name.
  local named = " AND (name = ?1 COLLATE NOCASE OR home || '.' || name = ?1 COLLATE NOCASE) ORDER BY home DESC"
  local found = db:rows(TABLES .. named, { name, n = 1 })[1]
  if not found then return nil end
  local columns = {}
  for i, row in ipairs(db:rows("SELECT * FROM pragma_table_xinfo(?) WHERE hidden <> 1", found.name)) do
    local collation = collation_of(found.sql or "", row.name)
    -- Only a STRICT table leaves the values of ANY as they are, which a staging table does with no type.
    if row.type:upper() == "ANY" and found.sql:lower():find "strict[^)]*$" then row.type = "" end
    columns[i] = {
      name = row.name,
      type = type_of(row.type),
      sql_type = row.type .. (collation and " COLLATE " .. collation or ""),
      not_null = row.notnull == 1,
      has_default = row.dflt_value ~= nil,
      default_sql = row.dflt_value,
      generated = row.hidden > 1,
      in_key = row.pk > 0,
    }
  end
  local keys, has_primary = keys_of(db, found.name, columns)
  return {
    name = found.name,
    sql = found.home .. "." .. dialect.quote(found.name),
    is_view = found.type == "view",
    columns = columns,
    keys = keys,
    lacks_primary = not has_primary,
    parents = parents_of(db, found.name, found.sql or ""),
  }
end

---@param name string
---@param definitions string[]
---@return string create
---@return string quoted
---@return string drop
function dialect.temporary(name, definitions)
  local quoted = "temp." .. dialect.quote(name)
  return ("CREATE TABLE %s (%s)"):format(quoted, table.concat(definitions, ", ")),
    quoted,
    "DROP TABLE IF EXISTS " .. quoted
end

---@param ... any
---@return string
function dialect.update_from(...)
  return (require("tideway.adapters.database.sql").update_from(...):gsub("^UPDATE", "UPDATE OR ABORT"))
end

---@param a string
---@param b string
---@return string
function dialect.differs(a, b) return ("(%s IS NOT %s COLLATE BINARY)"):format(a, b) end

return dialect
