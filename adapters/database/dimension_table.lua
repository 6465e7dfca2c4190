-- A dimension's table, as both writing it and looking up in it see it: its image (dimension.h), and the SQL they share.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"
local keys = require "tideway.keys"
local loader = require "tideway.adapters.database.loader"
local names = require "tideway.names"
local phrases = require "tideway.phrases"
local session = require "tideway.session"
local types = require "tideway.types"

---@class tideway.ImageColumn
---@field name string
---@field role integer a tw_role
---@field type tideway.Type
---@field stored? table the table's column, as db:describe gives it
---@field sql_type? string
---@field source? integer its place in the input
---@field constant? string
---@field required? boolean
---@field follows? integer the place in the image of the column whose previous value it holds

---@class tideway.Dimension
---@field kind string
---@field db tideway.Database
---@field described table
---@field locale_of tideway.LocaleOf
---@field input tideway.Schema
---@field image tideway.ImageColumn[]
---@field inserted integer how many of its first columns an insert sets
---@field step any
---@field builder tideway.Builder
---@field plan any tw_dimension
---@field counts any tw_dimension_counts
local Dimension = {}
Dimension.__index = Dimension

local staging_tables = 0

---@param phrase string
---@return string
local function name_in(phrase) return (phrases.name(phrase)) end

---@param kind string
---@param db tideway.Database
---@param name string
---@param input tideway.Schema
---@param locale_of tideway.LocaleOf
---@param advice? string for when there is no such table
---@return tideway.Dimension
function Dimension.new(kind, db, name, input, locale_of, advice)
  local described = db:describe(name)
  if not described then
    local others = names.advice(name, db.dialect.tables(db), "tables")
    errors.raise("%s: there is no table %s%s. %s", kind, errors.quote(name), advice or "", others)
  end
  local self = { kind = kind, db = db, described = described, input = input, locale_of = locale_of, image = {} }
  return setmetatable(self, Dimension)
end

