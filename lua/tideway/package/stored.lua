-- Lua values as text that outlives a run. A value is a line, "KIND TEXT"; a table is a line "{", its keys and values
-- in turn, and a line "}". Control characters and % are written as %XX. Reading runs no code.
local C = require "tideway.c"
local errors = require "tideway.errors"
local values = require "tideway.values"

local stored = {}

local DEEPEST = 100

local KINDS = {
  [C.TW_BIGINT] = "bigint",
  [C.TW_DECIMAL] = "decimal",
  [C.TW_DATE] = "date",
  [C.TW_TIME] = "time",
  [C.TW_TIMESTAMP] = "timestamp",
  [C.TW_TIMESTAMPTZ] = "timestamp",
}

local function escape(character) return ("%%%02X"):format(character:byte()) end
local function unescape(digits) return string.char(tonumber(digits, 16)) end
local function made_by(name)
  return function(text) return require("tideway")[name](text) end
end

local READERS = {
  ["nil"] = function() return nil end,
  string = function(text) return (text:gsub("%%(%x%x)", unescape)) end,
  number = function(text) return assert(tonumber(text)) end,
  boolean = function(text) return text == "true" end,
  bigint = function(text)
    return require("tideway.value.single").parse(require("tideway.types").BIGINT, text).integers[0]
  end,
  decimal = made_by "decimal",
  date = made_by "date",
  time = made_by "time",
  timestamp = made_by "timestamp",
}

local function text_of(value, what, depth)
  local kind = type(value)
  if kind == "string" then return "string " .. value:gsub("[%c%%]", escape) .. "\n" end
  if kind == "number" then return ("number %.17g\n"):format(value) end
  if kind == "boolean" or kind == "nil" then return ("%s %s\n"):format(kind, tostring(value)) end
  if kind == "cdata" then return ("%s %s\n"):format(KINDS[values.type_of(value).kind], values.to_text(value)) end
  if kind ~= "table" or getmetatable(value) then
    errors.raise("%s holds %s, which cannot be saved", what, kind == "table" and "an object" or "a " .. kind)
  end
  if depth > DEEPEST then errors.raise("%s holds itself, or tables nested more than %d deep", what, DEEPEST) end
  local entries = {}
  for key, item in pairs(value) do
    entries[#entries + 1] = text_of(key, what, depth + 1) .. text_of(item, what, depth + 1)
  end
  table.sort(entries) -- so that equal values have equal texts
  return "{\n" .. table.concat(entries) .. "}\n"
end

---@param value any
---@param what string how a message names it
---@return string
function stored.encode(value, what) return text_of(value, what, 1) end

local UNFINISHED = {}

local function read(line, next_line)
  if line ~= "{" then
    local kind, text = (line or error(UNFINISHED)):match "^(%a+) (.*)$"
    return READERS[kind](text)
  end
  local result = {}
  for key_line in next_line do
    if key_line == "}" then return result end
    local key = read(key_line, next_line)
    result[key] = read(next_line(), next_line)
  end
  error(UNFINISHED)
end

---The whole values in a text, or nil if it is damaged. A last value that a crash cut short is left out.
---@param text string
---@return any[]?
function stored.decode(text)
  local list, next_line = {}, text:match("^(.*\n)") and text:match("^(.*\n)"):gmatch "([^\n]*)\n" or function() end
  local ok, problem = pcall(function()
    for line in next_line do
      list[#list + 1] = read(line, next_line)
    end
  end)
  return (ok or problem == UNFINISHED) and list or nil
end

---@param value any
---@param what string
---@return any
function stored.copy(value, what) return assert(stored.decode(stored.encode(value, what)))[1] end

return stored
