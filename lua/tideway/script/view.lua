-- A view gives rows their meaning: it reads and writes one row at a time of a sheet (core/steps/script.h). The function
-- for a column is made when a script first names it, so the columns that it never names cost nothing here.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"
local fresh = require "tideway.script.fresh"
local names = require "tideway.names"
local row = require "tideway.script.row"
local texts = require "tideway.script.texts"
local types = require "tideway.types"
local values = require "tideway.values"

---@class tideway.Fault
---@field reason string
---@field column? string
---@field value? string

---@class tideway.View
---@field schema tideway.Schema
---@field declared table<integer, tideway.Declaration> by place
---@field locale? any a tw_locale
---@field builder tideway.Builder
---@field routes table<string, integer> the outputs that its rows can be routed to
---@field read_only? boolean
---@field number integer
---@field cursor any a pointer to its `Cursor`
---@field cursor_memory any
---@field texts_cached integer
---@field vectors any the sheet's vectors, copied to where compiled code can find them without asking
---@field fault tideway.Fault|false the row's first
---@field refused table<integer, string>? the texts that did not fit it, by place
---@field required integer[] the places that are not null
---@field readers function[] by place
---@field writers function[]
---@field getters table<any, function> the same by name, and the methods
---@field setters table<any, function>
local View = {}
View.__index = View

local MOST_DESCRIBED, LONGEST_SHOWN, MOST_TEXTS_CACHED = 24, 60, 16

-- What changes with every row is in C memory, which compiled code reads with no checks.
local Cursor = ffi.typeof [[struct {
  double serial; /* of the row whose turn it is; -1 between turns */
  double issued; /* the latest serial */
  int32_t index; /* the row's place in the sheet */
  tw_sheet *sheet;
}]]
local CursorPointer, Vectors = ffi.typeof("$ *", Cursor), ffi.typeof "tw_vector[?]"

local VECTOR_SIZE = ffi.sizeof "tw_vector"

local function made_on_demand(make)
  return setmetatable({}, {
    __index = function(made, key)
      made[key] = make(key)
      return made[key]
    end,
  })
end

