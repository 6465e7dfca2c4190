-- Puts what a step needs into C memory. All of it comes from one arena and is freed together, so C may keep any pointer
-- that it is given and Lua's collector has no say.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"

---@class tideway.Builder
---@field arena any tw_arena
---@field run? any tw_run
---@field transactions table<any, any> a run's, in a list, and true by database
---@field error any tw_error, for the C calls to fill in
---@field origins { name: string, unit: string }[] what the positions of rows refer to
---@field started any the moment that GETDATE gives, in UTC ticks
---@field cleanups fun(ok: boolean)[]
local Builder = {}
Builder.__index = Builder

local pointers = setmetatable({}, {
  __index = function(cache, name)
    cache[name] = { type = ffi.typeof(name .. " *"), size = ffi.sizeof(name) }
    return cache[name]
  end,
})

---@param arena? any a tw_arena; by default one of its own, which `close` frees
---@return tideway.Builder
function Builder.new(arena)
  local self = { arena = arena, error = ffi.new "tw_error", origins = {}, cleanups = {}, started = C.tw_expr_now() }
  if not arena then
    self.arena = ffi.gc(ffi.new "tw_arena", C.tw_arena_free)
    self.cleanups[1] = function() C.tw_arena_free(self.arena) end
  end
  return setmetatable(self, Builder)
end

---@param run any tw_run
---@return tideway.Builder
function Builder.for_run(run)
  local self = Builder.new(run.arena)
  self.run, self.transactions = run, {}
  return self
end

---Raises an error if an allocation has failed.
---@generic T
---@param result T
---@return T
function Builder.need(result)
  if result == nil or result == false then errors.raise "out of memory" end
  return result
end

---A zeroed C array.
---@param type_name string
---@param count integer
---@return any
function Builder:zeroed(type_name, count)
  local pointer = pointers[type_name]
  return ffi.cast(pointer.type, Builder.need(C.tw_arena_zeroed(self.arena, pointer.size * count)))
end

---A C array of the items, or of what `convert` makes of each.
---@generic T
---@param type_name string
---@param items T[]
---@param convert? fun(item: T, place: integer): any
---@return any
function Builder:array(type_name, items, convert)
  local array = self:zeroed(type_name, #items)
  for i, item in ipairs(items) do
    if convert then
      array[i - 1] = convert(item, i)
    else
      array[i - 1] = item
    end
  end
  return array
end

---@param type_name string
---@param fields table
---@return any
function Builder:struct(type_name, fields) return self:array(type_name, { fields }) end

---@param text string?
---@return any
function Builder:string(text) return text and Builder.need(C.tw_arena_copy(self.arena, text, #text)) end

---The fields of a tw_text.
---@param text string
---@return table
function Builder:text(text) return { self:string(text), #text } end

---The fields of a tw_schema.
---@param schema tideway.Schema
---@param wanted table<tideway.Column, true>
---@return table
function Builder:schema(schema, wanted)
  return {
    columns = self:array("tw_column", schema, function(column) return { self:string(column.name), column.type } end),
    wanted = self:array("bool", schema, function(column) return wanted[column] == true end),
    count = #schema,
  }
end

---@param step string
---@param fields table those of tw_conversion_options, with Lua strings
---@return any tw_conversion
function Builder:conversion(step, fields)
  fields.pattern = self:string(fields.pattern)
  local conversion = C.tw_conversion_new(self.arena, self:struct("tw_conversion_options", fields), self.error)
  if conversion == nil then errors.raise("%s: %s", step, ffi.string(self.error.reason)) end
  return conversion
end

---Registers a place that rows come from, and returns its number.
---@param name string
---@param unit? string what its positions count; "line" by default
---@return integer
function Builder:origin(name, unit)
  self.origins[#self.origins + 1] = { name = name, unit = unit or "line" }
  Builder.need(C.tw_run_add_origin(self.run, self:string(name)))
  return #self.origins
end

---Has `cleanup` called when the run is over, with whether it succeeded.
---@param cleanup fun(ok: boolean)
function Builder:defer(cleanup) self.cleanups[#self.cleanups + 1] = cleanup end

---@param ok boolean
function Builder:close(ok)
  while self.cleanups[1] do
    table.remove(self.cleanups)(ok)
  end
end

---Calls `action` with a builder that lasts only for that call.
---@generic T
---@param action fun(builder: tideway.Builder): T?
---@return T
function Builder.briefly(action)
  local builder = Builder.new()
  local result = action(builder)
  builder:close(true)
  return result
end

return Builder
