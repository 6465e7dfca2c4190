-- write_table and write_sql.
local Builder = require "tideway.builder"
local C = require "tideway.c"
local connection = require "tideway.adapters.database.connection"
local errors = require "tideway.errors"
local loader = require "tideway.adapters.database.loader"
local locale = require "tideway.locale"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

local STEP = "write_table"
local OPTIONS = {
  mode = { "append", "replace", "upsert", "update", "delete" },
  key = "phrases",
  columns = "phrases",
  create = "boolean",
  add_columns = "boolean",
}
local BY_KEY = { upsert = true, update = true, delete = true }

---@class tideway.TableOptions
---@field mode? "append"|"replace"|"upsert"|"update"|"delete"
---@field key? tideway.Phrases the primary key by default
---@field columns? tideway.Phrases "Column" or "TableColumn = Column"; all of the stream's by default
---@field create? boolean make the table if it is missing
---@field add_columns? boolean add the columns that the table lacks

---The places of the columns that the phrases name, in their order.
local function places_of(step, schema, named)
  local places = {}
  for _, phrase in ipairs(named) do
    places[#places + 1] = names.find(schema, phrase:match "^%[(.*)%]$" or phrase, step)
  end
  return places
end

---The columns to load under their names in the table, each with its place in the stream, and the stream's behind them.
local function mapping_of(schema, mapped)
  if not mapped then return schema, schema end
  local loaded, reads = {}, {}
  for i, phrase in ipairs(mapped) do
    local name, source = phrases.assignment(phrase)
    local place = names.find(schema, (phrases.name(source)), STEP)
    reads[i] = schema[place]
    names.append(loaded, { name = name or reads[i].name, type = reads[i].type, stream_place = place }, STEP)
  end
  return loaded[1] and loaded or errors.raise("%s: columns is empty", STEP), reads
end

local function creation(db, name, schema, key)
  local dialect, is_key, quoted_key, definitions = db.dialect, {}, {}, {}
  for i, place in ipairs(key or {}) do
    is_key[place], quoted_key[i] = true, dialect.quote(schema[place].name)
  end
  for i, column in ipairs(schema) do
    local sql_type = dialect.type_name(column.type, is_key[i]) .. (is_key[i] and " NOT NULL" or "")
    definitions[i] = dialect.quote(column.name) .. " " .. sql_type
  end
  if key then definitions[#definitions + 1] = ("PRIMARY KEY (%s)"):format(table.concat(quoted_key, ", ")) end
  return ("CREATE TABLE %s (%s)"):format(name:gsub("[^.]+", dialect.quote), table.concat(definitions, ", "))
end

---The statements that make the table fit the stream.
local function changes(job, described)
  if not described then return { creation(job.db, job.name, job.schema, job.key) } end
  local dialect, statements = job.db.dialect, {}
  for _, column in ipairs(job.add_columns and job.schema or {}) do
    if not names.search(described.columns, column.name) then
      local definition = dialect.quote(column.name) .. " " .. dialect.type_name(column.type)
      statements[#statements + 1] = ("ALTER TABLE %s ADD %s"):format(described.sql, definition)
    end
  end
  return statements
end

local function fit_table(job)
  local described = job.db:describe(job.name)
  local statements = (described or job.create) and changes(job, described) or {}
  local function execute(db)
    for _, sql in ipairs(statements) do
      db:exec(sql)
    end
  end
  if statements[1] and job.db.dialect.ddl_commits then
    job.db:apart(execute)
  else
    execute(job.db)
  end
end

local function describe(job)
  local described = job.db:describe(job.name)
  if not described then
    local advice = names.advice(job.name, job.db.dialect.tables(job.db), "tables")
    errors.raise("%s: there is no table %s; create = true makes it. %s", STEP, errors.quote(job.name), advice)
  elseif described.transactional == false then
    errors.raise("%s: %s has no transactions, so a failed load could not be undone", STEP, described.name)
  end
  return described
end

local function key_of(job, described)
  if job.key then return job.key end
  if not described.keys[1] or described.keys[2] and described.lacks_primary then
    errors.raise('%s: mode = "%s" needs a key, since %s has no primary key', STEP, job.mode, described.name)
  end
  local places = {}
  for i, name in ipairs(described.keys[1]) do
    places[i] = names.search(job.schema, name)
      or errors.raise("%s: the stream lacks %s, the key of %s; name another with `key`", STEP, name, described.name)
  end
  return places
end

local function pair(job, described, place)
  local column = job.schema[place]
  place = column.stream_place or place
  local found = described.columns[names.search(described.columns, column.name)]
  if not found and job.add_columns then return { place = place, name = column.name, type = column.type } end
  if not found then
    local advice = names.advice(column.name, names.of(described.columns), "columns")
    local message = "%s: the table %s has no column %s; drop it, or set add_columns = true. %s"
    errors.raise(message, STEP, described.name, errors.quote(column.name), advice)
  end
  return { place = place, name = found.name, type = found.type, sql_type = found.sql_type, not_null = found.not_null },
    found
end

---The name of a column that a new row needs and the stream lacks.
local function lacking(job, described)
  for _, column in ipairs(described.columns) do
    if column.not_null and not (column.has_default or column.generated or names.search(job.schema, column.name)) then
      return column.name
    end
  end
end

---@return tideway.LoadedColumn[] columns
---@return string[] key as the table spells it
local function columns_of(job, described)
  local columns, key, is_key = {}, {}, {}
  for _, place in ipairs(BY_KEY[job.mode] and key_of(job, described) or {}) do
    is_key[place] = true
  end
  for place in ipairs(job.schema) do
    if is_key[place] or job.mode ~= "delete" then
      local column, found = pair(job, described, place)
      if found and found.generated and not is_key[place] then
        errors.raise("%s: the database computes %s.%s; drop it from the stream", STEP, described.name, found.name)
      end
      column.not_null = column.not_null or is_key[place]
      columns[#columns + 1], key[#key + 1] = column, is_key[place] and column.name or nil
    end
  end
  if job.mode == "update" and #columns == #key then errors.raise("%s: there is only the key to update", STEP) end
  local needed = not BY_KEY[job.mode] and lacking(job, described)
  if needed then
    local message = "%s: the stream has no column %s, which in %s is NOT NULL and has no default"
    errors.raise(message, STEP, errors.quote(needed), described.name)
  end
  return columns, key
end

---Loads the rows into a table, in the run's transaction.
---@param db any a connection
---@param name string
---@param given? tideway.TableOptions
---@return tideway.Destination
function Stream:write_table(db, name, given)
  connection.check(STEP, db)
  local job = options.check(STEP, OPTIONS, given)
  local schema, reads = mapping_of(self.schema, job.columns)
  job.db, job.name, job.schema = db, options.value(STEP .. ": the table's name", "string", name), schema
  job.mode, job.key = job.mode or "append", job.key and job.key[1] and places_of(STEP, schema, job.key)
  if not job.create or db:describe(name) then
    local columns = columns_of(job, describe(job))
    Builder.briefly(function(builder) loader.typing(STEP, self.schema, columns, locale.chooser(STEP), builder) end)
  elseif BY_KEY[job.mode] and not job.key then
    errors.raise('%s: mode = "%s" needs a key to create %s with', STEP, job.mode, name)
  end

  -- A source on a second connection would wait for the lock of the ALTER.
  local existing = job.add_columns and not db.dialect.ddl_commits and db:describe(name)
  if existing and changes(job, existing)[1] then db.has_session = true end

  local staged, counts
  local node = loader.node(self, db, {
    kind = STEP,
    name = name,
    reads = reads,
    prepare = function(load)
      if not db.dialect.ddl_commits then fit_table(job) end
      local described = describe(job)
      local columns, key = columns_of(job, described)
      staged, counts = { load = load, table = described, columns = names.of(columns), key = key }, nil
      staged.lacks_column = lacking(job, described) ~= nil
      local is_probed = job.mode == "delete" and not db.dialect.delete_from -- by EXISTS, for each row of the table
      if BY_KEY[job.mode] then return { columns = columns, staged = true, indexed = is_probed } end
      if job.mode == "replace" then
        if db.dialect.before_emptying then db.dialect.before_emptying(db, described) end
        db:exec("DELETE FROM " .. described.sql)
      end
      local has_keys = described.keys[1] ~= nil or described.parents[1] ~= nil
      local may_stage = has_keys and not load.is_strict
      return { columns = columns, direct = described.sql, is_view = described.is_view, staged = may_stage }
    end,
    conclude = function(load)
      counts = load:staged() > 0 and require("tideway.adapters.database.write_staged")[job.mode](staged) or nil
    end,
    report = function(step, entry)
      local changed = counts or {}
      entry.inserted = tonumber(step.tallies[C.TW_TALLY_LOADED]) + (changed.inserted or 0)
      entry.updated, entry.deleted = changed.updated or 0, changed.deleted or 0
    end,
  })
  -- On a connection of its own, DDL would wait for the locks of the run's transaction, so it goes before any is taken.
  if db.dialect.ddl_commits then node.open = function() errors.at(node.where, fit_table, job) end end
  return plan.add_destination(node)
end

---Executes a statement for each row, in the run's transaction.
---@param db any a connection
---@param sql string with a ? for each column
---@param columns? tideway.Phrases all of the stream's by default
---@return tideway.Destination
function Stream:write_sql(db, sql, columns)
  connection.check("write_sql", db)
  options.value("write_sql: the SQL", "string", sql)
  local named = columns and options.value("write_sql: the columns", "phrases", columns)
  local places, loaded, reads = named and places_of("write_sql", self.schema, named), {}, {}
  for i = 1, #(places or self.schema) do
    local place = places and places[i] or i
    reads[i] = self.schema[place]
    loaded[i] = { place = place, name = reads[i].name, type = reads[i].type }
  end
  local function prepare() return { columns = loaded, statement = sql } end
  return plan.add_destination(loader.node(self, db, { kind = "write_sql", reads = reads, prepare = prepare }))
end

return Stream
