-- write_dimension.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local Dimension = require "tideway.adapters.database.dimension_table"
local changes = require "tideway.adapters.database.dimension_changes"
local connection = require "tideway.adapters.database.connection"
local errors = require "tideway.errors"
local locale = require "tideway.locale"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"
local types = require "tideway.types"
local values = require "tideway.values"

---@class tideway.Stream
local Stream = {}

---@class tideway.DimensionOptions
---@field key tideway.Phrases the business key
---@field surrogate? string
---@field fixed? tideway.Phrases a change is a row error
---@field changing? tideway.Phrases Type 1: a change reaches every version
---@field historical? tideway.Phrases Type 2: a change starts a version
---@field previous? tideway.Phrases Type 3: "PreviousTier = Tier"
---@field valid_from? string
---@field valid_to? string
---@field current? string
---@field inferred? string
---@field hash? string
---@field modified? string
---@field as_of? any when the changes took place; by default the run's start
---@field as_of_column? string
---@field create? boolean

local STEP = "write_dimension"
local OPTIONS = { key = "phrases!", previous = "phrases", as_of = "any", create = "boolean" }
for name in ("surrogate valid_from valid_to current inferred hash modified as_of_column"):gmatch "%S+" do
  OPTIONS[name] = "string"
end
local ATTRIBUTES =
  { { "fixed", C.TW_ROLE_FIXED }, { "changing", C.TW_ROLE_CHANGING }, { "historical", C.TW_ROLE_HISTORICAL } }
for _, attribute in ipairs(ATTRIBUTES) do
  OPTIONS[attribute[1]] = "phrases"
end

local name_in = Dimension.name_in

---@class tideway.DimensionJob
---@field db tideway.Database
---@field name string
---@field schema tideway.Schema
---@field locale_of tideway.LocaleOf
---@field given table
---@field roles table<integer, integer> by place in the input; none for a column that only dates the row
---@field key integer[]
---@field previous { name: string, place: integer }[]
---@field dated_by? integer

local function check_options(given)
  if not given.key[1] then errors.raise("%s: key must name at least one column", STEP) end
  if given.as_of and given.as_of_column then errors.raise("%s: give as_of or as_of_column, not both", STEP) end
  if given.valid_to and not given.valid_from then errors.raise("%s: valid_to needs valid_from", STEP) end
  if not given.historical then return end
  if not given.valid_to and not given.current then
    errors.raise("%s: historical needs valid_from and valid_to, or current, to tell the versions apart", STEP)
  elseif given.as_of_column and not given.valid_to then
    errors.raise("%s: historical with as_of_column needs valid_from and valid_to", STEP)
  end
end

---Gives each input column its role.
---@param job tideway.DimensionJob
local function assign_roles(job)
  local schema, given, roles = job.schema, job.given, job.roles
  local function place_of(phrase) return names.find(schema, name_in(phrase), STEP) end
  local function assign(place, role)
    if roles[place] then errors.raise("%s: the column %s has two roles", STEP, errors.quote(schema[place].name)) end
    roles[place] = role
    return place
  end
  for i, phrase in ipairs(given.key) do
    job.key[i] = assign(place_of(phrase), C.TW_ROLE_KEY)
  end
  if given.modified then assign(place_of(given.modified), C.TW_ROLE_MODIFIED) end
  local hash = given.hash and names.search(schema, name_in(given.hash))
  if hash then assign(hash, C.TW_ROLE_HASH) end
  job.dated_by = given.as_of_column and place_of(given.as_of_column)
  for _, attribute in ipairs(ATTRIBUTES) do
    for _, phrase in ipairs(given[attribute[1]] or {}) do
      assign(place_of(phrase), attribute[2])
    end
  end
  for i, phrase in ipairs(given.previous or {}) do
    local name, source = phrases.assignment(phrase)
    if not name then errors.raise('%s: write previous = "PreviousTier = Tier", not %s', STEP, errors.quote(phrase)) end
    job.previous[i] = { name = assert(name), place = place_of(source) }
    roles[job.previous[i].place] = roles[job.previous[i].place] or C.TW_ROLE_TRACKED
  end
  for place, column in ipairs(schema) do
    if not roles[place] and place ~= job.dated_by then
      local format = "%s: the column %s has no role. List it under fixed, changing or historical, or drop it."
      errors.raise(format, STEP, errors.quote(column.name))
    end
  end