---Adds the table's column of this name to the image.
---@param phrase string
---@param role integer
---@param source? integer
---@return tideway.ImageColumn
function Dimension:add(phrase, role, source)
  local columns = self.described.columns
  local stored = columns[names.find(columns, name_in(phrase), self.kind, "the table " .. self.described.name)]
  if names.search(self.image, stored.name) and role ~= C.TW_ROLE_CARRIED then
    errors.raise("%s: the column %s has two roles", self.kind, errors.quote(stored.name))
  end
  local column = { name = stored.name, role = role, type = stored.type, stored = stored, source = source }
  column.sql_type = stored.sql_type
  column.required = source and (stored.not_null or role == C.TW_ROLE_KEY)
  self.image[#self.image + 1] = column
  return column
end

---Adds a column that holds a date or a timestamp, be it as text.
---@param phrase string
---@param role integer
---@param source? integer
---@return tideway.ImageColumn
function Dimension:add_moment(phrase, role, source)
  local column = self:add(phrase, role, source)
  local kind = column.type.kind
  if kind == C.TW_STRING then
    column.type = types.TIMESTAMP
  elseif kind ~= C.TW_DATE and kind ~= C.TW_TIMESTAMP and kind ~= C.TW_TIMESTAMPTZ then
    errors.raise("%s: %s must hold dates or timestamps, not %s", self.kind, column.name, types.name(column.type))
  end
  return column
end

local function add_flag(self, phrase, role, value)
  local column = self:add(phrase, role)
  column.constant = value and "1" or "0"
  if column.type.kind == C.TW_STRING then
    errors.raise("%s: %s must hold booleans or the numbers 1 and 0, not text", self.kind, column.name)
  end
  if column.type.kind ~= C.TW_BOOL then column.type = types.INT end
end

---Adds the columns that say when a version holds, with the values that a new one gets.
---@param given { valid_from: string?, valid_to: string?, current: string?, inferred: string? }
---@param is_placeholder boolean
---@return tideway.ImageColumn? valid_from
function Dimension:add_validity(given, is_placeholder)
  local from = given.valid_from and self:add_moment(given.valid_from, C.TW_ROLE_FROM) or nil
  if given.valid_to then
    local to = self:add_moment(given.valid_to, C.TW_ROLE_TO)
    to.type = from and from.type or to.type
  end
  if given.current then add_flag(self, given.current, C.TW_ROLE_CURRENT, true) end
  if given.inferred then add_flag(self, given.inferred, C.TW_ROLE_INFERRED, is_placeholder) end
  return from
end

---Adds the surrogate key, the last column that an insert may set. It is the primary key, unless the script names it.
---@param phrase string?
function Dimension:add_surrogate(phrase)
  self.inserted = #self.image
  local first_key = self.described.keys[1] or {}
  local name = phrase or #first_key == 1 and not names.search(self.image, first_key[1]) and "[" .. first_key[1] .. "]"
  if not name then return end
  local column = self:add(name, C.TW_ROLE_SURROGATE)
  local type = column.type
  if column.stored.has_default or column.stored.generated then return end
  if type.kind == C.TW_INT or type.kind == C.TW_BIGINT or type.kind == C.TW_DECIMAL and type.scale == 0 then
    column.type, self.inserted = types.BIGINT, #self.image
  elseif phrase then
    errors.raise("%s: the surrogate %s must hold whole numbers, or have a default", self.kind, column.name)
  else
    table.remove(self.image)
  end
end

---The columns that have one of the roles, in the image's order.
---@param ... integer
---@return tideway.ImageColumn[]
function Dimension:having(...)
  local found = {}
  for _, column in ipairs(self.image) do
    for _, role in ipairs { ... } do
      if column.role == role then found[#found + 1] = column end
    end
  end
  return found
end

---The run's start in UTC, as exactly as the column can hold it.
---@param column tideway.ImageColumn
---@param builder tideway.Builder
---@return string
function Dimension:now(column, builder)
  local seconds, ticks = tonumber(builder.started / 1e7), tonumber(builder.started % 1e7)
  if column.type.kind == C.TW_DATE then return tostring(os.date("!%Y-%m-%d", seconds)) end
  local declared = column.stored and tonumber(column.stored.sql_type:match "%((%d)%)")
  local digits = math.min(declared or self.db.dialect.name == "mysql" and 0 or 6, 6)
  local fraction = digits > 0 and (".%07d"):format(ticks):sub(1, digits + 1) or ""
  return os.date("!%Y-%m-%d %H:%M:%S", seconds) .. fraction .. (column.type.kind == C.TW_TIMESTAMPTZ and "Z" or "")
end

local function build_column(self, builder, column)
  local what, from = self.kind .. ": column " .. column.name, self.input[column.source]
  local sql_type = column.stored and column.stored.sql_type:lower() or ""
  local is_char = sql_type:find "^n?char" and not sql_type:find "varying"
  local dialect, kind = self.db.dialect, column.type.kind
  local is_single = dialect.name == "mysql" and sql_type:find "^float" or sql_type == "real" or sql_type == "float4"
  return {
    role = column.role,
    source = (column.source or 0) - 1,
    constant = column.constant and builder:text(column.constant),
    conversion = builder:conversion(what, {
      from = from and from.type or types.STRING,
      to = column.type,
      not_null = column.required or false,
      locale = from and loader.locale(self.kind, from, column, self.locale_of),
    }),
    parser = builder:conversion(what, { from = types.STRING, to = column.type }),
    follows = (column.follows or 1) - 1,
    is_padded = is_char and kind == C.TW_STRING and not dialect.is_embedded or false,
    is_single = is_single and kind == C.TW_DOUBLE and not dialect.is_embedded or false,
    is_numeral = kind == C.TW_STRING and dialect.keeps_number and dialect.keeps_number(sql_type) or false,
  }
end

---The fields of a tw_key of these columns of the image.
---@param builder tideway.Builder
---@param columns tideway.ImageColumn[]
---@return table
function Dimension:key_of(builder, columns)
  local parts = {}
  for i, column in ipairs(columns) do
    parts[i] = { place = names.search(self.image, column.name), column = column }
  end
  return keys.build(builder, parts)
end

---Makes the tw_dimension. Raises if an input column could never become the table's.
---@param builder tideway.Builder
---@param step? any
---@return any
function Dimension:build(builder, step)
  local all = setmetatable({}, { __index = function() return true end })
  local plan = builder:struct("tw_dimension", {
    db = self.db.handle,
    name = builder:string(self.described.name),
    image = builder:schema(self.image, all),
    columns = builder:array(
      "tw_dimension_column",
      self.image,
      function(column) return build_column(self, builder, column) end
    ),
    key = self:key_of(builder, self:having(C.TW_ROLE_KEY)),
    table = loader.table_of(self.db, builder, self.described.sql, { unpack(self.image, 1, self.inserted) }),
    number_parser = builder:conversion(self.kind, { from = types.STRING, to = types.BIGINT }),
  })
  self.builder, self.step, self.plan, self.counts = builder, step, plan, plan.counts
  return plan
end

---Calls one of dimension.h's functions. If the database refuses the rows that it loads, it gives the reason.
---@param name string
---@param ... any what comes between the step and the error
---@return string? refusal
function Dimension:offer(name, ...)
  local arguments = { ... }
  arguments[#arguments + 1] = self.builder.error
  if C.tw_interrupt_pending() ~= 0 then errors.raise "interrupted; nothing is published" end
  self.plan.was_refused = false
  if C["tw_dimension_" .. name](self.step, unpack(arguments)) then return nil end
  local reason = ffi.string(self.builder.error.reason)
  return self.plan.was_refused and reason or self:insist(reason)
end

---Fails the run, if there is a reason.
---@param reason string?
---@return nil
function Dimension:insist(reason)
  if reason then errors.raise("%s: %s", self.kind, reason) end
end

---Like `offer`, but a refusal fails the run.
---@param name string
---@param ... any
function Dimension:call(name, ...) self:insist(self:offer(name, ...)) end

---Joins a piece of SQL for each column, in which @ is its quoted name.
---@param columns { name: string }[]
---@param pattern string
---@param separator? string
---@return string
function Dimension:each(columns, pattern, separator)
  local pieces = {}
  for i, column in ipairs(columns) do
    pieces[i] = pattern:gsub("@", { ["@"] = self.db.dialect.quote(column.name) })
  end
  return table.concat(pieces, separator or ", ")
end

---SQL that is true where the flag of the version called t is set.
---@param flag tideway.ImageColumn
---@return string
function Dimension:is_set(flag) return self:each({ flag }, "t.@ = '1'") end

---SQL that is true where the version called t is live.
---@return string
function Dimension:is_live()
  local current, to = self:having(C.TW_ROLE_CURRENT)[1], self:having(C.TW_ROLE_TO)
  return current and self:is_set(current) or to[1] and self:each(to, "t.@ IS NULL") or "1 = 1"
end

---The columns of the image that the table has.
---@return tideway.ImageColumn[]
function Dimension:stored() return { unpack(self.image, 1, #self.image - #self:having(C.TW_ROLE_MOMENT)) } end

---Takes in the versions, called t, that meet the condition.
---@param condition? string
function Dimension:read(condition)
  local list = self:each(self:stored(), "t.@")
  self:call("read", ("SELECT %s FROM %s t WHERE %s"):format(list, self.described.sql, condition or "1 = 1"))
end

local function has_key_index(self)
  for _, key in ipairs(self.described.keys) do
    if key[1] == self.image[1].name then return true end
  end
  return false
end

---Calls `use` while there is a temporary table with these columns, typed and collated as the dimension's, and numbers.
---@param columns tideway.ImageColumn[]
---@param numbers string[] the names of further columns
---@param use fun(name: string, loaded: any)
function Dimension:with_staging(columns, numbers, use)
  local dialect, definitions = self.db.dialect, {}
  columns = names.copy(columns)
  for _, name in ipairs(numbers) do
    columns[#columns + 1] = { name = name, role = C.TW_ROLE_CARRIED, type = types.BIGINT }
  end
  for i, column in ipairs(columns) do
    local sql_type = column.sql_type or dialect.type_name(column.type)
    definitions[i] = dialect.quote(column.name) .. " " .. sql_type
  end
  if dialect.name == "mysql" and not has_key_index(self) then -- with no index, it joins each row to every other
    definitions[#definitions + 1] = ("KEY (%s)"):format(
      self:each({ columns[1] }, columns[1].stored.sql_type:lower():find "text" and "@(100)" or "@")
    )
  end
  staging_tables = staging_tables + 1
  local create, name, drop = dialect.temporary("tw_dimension_" .. staging_tables, definitions)
  self.db:exec(create)
  use(name, self.builder:struct("tw_db_table", loader.table_of(self.db, self.builder, name, columns)))
  self.db:exec(drop)
end

---Lets the database say which of the keys that found no live version are other spellings of one key.
function Dimension:settle_strangers()
  local key, has_text = self:having(C.TW_ROLE_KEY), false
  for _, column in ipairs(key) do
    has_text = has_text or column.type.kind == C.TW_STRING
  end
  if not has_text or self.counts.strangers == 0 then return end
  if session.rehearsal then return session.skipped(self.kind, { database = self.db }) end -- it needs a table
  self:with_staging(key, { "tw_number" }, function(name, loaded)
    local number, list = self.db.dialect.quote "tw_number", self:each(key, "s.@")
    self:call("stage_strangers", loaded)
    local known = "SELECT %s, s.%s FROM %s s JOIN %s t ON %s"
    self:call(
      "merge",
      known:format(self:each(key, "t.@"), number, name, self.described.sql, self:each(key, "t.@ = s.@", " AND "))
    )
    -- Each pair comes as the later key and the first one's number.
    local first = ("MIN(s.%s) OVER (PARTITION BY %s)"):format(number, list)
    local twins = "SELECT %s, s.tw_first FROM (SELECT s.*, %s AS tw_first FROM %s s) s WHERE s.tw_first <> s.%s"
    self:call("merge", twins:format(list, first, name, number))
  end)
end

---Inserts the new versions.
---@return string? refusal
function Dimension:insert()
  if self.counts.inserts == 0 then return end
  local surrogate = self.image[self.inserted]
  if surrogate.role == C.TW_ROLE_SURROGATE then
    self:call(
      "read_last_surrogate",
      ("SELECT %s FROM %s"):format(self:each({ surrogate }, "MAX(@)"), self.described.sql)
    )
  end
  return self:offer "insert"
end

Dimension.name_in = name_in

return Dimension