---@param fields table schema, declared, locale, builder, routes, read_only
---@return tideway.View
function View.new(fields)
  local self = setmetatable(fields, View)
  self.cursor_memory, self.vectors, self.fault, self.required = Cursor(-1), Vectors(#self.schema), false, {}
  self.cursor, self.texts_cached = ffi.cast(CursorPointer, self.cursor_memory), 0
  self.readers = made_on_demand(function(place) return self:make_reader(place) end)
  self.writers = made_on_demand(function(place) return self:make_writer(place) end)
  self.getters = made_on_demand(function(name) return self:make_getter(name) end)
  self.setters = made_on_demand(function(name) return self.writers[self:place_of(name)] end)
  self.number, self.cursor.issued = row.enrol(self)
  self.builder:defer(function() row.dismiss(self) end)
  for place in ipairs(self.schema) do
    if self.declared[place] and self.declared[place].not_null then self.required[#self.required + 1] = place end
  end
  return self
end

---@param sheet any tw_sheet
function View:show(sheet)
  self.cursor.sheet = sheet
  ffi.copy(self.vectors, sheet.columns, #self.schema * VECTOR_SIZE)
end

local function make_reader(cursor, vector, read, too_late)
  return function(serial)
    if serial ~= cursor.serial then too_late() end
    if vector.nulls[cursor.index] ~= 0 then return nil end
    return read(vector, cursor.index)
  end
end

local function make_writer(cursor, vector, column, write, put, own, too_late)
  local type = type
  return function(serial, value)
    if serial ~= cursor.serial then too_late() end
    if cursor.sheet.writable[column] == 0 then own() end
    if type(value) == "nil" then
      vector.nulls[cursor.index] = 1
    elseif type(value) ~= "string" and write(vector, cursor.index, value) then
      vector.nulls[cursor.index] = 0
    else
      put(value)
    end
  end
end

local ROUNDED = "a Lua number this large has lost its last digits; calculate with tw.decimal(x)"

-- Past 2^53 Lua rounds whole numbers, so only a short one such as 1e18 can be believed.
local function is_rounded(value, text)
  return type(value) == "number" and math.abs(value) > 2 ^ 53 and #text:gsub("%.", ""):match "(%d*[1-9])" > 15
end

-- A string is parsed as it would be from a file, by the column's pattern and locale. Other values need neither.
local function make_put(self, place)
  local column, declaration = self.schema[place], self.declared[place] or {}
  local as_it_is = column.type.kind == C.TW_BYTES or types.equal(column.type, types.STRING)
  local function parser(pattern, locale)
    local fields = { from = types.STRING, to = column.type, pattern = pattern, locale = locale }
    return not as_it_is and self.builder:conversion("script", fields) or nil
  end
  local for_strings, for_others = parser(declaration.pattern, self.locale), parser()
  local locale_of_others = column.type.kind == C.TW_STRING and (column.locale or self.locale) or nil
  local is_exact = column.type.kind == C.TW_BIGINT or column.type.kind == C.TW_DECIMAL
  return function(value)
    local text, chosen = value, for_strings
    if type(value) ~= "string" then
      text, chosen = values.to_local_text(value, locale_of_others), for_others
    end
    local reason = C.tw_sheet_put(self.cursor.sheet, place - 1, self.cursor.index, chosen, text, #text)
    if reason == nil and not (is_exact and is_rounded(value, text)) then return end
    self.refused = self.refused or {}
    self.refused[place] = text
    reason = reason == nil and ROUNDED or ffi.string(reason)
    self.fault = self.fault or { reason = reason, column = column.name, value = text }
  end
end

function View:make_reader(place)
  local type = self.schema[place].type
  local read = values.reader(type)
  if type.kind == C.TW_STRING and self.texts_cached < MOST_TEXTS_CACHED then
    read, self.texts_cached = texts.cached_reader(), self.texts_cached + 1
  end
  return fresh(make_reader)(self.cursor, self.vectors + place - 1, read, row.too_late)
end

function View:make_writer(place)
  if self.read_only then
    errors.raise "the input row is read-only here; only a script without `columns` changes rows in place"
  end
  local function own()
    self.builder.need(C.tw_sheet_own(self.cursor.sheet, place - 1))
    self.vectors[place - 1] = self.cursor.sheet.columns[place - 1]
  end
  local write, put = values.writer(self.schema[place].type), make_put(self, place)
  return fresh(make_writer)(self.cursor, self.vectors + place - 1, place - 1, write, put, own, row.too_late)
end

function View:place_of(name)
  if type(name) ~= "string" then errors.raise("a row's columns go by name, and %s is not a name", tostring(name)) end
  return names.find(self.schema, name, "row")
end

-- A column of exactly that name comes first, then a method, then a column that is spelt otherwise.
function View:make_getter(name)
  local method = row.row[name]
  local place = method and names.search(self.schema, name)
  if not method or place and self.schema[place].name == name then return self.readers[self:place_of(name)] end
  return function() return method end
end

---@param place integer
---@return any
function View:get(place) return self.readers[place](self.cursor.serial) end

---@return table<string, any>
function View:copy()
  local copy = {}
  for place, column in ipairs(self.schema) do
    copy[column.name] = self:get(place)
  end
  return copy
end

---An iterator over the names and values, in order.
---@return function
function View:cells()
  local copy, place = self:copy(), 0
  return function()
    place = place + 1
    local column = self.schema[place]
    if column then return column.name, copy[column.name] end
  end
end

---@param given any
function View:fill(given)
  if type(given) ~= "table" then errors.raise("fill takes a table or a row, not a %s", type(given)) end
  local width, writers, serial = #self.schema, self.writers, self.cursor.serial
  if given[1] == nil and type((next(given))) == "string" then
    for _, name in ipairs(names.sorted_keys(given)) do
      self.setters[name](serial, given[name])
    end
    return
  end
  if given[width + 1] ~= nil or #given > width then
    local surplus = {}
    for place = width + 1, table.maxn(given) do
      surplus[place - width] = tostring(given[place] or "")
    end
    self:reject(
      ("too many fields: %d, not %d; the surplus is: %s"):format(table.maxn(given), width, table.concat(surplus, ","))
    )
  end
  for place = 1, width do
    local value = given[place]
    if value == "" then value = nil end -- as in a file
    writers[place](serial, value)
  end
end

---@param reason any
---@param name? any of the column at fault
function View:reject(reason, name)
  local place = name ~= nil and self:place_of(name) or nil
  self.fault = self.fault
    or {
      reason = reason == nil and "rejected by the script" or tostring(reason),
      column = place and self.schema[place].name,
      value = place and values.to_text(self:get(place)),
    }
end

---@param output any
function View:route(output)
  if not self.routes[output] then
    local advice = names.advice(tostring(output), names.sorted_keys(self.routes), "outputs that this row can take")
    errors.raise("route: no output %s. %s", errors.quote(tostring(output)), advice)
  end
  self.cursor.sheet.routes[self.cursor.index] = self.routes[output]
end

---Takes the row's fault, if it has one, at the end of its turn.
---@return tideway.Fault|false
function View:take_fault()
  if self.required[1] then
    for _, place in ipairs(self.required) do
      if self.vectors[place - 1].nulls[self.cursor.index] ~= 0 and not self.fault then
        self.fault = { reason = "no value, but the column is not null", column = self.schema[place].name }
      end
    end
  end
  local fault = self.fault
  self.fault = false
  return fault
end

---The row's values in words.
---@return string
function View:describe()
  local cells = {}
  for place = 1, math.min(#self.schema, MOST_DESCRIBED) do
    local value = self:get(place)
    local text = values.to_text(value) or "nil"
    if #text > LONGEST_SHOWN then text = text:sub(1, tonumber(C.tw_utf8_valid_size(text, LONGEST_SHOWN))) .. "..." end
    cells[place] = self.schema[place].name .. " = " .. (type(value) == "string" and errors.quote(text) or text)
  end
  return table.concat(cells, ", ") .. (#self.schema > MOST_DESCRIBED and ", ..." or "")
end

return View