end

---@param job tideway.DimensionJob
---@return string
local function creation(job)
  local dialect, given, definitions, unique = job.db.dialect, job.given, {}, {}
  local function define(phrase, sql_type)
    if phrase then definitions[#definitions + 1] = dialect.quote(name_in(phrase)) .. " " .. sql_type end
  end
  define(given.surrogate, dialect.identity)
  for place, column in ipairs(job.schema) do
    local role = job.roles[place]
    local type = role == C.TW_ROLE_MODIFIED and column.type.kind == C.TW_STRING and types.TIMESTAMP or column.type
    local sql_type = role == C.TW_ROLE_KEY and dialect.type_name(type, true) .. " NOT NULL" or dialect.type_name(type)
    definitions[#definitions + 1] = role and dialect.quote(column.name) .. " " .. sql_type or nil
  end
  for _, previous in ipairs(job.previous) do
    define("[" .. previous.name .. "]", dialect.type_name(job.schema[previous.place].type))
  end
  local is_zoned = job.dated_by and job.schema[job.dated_by].type.kind == C.TW_TIMESTAMPTZ
  local moment = is_zoned and types.TIMESTAMPTZ or types.TIMESTAMP
  define(given.valid_from, dialect.type_name(moment, true))
  define(given.valid_to, dialect.type_name(moment))
  define(given.current, dialect.type_name(types.BOOL))
  define(given.inferred, dialect.type_name(types.BOOL))
  if given.hash and not names.search(job.schema, name_in(given.hash)) then
    define(given.hash, dialect.type_name(types.BIGINT))
  end
  for i, place in ipairs(job.key) do
    unique[i] = dialect.quote(job.schema[place].name)
  end
  local version = (given.valid_to or given.current) and (given.valid_from or given.surrogate)
  unique[#unique + 1] = version and dialect.quote(name_in(version)) or nil
  if version or not given.current then
    definitions[#definitions + 1] = ("UNIQUE (%s)"):format(table.concat(unique, ", "))
  end
  return ("CREATE TABLE %s (%s)"):format(job.name:gsub("[^.]+", dialect.quote), table.concat(definitions, ", "))
end

local function as_of_text(given, type, builder)
  local text = values.to_text(given.as_of) or ""
  local work, parsed = builder:struct("tw_work", { builder.arena, 1 }), builder:zeroed("tw_vector", 1)
  local vector = builder:zeroed("tw_vector", 1)
  vector.texts = builder:struct("tw_text", builder:text(text))
  local parser = builder:conversion(STEP, { from = types.STRING, to = type, not_null = true })
  builder.need(C.tw_convert(parser, work, vector, C.tw_all_rows(builder.arena, 1), parsed))
  if work.faults ~= nil then
    errors.raise("%s: as_of %s is %s", STEP, errors.quote(text), ffi.string(work.faults.reason))
  end
  return text
end

local function add_hash(dimension, phrase)
  local column = dimension:add(phrase, C.TW_ROLE_HASH)
  local type = column.type
  if type.kind ~= C.TW_BIGINT and (type.kind ~= C.TW_STRING or type.length > 0 and type.length < 16) then
    errors.raise("%s: the hash %s must hold a bigint, or text of 16 characters", STEP, column.name)
  end
end

---@param job tideway.DimensionJob
---@param builder tideway.Builder
---@return tideway.Dimension
local function dimension_of(job, builder)
  local given, schema = job.given, job.schema
  local dimension = Dimension.new(STEP, job.db, job.name, schema, job.locale_of, "; create = true makes it")
  if dimension.described.transactional == false then
    errors.raise("%s: %s has no transactions, so a failed load could not be undone", STEP, job.name)
  end
  for _, place in ipairs(job.key) do
    dimension:add("[" .. schema[place].name .. "]", C.TW_ROLE_KEY, place)
  end
  for place, column in ipairs(schema) do
    local role = job.roles[place]
    local add = role == C.TW_ROLE_MODIFIED and dimension.add_moment or dimension.add
    if role and role ~= C.TW_ROLE_KEY then add(dimension, "[" .. column.name .. "]", role, place) end
  end
  for _, previous in ipairs(job.previous) do
    local column = dimension:add("[" .. previous.name .. "]", C.TW_ROLE_PREVIOUS)
    column.follows = names.search(dimension.image, schema[previous.place].name)
    column.type = dimension.image[column.follows].type
  end
  if given.hash and not dimension:having(C.TW_ROLE_HASH)[1] then add_hash(dimension, given.hash) end
  local dating = dimension:add_validity(given, false)
  dimension:add_surrogate(given.surrogate)
  if job.dated_by and not dating then
    local type = schema[job.dated_by].type
    dating = { name = "", role = C.TW_ROLE_MOMENT, type = type.kind == C.TW_TIMESTAMPTZ and type or types.TIMESTAMP }
    table.insert(dimension.image, dating)
  end
  if job.dated_by then
    dating.source, dating.required = job.dated_by, true
  elseif dating then
    dating.constant = given.as_of and as_of_text(given, dating.type, builder) or dimension:now(dating, builder)
  end
  return dimension
end

---@param job tideway.DimensionJob
local function create_if_missing(job)
  if not job.given.create or job.db:describe(job.name) then return end
  if job.db.dialect.ddl_commits then
    job.db:apart(function(other) other:exec(creation(job)) end)
  else
    job.db:exec(creation(job))
  end
end

---Keeps a slowly changing dimension up to date with the rows. Those that it cannot take go to `.errors`.
---@param db tideway.Database
---@param name string
---@param given tideway.DimensionOptions
---@return tideway.Destination
function Stream:write_dimension(db, name, given)
  connection.check(STEP, db)
  options.value(STEP .. ": the table", "string", name)
  local checked = options.check(STEP, OPTIONS, given)
  local job = { db = db, name = name, schema = self.schema, given = checked, roles = {}, key = {}, previous = {} }
  job.locale_of = locale.chooser(STEP)
  check_options(checked)
  assign_roles(job)
  Builder.briefly(function(builder)
    if checked.as_of then as_of_text(checked, types.TIMESTAMPTZ, builder) end
    if not checked.create or db:describe(name) then dimension_of(job, builder):build(builder) end
  end)
  local dimension, counts
  return plan.add_destination {
    kind = STEP,
    inputs = { self },
    sides = { plan.errors_of(self.schema) },
    reads = self.schema,
    produces = true,
    feeds = function() return false end,
    database = db,
    table = name,
    build = function(step, builder)
      db:join(builder)
      create_if_missing(job)
      dimension = dimension_of(job, builder)
      local built, hash = dimension:build(builder, step), dimension:having(C.TW_ROLE_HASH)[1]
      built.is_dated = job.dated_by ~= nil
      if hash and not hash.source then
        local hashed =
          dimension:having(C.TW_ROLE_KEY, C.TW_ROLE_FIXED, C.TW_ROLE_CHANGING, C.TW_ROLE_HISTORICAL, C.TW_ROLE_TRACKED)
        table.sort(hashed, function(a, b) return a.name < b.name end)
        built.attributes = dimension:key_of(builder, hashed)
      end
      return C.tw_dimension_write_init(step, built, builder.error)
    end,
    prepare = function() dimension:read() end,
    conclude = function()
      dimension:settle_strangers()
      counts = changes.apply(dimension)
    end,
    ---@param entry table
    report = function(_, entry)
      for _, count in ipairs(changes.COUNTS) do
        entry[count] = counts and counts[count] or 0
      end
    end,
  }
end

return Stream
