-- The plan's side of the loader (loader.h), on which every destination in a database is built.
--
--   local node = loader.node(stream, db, {
--     kind = "write_table",
--     name = "Sales",                              -- the table as the script names it, if there is one
--     prepare = function(load) return aim end,     -- when it is the node's turn, before its first row
--     conclude = function(load) end,               -- optional: after its last row, to apply a staging table
--     report = function(step, entry) end,          -- optional
--   })
--   return plan.add_destination(node)
--
-- `prepare` makes what tables it needs, and says where the rows go: see tideway.Aim. The Load has the means to stage
-- rows, to refuse staged rows by their ordinals, and to apply the rest as sets.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"
local locale = require "tideway.locale"
local names = require "tideway.names"
local plan = require "tideway.plan"
local types = require "tideway.types"

local loader = {}

---@class tideway.LoadedColumn
---@field place integer in the stream
---@field name string in the table
---@field type tideway.Type what its values are converted to
---@field sql_type? string for a staging table
---@field not_null? boolean

---@class tideway.Aim
---@field columns tideway.LoadedColumn[]
---@field direct? string the quoted table that takes the rows
---@field is_view? boolean
---@field staged? boolean rows go to `load.staging`: all of them, or with `direct`, the rest once many were refused
---@field indexed? boolean the staging table gets an index on all of its columns
---@field statement? string instead of either: SQL to execute for each row

---@class tideway.Load one run of a loader
---@field db any
---@field step any
---@field builder tideway.Builder
---@field is_strict boolean nobody reads `.errors`, so the first refusal fails the run
---@field staging string the quoted staging table: the aim's columns, and `ordinal`
---@field ordinal string the quoted column that numbers the rows in input order, from 0
---@field drop? string
---@field refused? boolean
---@field has_set_aside? boolean
local Load = {}
Load.__index = Load

local ORDINALS_PER_LIST = 1000 -- Oracle's limit for a list
local staging_tables = 0

---The locale that parses a stream's column for a table's. Numbers that a table keeps as text are written in none.
---@param kind string
---@param from tideway.Column
---@param to { name: string, type: tideway.Type, sql_type: string? }
---@param locale_of tideway.LocaleOf
---@return any
function loader.locale(kind, from, to, locale_of)
  if from.type.kind ~= C.TW_STRING then return nil end
  local sql_type = (to.sql_type or ""):lower()
  if to.type.kind == C.TW_STRING and (sql_type:find "^numeric" or sql_type:find "^decimal") then
    if C.tw_locale_decimal_mark(locale_of(from, types.DOUBLE)) ~= ("."):byte() then
      local format = "%s: the column %s has a decimal comma, which the database would misread. Declare its type."
      errors.raise(format, kind, errors.quote(from.name))
    end
  end
  return locale_of(from, to.type)
end

