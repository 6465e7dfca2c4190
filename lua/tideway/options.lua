-- Checks the options of every call against the kinds that the call declares.
local errors = require "tideway.errors"
local names = require "tideway.names"
local phrases = require "tideway.phrases"

local options = {}

---A kind is the name of one below, with "!" after it if the option is required, or a list of the allowed values.
---@alias tideway.OptionKinds table<string, string|any[]>

local function is(lua_type)
  return function(value) return type(value) == lua_type end
end
local function is_whole(value, least) return type(value) == "number" and value >= least and value % 1 == 0 end

---@type table<string, { [1]: string, [2]: fun(value: any): boolean }>
local KINDS = {
  any = { "anything", function() return true end },
  string = { "text", is "string" },
  boolean = { "true or false", is "boolean" },
  table = { "a table", is "table" },
  ["function"] = { "a function", is "function" },
  number = { "a number", function(value) return type(value) == "number" and math.abs(value) < math.huge end },
  count = { "a whole number, 0 or more", function(value) return is_whole(value, 0) end },
  positive = { "a whole number, 1 or more", function(value) return is_whole(value, 1) end },
  path = { "a path", function(value) return type(value) == "string" and value:find "^%Z+$" ~= nil end },
}

---What may be done with a row that fails, instead of rejecting it.
options.ON_ERROR = { "reject", "null" }

local function show(value)
  if type(value) == "string" then return errors.quote(value) end
  return (type(value) == "table" or type(value) == "function") and "a " .. type(value) or tostring(value)
end

---Checks one value. Phrases come back as a list.
---@param what string names the step and the option
---@param kind string|any[]
---@param value any
---@return any
function options.value(what, kind, value)
  if kind == "phrases" then return phrases.list(value, what) end
  if type(kind) == "string" then
    if not KINDS[kind][2](value) then errors.raise("%s must be %s, not %s", what, KINDS[kind][1], show(value)) end
    return value
  end
  local allowed = {}
  for i, choice in ipairs(kind) do
    if choice == value then return value end
    allowed[i] = show(choice)
  end
  return errors.raise("%s must be %s, not %s", what, table.concat(allowed, " or "), show(value))
end

---Lua drops arguments that a function does not name, so `select("A", "B")` would lose B without a word.
---@param name string
---@param action function
---@param own integer how many of its parameters the script does not write: 1 for a method's self
---@param ... any all its arguments
function options.check_surplus(name, action, own, ...)
  local defined = debug.getinfo(action, "u")
  for place = defined.nparams + 1, defined.isvararg and 0 or select("#", ...) do
    local surplus, most = select(place, ...), defined.nparams - own
    if surplus ~= nil then
      local takes = most == 0 and "no arguments" or most == 1 and "one argument" or most .. " arguments"
      local advice = type(surplus) == "string" and most > 0 and ". " .. phrases.LIST_ADVICE or ""
      errors.raise("%s takes %s, so %s is too many%s", name, takes, show(surplus), advice)
    end
  end
end

---Returns a checked copy of `given`. With `kinds[1]`, the table's list part is allowed too.
---@param step string
---@param kinds tideway.OptionKinds|table
---@param given any
---@return any
function options.check(step, kinds, given)
  if given ~= nil and (type(given) ~= "table" or getmetatable(given)) then
    errors.raise("%s: the options must be a table such as { name = value }, not %s", step, show(given))
  end
  local checked, known, keys = {}, {}, {}
  for name in pairs(kinds) do
    known[#known + 1] = type(name) == "string" and name or nil
  end
  for key in pairs(given or {}) do
    keys[#keys + 1] = key
  end
  table.sort(known)
  table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
  for _, key in ipairs(keys) do
    local kind = kinds[type(key) == "number" and 1 or key]
    if not kind and type(key) == "number" then
      errors.raise(
        "%s: %s needs an option's name before it. %s",
        step,
        show(given[key]),
        names.advice("", known, "options")
      )
    elseif not kind then
      errors.raise("%s: no option %s. %s", step, show(key), names.advice(tostring(key), known, "options"))
    end
    checked[key] =
      options.value(step .. ": " .. key, type(kind) == "string" and kind:match "[^!]*" or kind, given[key])
  end
  for _, name in ipairs(known) do
    if checked[name] == nil and tostring(kinds[name]):find "!$" then
      errors.raise("%s: the option %s is required", step, name)
    end
  end
  return checked
end

---@class tideway.File a project's file connection
---@field path string
---@field name string
---@field options table<string, any>
local File = { __tostring = function(self) return self.path end }

---@param name string for messages
---@param path string
---@param defaults table<string, any>
---@return tideway.File
function options.file(name, path, defaults)
  return setmetatable({ name = name, path = path, options = defaults }, File)
end

---@type table<string, tideway.OptionKinds>
local file_steps = {}

---A connection serves reading and writing, so it may hold options that only the other direction knows.
local function suits_format(step, name)
  local catalog, format = require "tideway.catalog", step:match "_(.*)" or "csv"
  require(catalog.functions["read_" .. format])
  require(catalog.methods["write_" .. format])
  return file_steps["read_" .. format][name] or file_steps["write_" .. format][name]
end

---For a reader or writer: a function that checks its path or file connection, and fills in the connection's options.
---@param step string
---@param kinds tideway.OptionKinds
---@return fun(file: any, given: any): string, any
function options.for_file(step, kinds)
  file_steps[step] = kinds
  return function(file, given)
    if getmetatable(file) ~= File then
      return options.value(step .. ": the file", "path", file), options.check(step, kinds, given)
    end
    local merged = {}
    for name, value in pairs(file.options) do
      if kinds[name] or not suits_format(step, name) then merged[name] = value end
    end
    for name, value in pairs(options.value(step .. ": the options", "table", given or {})) do
      merged[name] = value
    end
    return file.path, options.check(step .. " with the " .. file.name, kinds, merged)
  end
end

---For a step that takes phrases and then options, which may also stand among the phrases.
---@param step string
---@param kinds tideway.OptionKinds
---@param first any
---@param second any
---@return string[] phrases
---@return table<string, any> options
function options.with_phrases(step, kinds, first, second)
  if type(second) == "string" then
    errors.raise("%s: %s stands where the options belong. %s", step, show(second), phrases.LIST_ADVICE)
  end
  local list, given = first, options.check(step, kinds, second)
  if type(first) == "table" and not getmetatable(first) then
    local inline = {}
    list = {}
    for key, value in pairs(first) do
      if type(key) == "string" and not kinds[key] and names.nearest(key, names.sorted_keys(kinds)) == nil then
        phrases.list({ [key] = value }, step)
      end
      (type(key) == "number" and list or inline)[key] = value
    end
    for name, value in pairs(options.check(step, kinds, inline)) do
      given[name] = value
    end
  end
  list = phrases.list(list, step)
  if not list[1] then errors.raise("%s takes at least one phrase", step) end
  return list, given
end

return options
