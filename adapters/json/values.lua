-- Looks into JSON texts while planning. Rows never come this way.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"

local values = {}

local first = ffi.new "tw_json_member *[1]"

---Whether a file's name says that it is JSON Lines.
---@param path string
---@return boolean
function values.is_named_lines(path)
  local ending = path:lower():gsub("%.gz$", ""):match "%.(%a+)$"
  return ending == "jsonl" or ending == "ndjson"
end

---What an object or an array holds; nothing for any other text.
---@param text string
---@return table<string|integer, string> members the JSON of each, by key or index
---@return string[] keys in order
function values.members(text)
  local members, keys, count = {}, {}, 0
  Builder.briefly(function(builder)
    local member = C.tw_json_list(builder.arena, text, #text, first) and first[0] or nil
    while member ~= nil do
      count = count + 1
      keys[count] = member.key.bytes ~= nil and ffi.string(member.key.bytes, member.key.size) or nil
      members[keys[count] or count] = ffi.string(member.value.bytes, member.value.size)
      member = member.next
    end
  end)
  return members, keys
end

---A well-formed text as a Lua value. Null is nil, and a number that Lua would round stays text.
---@param text string
---@return any
function values.decode(text)
  if text:find "^[[{]" then
    local members = values.members(text)
    for key, member in pairs(members) do
      members[key] = values.decode(member)
    end
    return members
  elseif text:find '^"' then
    return Builder.briefly(function(builder)
      local inside = C.tw_json_unquote(builder.arena, text, #text)
      return inside.bytes ~= nil and ffi.string(inside.bytes, inside.size) or text:sub(2, -2)
    end)
  elseif text:find "^[-%d]" then
    return select(2, text:gsub("%d", "")) <= 15 and tonumber(text) or text
  end
  return ({ ["true"] = true, ["false"] = false })[text]
end

return values
