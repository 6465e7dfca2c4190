-- Column types, and the phrases that declare them: "Qty int", "[Order Date] date(dd/MM/yyyy) not null".
local C = require "tideway.c"
local errors = require "tideway.errors"
local ffi = require "ffi"
local trim = require "tideway.trim"

local types = {}

---A plain table that can stand wherever C wants a tw_type.
---@class tideway.Type
---@field kind integer
---@field precision integer
---@field scale integer
---@field length integer

---@class tideway.Declaration
---@field name string
---@field bracketed boolean the name was quoted, so a * in it is no wildcard
---@field type tideway.Type
---@field is_typed? boolean the phrase has a type, and is not just a name
---@field pattern? string
---@field not_null boolean
---@field optional boolean

---@param kind integer
---@param precision? integer
---@param scale? integer
---@param length? integer
---@return tideway.Type
local function new(kind, precision, scale, length)
  return { kind = kind, precision = precision or 0, scale = scale or 0, length = length or 0 }
end

types.STRING, types.BYTES, types.BOOL = new(C.TW_STRING), new(C.TW_BYTES), new(C.TW_BOOL)
types.INT, types.BIGINT, types.DOUBLE = new(C.TW_INT), new(C.TW_BIGINT), new(C.TW_DOUBLE)
types.DATE, types.TIME, types.GUID = new(C.TW_DATE), new(C.TW_TIME), new(C.TW_GUID)
types.TIMESTAMP, types.TIMESTAMPTZ = new(C.TW_TIMESTAMP), new(C.TW_TIMESTAMPTZ)

local WORDS = {
  "string",
  "bool",
  "int",
  "bigint",
  "double",
  "decimal",
  "date",
  "time",
  "timestamp",
  "timestamptz",
  "bytes",
  "guid",
}

---@type table<string, integer>
local KINDS = {}
for _, word in ipairs(WORDS) do
  KINDS[word] = C["TW_" .. word:upper()]
end

-- What other systems call our types.
---@type table<string, string>
local FOREIGN = {}
for ours, theirs in pairs {
  string = "varchar nvarchar varchar2 char nchar text ntext str",
  bool = "boolean bit",
  int = "integer smallint tinyint int32 int4",
  bigint = "long int64 int8",
  double = "float real float64",
  decimal = "numeric number money currency",
  timestamp = "datetime datetime2 smalldatetime",
  timestamptz = "datetimeoffset",
  bytes = "binary varbinary blob bytea",
  guid = "uuid uniqueidentifier",
} do
  for word in theirs:gmatch "%S+" do
    FOREIGN[word] = ours
  end
end

