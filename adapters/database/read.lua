-- tw.read_sql.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local Typing = require "tideway.typing"
local connection = require "tideway.adapters.database.connection"
local errors = require "tideway.errors"
local locale = require "tideway.locale"
local names = require "tideway.names"
local options = require "tideway.options"
local plan = require "tideway.plan"
local statement = require "tideway.adapters.database.statement"
local tabular = require "tideway.tabular"
local types = require "tideway.types"

local OPTIONS = { columns = "phrases", on_error = options.ON_ERROR, snapshot = "boolean" }

-- A source sees the database as it was before the run, which is not what this order of lines suggests.
local function refuse_waiting_table(db, sql)
  local words = sql:lower():gsub("'[^']*'", "''")
  for _, node in ipairs(plan.waiting()) do
    local name = node.database == db and node.table and node.table:lower():match '([^."`%[%]]+)["`%]]?$'
    if name and words:find("%f[%w_]" .. name:gsub("%p", "%%%0") .. "%f[^%w_]") then
      errors.raise(
        "read_sql: the %s at %s is yet to write %s. Call tw.run() before reading it.",
        node.kind,
        node.where or "?",
        node.table
      )
    end
  end
end

---@return tideway.Schema
local function describe(db, query)
  if db.user then errors.raise("read_sql: a script cannot use %s while its own run does", db.name) end
  return Builder.briefly(function(builder)
    local shape = builder:zeroed("tw_db_shape", 1)
    if
      not C.tw_db_describe(
        db.handle,
        builder:struct("tw_db_statement", statement.build(builder, query)),
        builder.arena,
        shape,
        builder.error
      )
    then
      errors.raise("read_sql: %s: %s", db.name, ffi.string(builder.error.reason))
    end
    if shape.count == 0 then errors.raise "read_sql: the statement gives no rows; db:execute runs such a one" end
    return statement.columns(shape)
  end)
end

-- The database's types, but for those that the script declares.
local function typing_of(db, columns, declared)
  local raw = {}
  for c, name in ipairs(tabular.field_names { header = names.of(columns), field_count = #columns }) do
    -- A database spells its own numbers and dates one way. What it holds as text, someone else has spelt.
    local is_text = columns[c].type.kind == C.TW_STRING and columns[c].looks == C.TW_LOOKS_LIKE_TEXT
    raw[c] = names.column_like(columns[c], name, types.STRING)
    raw[c].locale = not is_text and locale.NONE or locale.handle()
  end
  local typing = Typing.by_name("read_sql", raw, declared or {}, nil, "the query")
  for c, column in ipairs(columns) do
    if not typing.declared[c] and column.type.kind ~= C.TW_STRING then
      typing.schema[c] = { name = raw[c].name, type = column.type }
      typing.declared[c] = typing.schema[c] --[[@as tideway.Declaration]]
    elseif db.dialect.is_embedded then
      typing.schema[c].locale = typing.locale -- it marks the cells that are numbers, which then take the locale's mark
    end
  end
  return typing
end

---@param db tideway.Database
---@param sql string
---@param params any
---@param given table columns, on_error and snapshot, and for our own reads own_connection and internal
---@return tideway.Stream
local function node_of(db, sql, params, given)
  local query = statement.new("read_sql", sql, params)
  if not given.snapshot then refuse_waiting_table(db, sql) end
  local columns = describe(db, query)
  local typing = typing_of(db, columns, given.columns)
  local node = { kind = "read_sql", schema = typing.schema, sides = { plan.errors_of(typing.raw) }, produces = true }
  node.on_error, node.internal, node.origin = given.on_error, given.internal, db.name

  -- Only the one connection sees its temporary tables and settings, and what its transaction has written so far.
  local shares_connection
  function node.read_first()
    shares_connection = given.own_connection == false or db.depth > 0 or db.has_session or db.dialect.is_embedded
    return shares_connection and db or nil
  end

  function node.build(step, builder)
    local reader = shares_connection and db or db:another()
    if reader == db then db:reserve(builder) end
    builder:defer(function()
      C.tw_step_finish(step)
      if reader ~= db then reader:disconnect() end
    end)
    local intake, needed = tabular.intake(step, builder, typing, {})
    intake.origin, intake.field_count = builder:origin("the query on " .. db.name, "row"), #columns
    intake.columns = builder:array("uint32_t", columns, function(_, place) return place - 1 end)
    intake.needed = builder:array("bool", columns, function(_, place) return needed[place] end)
    local shape = { builder:schema(columns, {}).columns, #columns }
    local fields = { reader.handle, statement.build(builder, query), shape, builder:struct("tw_intake", intake) }
    return C.tw_db_source_init(step, builder:struct("tw_db_reading", fields), builder.error)
  end
  return plan.add(node)
end

---@class tideway
local tw = {}

---Streams the rows of a query, with a value for each ?. The types come from the database.
---@param db tideway.Database
---@param sql string
---@param params? any a list, or one value
---@param given? { columns?: tideway.Phrases, on_error?: "reject"|"null", snapshot?: boolean }
---@return tideway.Stream
function tw.read_sql(db, sql, params, given)
  return node_of(connection.check("read_sql", db), sql, params, options.check("read_sql", OPTIONS, given))
end

return { read_sql = tw.read_sql, node = node_of }
