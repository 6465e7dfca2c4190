-- lookup_dimension.
local Builder = require "tideway.builder"
local C = require "tideway.c"
local Dimension = require "tideway.adapters.database.dimension_table"
local connection = require "tideway.adapters.database.connection"
local errors = require "tideway.errors"
local locale = require "tideway.locale"
local names = require "tideway.names"
local options = require "tideway.options"
local pairing = require "tideway.pairing"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"
local session = require "tideway.session"
local types = require "tideway.types"

---@class tideway.Stream
local Stream = {}

---@class tideway.DimensionLookupOptions
---@field on tideway.Phrases "Key", or "Key = TableKey"
---@field add tideway.Phrases "Column", or "New = Column"
---@field at? string the column with the date at which the version is valid; the live one by default
---@field valid_from? string
---@field valid_to? string
---@field current? string
---@field inferred? string the flag of the placeholder that an unknown key gets
---@field surrogate? string what numbers a placeholder; the primary key by default

local STEP = "lookup_dimension"
local OPTIONS = { on = "phrases!", add = "phrases!" }
for name in ("at valid_from valid_to current inferred surrogate"):gmatch "%S+" do
  OPTIONS[name] = "string"
end

local function refuse_waiting(db, name)
  for _, node in ipairs(plan.waiting()) do
    if node.database == db and node.table and node.table:lower() == name:lower() then
      local format = "%s: the %s at %s is yet to write %s. Call tw.run() before reading it."
      errors.raise(format, STEP, node.kind, node.where or "?", name)
    end
  end
end

local function add_key(dimension, given)
  local key = {}
  for i, phrase in ipairs(given.on) do
    local own, stored = phrases.pair(phrase)
    local column = dimension:add("[" .. stored .. "]", C.TW_ROLE_KEY, names.find(dimension.input, own, STEP))
    key[i] = { place = names.search(dimension.described.columns, column.name) }
  end
  if not key[1] then errors.raise("%s: on must name at least one column", STEP) end
  return key
end

---Adds the wanted columns to the image. Gives the output's schema, and the image's place for each added column.
local function add_carried(dimension, key, add)
  local columns, schema, places = dimension.described.columns, names.copy(dimension.input), {}
  for i, pick in ipairs(pairing.columns_to_add(STEP, columns, key, add)) do
    local stored = columns[pick.place]
    places[i] = names.search(dimension.image, stored.name)
    if not places[i] then
      dimension:add("[" .. stored.name .. "]", C.TW_ROLE_CARRIED)
      places[i] = #dimension.image
    end
    local advice = ('Give it another name, as in add = "Other = %s".'):format(stored.name)
    names.append_distinct(schema, { name = pick.name, type = dimension.image[places[i]].type }, STEP, advice)
  end
  return schema, places
end

---Adds columns from the version of a dimension's member that was valid at each row's date. Rows that find none go to
---`.unmatched`.
---@param db tideway.Database
---@param name string
---@param given tideway.DimensionLookupOptions
---@return tideway.Stream
function Stream:lookup_dimension(db, name, given)
  connection.check(STEP, db)
  options.value(STEP .. ": the table", "string", name)
  local checked = options.check(STEP, OPTIONS, given)
  if checked.at and not (checked.valid_from and checked.valid_to) then
    errors.raise("%s: at needs valid_from and valid_to", STEP)
  end
  refuse_waiting(db, name)
  local dimension = Dimension.new(STEP, db, name, self.schema, locale.chooser(STEP))
  local key = add_key(dimension, checked)
  local from = dimension:add_validity(checked, true)
  dimension:add_surrogate(checked.surrogate)
  local schema, places = add_carried(dimension, key, checked.add)
  if checked.at then
    local place = names.find(self.schema, Dimension.name_in(checked.at), STEP)
    local type = self.schema[place].type.kind == C.TW_TIMESTAMPTZ and types.TIMESTAMPTZ or types.TIMESTAMP
    table.insert(
      dimension.image,
      { name = checked.at, role = C.TW_ROLE_MOMENT, type = type, source = place, required = true }
    )
  end
  Builder.briefly(function(builder) dimension:build(builder) end)
  local reads = {}
  for _, column in ipairs(dimension.image) do
    reads[#reads + 1] = self.schema[column.source]
  end
  return plan.add {
    kind = STEP,
    inputs = { self },
    schema = schema,
    sides = { { name = "unmatched", schema = self.schema } },
    reads = reads,
    produces = true,
    feeds = function() return false end,
    database = db,
    build = function(step, builder)
      db:join(builder)
      if from then from.constant = dimension:now(from, builder) end
      local built = dimension:build(builder, step)
      built.is_dated = checked.at ~= nil
      built.added = builder:array("uint32_t", places, function(place) return place - 1 end)
      return C.tw_dimension_lookup_init(step, built, builder.error)
    end,
    prepare = function() dimension:read() end,
    conclude = function()
      dimension:settle_strangers()
      if not checked.inferred then return end
      if session.rehearsal then return session.skipped(STEP, { database = db }) end
      dimension:call "infer"
      dimension:insist(dimension:insert())
      if dimension.counts.inserts > 0 then dimension:read(dimension:is_set(dimension:having(C.TW_ROLE_INFERRED)[1])) end
    end,
    ---@param entry table
    report = function(step, entry)
      if dimension.step == step then entry.inferred = tonumber(dimension.counts.inferred) end
    end,
  }
end

return Stream