---@param word string
---@param arguments? string
---@param phrase string
---@param advice? string
local function raise_unknown(word, arguments, phrase, advice)
  local words = ffi.new("const char *[?]", #WORDS, WORDS)
  local meant = FOREIGN[word:lower()] or WORDS[C.tw_name_nearest(word, words, #WORDS) + 1]
  if arguments and (meant == "decimal" or meant == "string") and arguments:find "^[%d%s,]+$" then
    meant = ("%s(%s)"):format(meant, arguments)
  elseif meant == "decimal" then
    meant = "decimal(18,2)"
  end
  local help = meant and ("did you mean %s?"):format(meant) or ("the types are %s."):format(table.concat(WORDS, ", "))
  errors.raise("unknown type %s in %s; %s%s", errors.quote(word), errors.quote(phrase), help, advice or "")
end

---@param word string
---@param arguments? string what stood between the parentheses
---@param phrase string for messages
---@return tideway.Type type
---@return string? pattern
local function build(word, arguments, phrase)
  local kind = KINDS[word:lower()]
  if not kind then raise_unknown(word, arguments, phrase) end
  local function check(right, rule)
    if not right then errors.raise("in %s, %s", errors.quote(phrase), rule) end
  end
  if kind == C.TW_DECIMAL then
    local digits, decimals = (arguments or ""):match "^(%d+)%s*,%s*(%d+)$"
    local precision, scale = tonumber(digits or (arguments or ""):match "^%d+$"), tonumber(decimals or 0)
    check(precision, "decimal needs its number of digits and of decimals, as in decimal(9,2)")
    check(precision >= 1 and precision <= C.TW_MOST_DIGITS, "a decimal has 1 to 38 digits")
    check(scale <= precision, "a decimal cannot have more decimals than digits")
    return new(kind, precision, scale)
  elseif not arguments then
    return new(kind)
  elseif kind == C.TW_STRING then
    local length = tonumber(arguments:match "^%d+$" or 0)
    check(length >= 1 and length < 2 ^ 31, "the length must be from 1 to 2147483647; plain string has no limit")
    return new(kind, 0, 0, length)
  end
  check(kind >= C.TW_DATE and kind <= C.TW_TIMESTAMPTZ, word:lower() .. " takes nothing in parentheses")
  check(arguments:find "%a", "the parentheses must hold a pattern, as in date(dd/MM/yyyy)")
  return new(kind), arguments
end

---Splits off the last word, with any parentheses that follow it.
---@param text string
---@return string before
---@return string? word
---@return string? arguments
local function split_last_word(text)
  local head, arguments = text:match "^(.-)(%b())$"
  local before, word = (" " .. trim(head or text)):match "^(.*)%s(%S+)$"
  return trim(before or ""), word, arguments and trim(arguments:sub(2, -2))
end

---A type on its own, such as "decimal(9,2)" or "date(dd/MM/yyyy)".
---@param text string
---@return tideway.Type type
---@return string? pattern
function types.parse_type(text)
  local before, word, arguments = split_last_word(trim(text))
  if before ~= "" or not word then return build(text, nil, text) end
  return build(word, arguments, text)
end

---Takes "not null" and "optional" off the end, in either order.
---@param text string
---@param declaration tideway.Declaration
---@return string
local function take_modifiers(text, declaration)
  local lower = text:lower()
  local not_null, optional = lower:find "%snot%s+null%s*$", lower:find "%soptional%s*$"
  if not (not_null or optional) then return trim(text) end
  declaration[not_null and "not_null" or "optional"] = true
  return take_modifiers(text:sub(1, (not_null or optional) - 1), declaration)
end

---A column's declaration. A name on its own is a string.
---@param phrase string
---@return tideway.Declaration
function types.parse(phrase)
  if type(phrase) ~= "string" then
    errors.raise('a column is declared by a phrase such as "Qty int", not by a %s', type(phrase))
  end
  local text = trim(phrase)
  local name, rest = text:match "^%[(.*)%](.*)$"
  if not name and text:find "^%[" then errors.raise("in %s, the [ is not closed", errors.quote(phrase)) end
  local declaration = { name = "", bracketed = name ~= nil, type = types.STRING, not_null = false, optional = false }
  rest = take_modifiers(name and " " .. rest or text, declaration)
  if name then
    if rest ~= "" then
      declaration.type, declaration.pattern = types.parse_type(rest)
    end
  else
    local before, word, arguments = split_last_word(rest)
    if rest:find "%([^)]*$" and before ~= "" then errors.raise("in %s, the ( is not closed", errors.quote(phrase)) end
    name = rest
    if word and before ~= "" then
      if not KINDS[word:lower()] then
        raise_unknown(word, arguments, phrase, (" If it is all one name, write [%s]."):format(rest))
      end
      name, declaration.type, declaration.pattern = before, build(word, arguments, phrase)
    end
  end
  if name == "" then errors.raise("the column %s has no name", errors.quote(phrase)) end
  declaration.name, declaration.is_typed = name, declaration.type ~= types.STRING
  return declaration
end

---The type as a script spells it.
---@param type tideway.Type
---@return string
function types.name(type)
  local name = C.tw_name_of_type(type)
  return ffi.string(name.text)
end

---@param type any a tw_type
---@return tideway.Type
function types.from_c(type) return new(type.kind, type.precision, type.scale, type.length) end

---@param a tideway.Type
---@param b tideway.Type
---@return boolean
function types.equal(a, b)
  return a.kind == b.kind and a.precision == b.precision and a.scale == b.scale and a.length == b.length
end

---@param type tideway.Type
---@return boolean
function types.is_number(type) return type.kind >= C.TW_INT and type.kind <= C.TW_DOUBLE end

return types