---The fields of a tw_typing. Raises if a column could never become the table's type.
---@param kind string
---@param schema tideway.Schema
---@param columns tideway.LoadedColumn[]
---@param locale_of tideway.LocaleOf
---@param builder tideway.Builder
---@return table
function loader.typing(kind, schema, columns, locale_of, builder)
  local typed = builder:array("tw_typed_column", columns, function(column)
    local from = schema[column.place]
    local fields = { from = from.type, to = column.type, not_null = column.not_null or false }
    fields.locale = loader.locale(kind, from, column, locale_of)
    local has_work = column.not_null or not types.equal(from.type, column.type)
    return { column.place - 1, has_work and builder:conversion(kind .. ": column " .. from.name, fields) or nil }
  end)
  return { columns = typed, count = #columns }
end

---The fields of a tw_db_table.
---@param db tideway.Database
---@param builder tideway.Builder
---@param name string quoted
---@param columns { name: string, type: tideway.Type, sql_type: string? }[]
---@return table
function loader.table_of(db, builder, name, columns)
  local quote = db.dialect.quote
  return {
    name = builder:string(name),
    columns = builder:array("const char *", columns, function(column) return builder:string(quote(column.name)) end),
    types = builder:array("tw_type", columns, function(column) return column.type end),
    sql_types = builder:array(
      "const char *",
      columns,
      function(column) return builder:string(column.sql_type or "") end
    ),
    second_digits = builder:array(
      "uint8_t",
      columns,
      function(column) return tonumber((column.sql_type or ""):lower():match "^time%a* ?%((%d)%)" or 9) end
    ),
    count = #columns,
  }
end

local function make_staging(load, aim)
  local dialect, columns, ordinal = load.db.dialect, names.copy(aim.columns), "tw_ordinal"
  while names.search(aim.columns, ordinal) do
    ordinal = ordinal .. "0"
  end
  columns[#columns + 1] =
    { name = ordinal, type = types.BIGINT, sql_type = dialect.type_name(types.BIGINT, true) .. " NOT NULL PRIMARY KEY" }
  local quoted, definitions = {}, {}
  for i, column in ipairs(columns) do
    quoted[i] = dialect.quote(column.name)
    definitions[i] = quoted[i] .. " " .. (column.sql_type or dialect.type_name(column.type))
  end
  if aim.indexed then definitions[#definitions + 1] = ("UNIQUE (%s)"):format(table.concat(quoted, ", ")) end
  staging_tables = staging_tables + 1
  local create, name, drop = dialect.temporary("tw_staging_" .. staging_tables, definitions)
  load.db:exec(create)
  load.staging, load.ordinal, load.drop = name, dialect.quote(ordinal), drop
  return loader.table_of(load.db, load.builder, name, columns)
end

local function take_aim(load, kind, schema, locale_of, aim)
  local builder, savepoint, direct = load.builder, load.db:savepoint(), aim.statement or aim.direct
  local fields = {
    db = load.db.handle,
    set_savepoint = builder:string(savepoint.set),
    undo_savepoint = builder:string(savepoint.undo),
    release_savepoint = builder:string(savepoint.release or nil),
    typing = loader.typing(kind, schema, aim.columns, locale_of, builder),
    direct = direct and loader.table_of(load.db, load.builder, direct, aim.columns),
    staging = aim.staged and make_staging(load, aim) or nil,
    is_statement = aim.statement ~= nil,
  }
  if aim.is_view then fields.direct.is_view = true end
  C.tw_loader_aim(load.step, builder:struct("tw_load_plan", fields))
end

---How many rows went to the staging table.
---@return integer
function Load:staged()
  return tonumber(self.step.tallies[C.TW_TALLY_STAGED]) --[[@as integer]]
end

---Sends a staged row to `.errors`. It stays in the staging table.
---@param ordinal integer
---@param column string?
---@param reason string
function Load:refuse(ordinal, column, reason)
  self.builder.need(C.tw_loader_refuse(self.step, ordinal, column, reason))
  self.refused = true
end

-- Does an UPDATE or a DELETE to the staged rows that have these ordinals.
local function change_rows(load, sql, ordinals)
  for first = 1, #ordinals, ORDINALS_PER_LIST do
    local list = table.concat(ordinals, ",", first, math.min(#ordinals, first + ORDINALS_PER_LIST - 1))
    load.db:exec(("%s WHERE %s IN (%s)"):format(sql, load.ordinal, list))
  end
end

---A query's rows of ordinals, as lists of numbers.
---@param query string
---@return integer[][]
function Load:ordinals(query)
  local rows = self.db:rows(query, nil, true)
  for _, row in ipairs(rows) do
    for i, ordinal in ipairs(row) do
      row[i] = tonumber(tostring(ordinal))
    end
  end
  return rows
end

---Sends staged rows to `.errors`, and takes them out of the staging table.
---@param query string gives their ordinals, as its only column
---@param column string?
---@param reason string
function Load:refuse_all(query, column, reason)
  local ordinals = {}
  for i, row in ipairs(self:ordinals(query)) do
    self:refuse(row[1], column, reason)
    ordinals[i] = row[1]
  end
  change_rows(self, "DELETE FROM " .. self.staging, ordinals)
end

---Keeps staged rows from being applied, or lets them be again. A row that is set aside has the ordinal -1 - its own.
---@param ordinals integer[]
---@param aside boolean
function Load:set_aside(ordinals, aside)
  local stored = {}
  for i, ordinal in ipairs(ordinals) do
    stored[i] = aside and ordinal or -1 - ordinal
  end
  change_rows(self, ("UPDATE %s SET %s = -1 - %s"):format(self.staging, self.ordinal, self.ordinal), stored)
  self.has_set_aside = self.has_set_aside or stored[1] ~= nil
end

---@class tideway.Statements
---@field [integer] { count: string, sql: string } each adds the rows that it changes to the count of that name
---@field check? fun(counts: table<string, integer>): string? gives a reason to refuse what they did

-- Runs all of the statements or none. Gives their counts, or nil and the reason.
local function attempt(db, statements)
  local counts = {}
  local reason = db:attempt(function()
    for _, statement in ipairs(statements) do
      local changed, refusal = db:offer(statement.sql)
      if refusal then return refusal end
      counts[statement.count] = changed
    end
    return statements.check and statements.check(counts)
  end)
  return not reason and counts or nil, reason
end

---Applies the staging table as a set. If the database refuses, it is applied by halves, down to the rows at fault.
---@param statements fun(range: string): tideway.Statements for the staged rows, called s, that meet `range`
---@param on_refusal? fun(ordinal: integer) called before any later row is applied
---@return table<string, integer> counts absent if there were no rows
function Load:apply(statements, on_refusal)
  local totals, rows = {}, tonumber(C.tw_loader_rows(self.step))
  local function apply(first, last)
    if C.tw_interrupt_pending() ~= 0 then errors.raise "interrupted; nothing is published" end
    -- A needless range would mislead a planner that has no statistics.
    local is_all = first == 0 and last == rows - 1 and not self.has_set_aside
    local range = is_all and "1 = 1" or ("s.%s BETWEEN %d AND %d"):format(self.ordinal, first, last)
    local counts, reason = attempt(self.db, statements(range))
    if counts then
      for name, count in pairs(counts) do
        totals[name] = (totals[name] or 0) + count
      end
    elseif first == last then
      self:refuse(first, nil, reason --[[@as string]])
      if on_refusal then on_refusal(first) end
    else
      local middle = math.floor((first + last) / 2)
      apply(first, middle)
      if not (self.is_strict and self.refused) then apply(middle + 1, last) end
    end
  end
  if self:staged() > 0 and not (self.is_strict and self.refused) then apply(0, rows - 1) end
  return totals
end

---@class tideway.LoaderHooks
---@field kind string
---@field name? string
---@field reads? tideway.Column[] all of the stream's by default
---@field prepare fun(load: tideway.Load): tideway.Aim
---@field conclude? fun(load: tideway.Load)
---@field report? fun(step: any, entry: table)

---@param stream tideway.Stream
---@param db any a connection
---@param hooks tideway.LoaderHooks
---@return tideway.Node
function loader.node(stream, db, hooks)
  local locale_of = locale.chooser(hooks.kind)
  local load
  return {
    kind = hooks.kind,
    inputs = { stream },
    sides = { plan.errors_of(stream.schema) },
    reads = hooks.reads or stream.schema,
    produces = true,
    feeds = function() return false end,
    database = db,
    table = hooks.name,
    report = hooks.report,
    build = function(step, builder)
      local is_strict = step.outputs[C.TW_SIDE].fate == C.TW_FATAL
      load = setmetatable({ db = db, step = step, builder = builder, is_strict = is_strict }, Load)
      db:join(builder)
      return C.tw_loader_init(step, builder.error)
    end,
    prepare = function() take_aim(load, hooks.kind, stream.schema, locale_of, hooks.prepare(load)) end,
    conclude = function(builder)
      if hooks.conclude then hooks.conclude(load) end
      if load.drop then db:exec(load.drop) end
      if not C.tw_loader_conclude(load.step, builder.error) then
        errors.raise("%s: %s", hooks.kind, ffi.string(builder.error.reason))
      end
    end,
  }
end

return loader
