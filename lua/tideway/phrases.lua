-- The short phrases that steps take: "Qty", "[Order Date]", "New = Old".
local errors = require "tideway.errors"
local trim = require "tideway.trim"

local phrases = {}

---@alias tideway.Phrases string|string[] one phrase may stand for a list of one

phrases.LIST_ADVICE = 'Several phrases go in one list, as in { "A", "B" }.'

---@param given any
---@param what string names the step or option
---@return string[]
function phrases.list(given, what)
  if type(given) == "string" then return { given } end
  if type(given) ~= "table" or getmetatable(given) then
    errors.raise(
      "%s takes a phrase or a list of phrases, not %s",
      what,
      given == nil and "nothing" or "a " .. type(given)
    )
  end
  local count = 0
  for key, phrase in pairs(given) do
    count = count + 1
    if type(key) ~= "number" then
      errors.raise('%s takes a list of phrases, such as { "A", "B" }; %s is a key, and keys have no order', what, key)
    elseif type(phrase) ~= "string" then
      errors.raise("%s: phrase %d is a %s, not text", what, key, type(phrase))
    end
  end
  if count ~= table.maxn(given) then errors.raise("%s: the list of phrases has a nil in it", what) end
  return given
end

---A name without its outer spaces and brackets, and whether it had brackets.
---@param text string
---@return string name
---@return boolean bracketed
function phrases.name(text)
  local inner = text:match "^%s*%[(.*)%]%s*$"
  return inner or trim(text), inner ~= nil
end

---A name as a phrase must have it: in brackets, unless it is one plain word.
---@param name string
---@return string
function phrases.quote(name) return name:find "^[%a_][%w_]*$" and name or "[" .. name .. "]" end

---Splits "Name = rest" at its first lone equals sign.
---@param phrase string
---@return string? name
---@return string rest
function phrases.assignment(phrase)
  local name, rest = phrase:match "^%s*%[([^%]]+)%]%s*=(.*)$"
  if not name then
    name, rest = phrase:match '^%s*([^%s=%["][^="]*)=(.*)$'
    name = name and trim(name)
  end
  if not name or rest:find "^=" or name:find "[<>!]$" then return nil, phrase end
  return name, trim(rest)
end

---Both names of "Left = Right"; a lone name is both.
---@param phrase string
---@return string left
---@return string right
function phrases.pair(phrase)
  local left, rest = phrases.assignment(phrase)
  local right = phrases.name(rest)
  return left or right, right
end

return phrases
