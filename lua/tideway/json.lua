-- Writes Lua tables as JSON, for reports. The same table always gives the same text.
local json = {}

local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function quote(text)
  return '"' .. text:gsub('[%c"\\]', function(c) return ESCAPES[c] or ("\\u%04x"):format(c:byte()) end) .. '"'
end

json.quote = quote

-- JSON has no infinity and no NaN.
local function numeral(number)
  if number ~= number or math.abs(number) == math.huge then return "null" end
  for digits = 15, 16 do
    local text = ("%." .. digits .. "g"):format(number)
    if tonumber(text) == number then return text end
  end
  return ("%.17g"):format(number)
end

local function keys_in_order(object, ranks)
  local keys = {}
  for key in pairs(object) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    if ranks[a] == ranks[b] then return a < b end
    return (ranks[a] or math.huge) < (ranks[b] or math.huge)
  end)
  return keys
end

local function encode(value, ranks, indent)
  if type(value) == "number" then return numeral(value) end
  if type(value) == "boolean" then return tostring(value) end
  if type(value) ~= "table" or getmetatable(value) then return quote(tostring(value)) end
  local is_list = value[1] ~= nil or next(value) == nil
  local items, flat, inner = {}, true, indent .. "  "
  for i, key in ipairs(is_list and value or keys_in_order(value, ranks)) do
    local item = value[is_list and i or key]
    flat = flat and type(item) ~= "table"
    items[i] = (is_list and "" or quote(key) .. ": ") .. encode(item, ranks, inner)
  end
  local body = flat and table.concat(items, ", ") or inner .. table.concat(items, "," .. inner) .. indent
  return (is_list and "[%s]" or "{%s}"):format(body)
end

---An empty table is a list. Decimals, dates and the like are written as their text.
---@param value any
---@param order? string[] the keys that come first in any object; the others follow by the alphabet
---@return string
function json.encode(value, order)
  local ranks = {}
  for rank, key in ipairs(order or {}) do
    ranks[key] = rank
  end
  return encode(value, ranks, "\n")
end

return json
