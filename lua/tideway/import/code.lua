-- Pieces of Lua source. Every text of a package passes through `string`, `comment` or `identifier`, and so stays text.
local code = {}

local WIDTH = 100

local KEYWORDS = {}
local RESERVED = "and break do else elseif end false for function goto if in local nil not or repeat return then "
  .. "true until while"
for word in RESERVED:gmatch "%a+" do
  KEYWORDS[word] = true
end

local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ["\\"] = "\\\\", ['"'] = '\\"' }
local function escape(character) return ESCAPES[character] or ("\\%03d"):format(character:byte()) end

-- A line break inside a long string, which indenting must leave alone. XML cannot hold this character.
code.KEPT_BREAK = "\1"

---A literal for any text, in the quotes that need the fewest escapes.
---@param text string
---@return string
function code.string(text)
  if not text:find '[%c\\"]' then return '"' .. text .. '"' end
  if not text:find "[%c\\']" then return "'" .. text .. "'" end
  if text:find "[%z\1-\8\11-\31\127]" or not text:find "%S" then return '"' .. text:gsub('[%c\\"]', escape) .. '"' end
  local level = ""
  while (text .. "]"):find("]" .. level .. "]", 1, true) or text:find("[" .. level .. "[", 1, true) do
    level = level .. "="
  end
  local body = (text:find "\n" and "\n" or "") .. text -- Lua drops the first line break
  return "[" .. level .. "[" .. body:gsub("\n", code.KEPT_BREAK) .. "]" .. level .. "]"
end

---@param text string
---@return string lines
function code.comment(text)
  local lines = {}
  for line in text:gmatch "[^\r\n]+" do
    line = line:gsub("%c", " "):gsub("^(%s*luacheck):", "%1 "):match "^.*%S"
    while line and #line > WIDTH and line:sub(1, WIDTH):find "%S " do
      local start = line:sub(1, WIDTH):match "^(.*%S) "
      lines[#lines + 1], line = "-- " .. start, line:sub(#start + 1):match "%S.*"
    end
    lines[#lines + 1] = line and "-- " .. line
  end
  return table.concat(lines, "\n")
end

---A name of the package as a Lua name: "OLE_SRC Orders" is ole_src_orders.
---@param name string
---@return string
function code.identifier(name)
  local word = name:gsub("(%l)(%u)", "%1_%2"):lower():gsub("[^%w]+", "_"):match("^_?(.-)_?$"):sub(1, 48)
  return (not word:find "^%a" or KEYWORDS[word]) and ("the_" .. word):gsub("_$", "") or word
end

---@param name string
---@return boolean
local function is_name(name) return name:find "^[%a_][%w_]*$" ~= nil and not KEYWORDS[name] end

---`owner.name`, or `owner["name"]` where it must be.
---@param owner string code
---@param name string
---@return string
function code.field(owner, name)
  return owner .. (is_name(name) and "." .. name or "[ " .. code.string(name) .. " ]"):gsub('^%[ (".*") %]$', "[%1]")
end

---An entry of a table, `name = value`, or nil if the value is nil.
---@param name string
---@param value? string|number|boolean code
---@return string?
function code.entry(name, value)
  return value ~= nil and code.field("", name):gsub("^%.", "") .. " = " .. tostring(value) or nil
end

---A table constructor, on one line if it fits.
---@param items table code for each; a nil or false one is left out
---@return string
function code.table(items)
  local kept = {}
  for i = 1, table.maxn(items) do
    kept[#kept + 1] = items[i] or nil
  end
  local line = table.concat(kept, ", ")
  if #line < WIDTH - 40 and not line:find "%c" then return kept[1] and "{ " .. line .. " }" or "{}" end
  return "{\n  " .. table.concat(kept, ",\n"):gsub("\n", "\n  ") .. ",\n}"
end

---A list of texts.
---@param texts string[]
---@return string
function code.strings(texts)
  local items = {}
  for i, text in ipairs(texts) do
    items[i] = code.string(text)
  end
  return code.table(items)
end

---A column's name as a phrase or an expression writes it.
code.column = require("tideway.phrases").quote

return code
