-- Text that must appear in no message, log or report. Whatever cuts text short for a message marks the cut with "...",
-- as database servers do, so that what is left of a secret can be known beside the mark.
local errors = require "tideway.errors"

local secrets = {}

local CUT = "..."

---@type string[], table<string, true>
local known, is_known = {}, {}

---@param secret string?
function secrets.add(secret)
  if not secret or secret == "" then return end
  for _, form in ipairs { secret, errors.quote(secret):sub(2, -2) } do
    if not is_known[form] then known[#known + 1] = form end
    is_known[form] = true
  end
end

-- Gives the first and last byte of each match, overlapping ones too.
local function matches(text, sought)
  local first, last = 0, nil
  return function()
    first, last = text:find(sought, first + 1, true)
    return first, last
  end
end

-- The size of the longest end of `left` that is also the start of `right`.
local function overlap(left, right)
  for size = math.min(#left, #right), 1, -1 do
    if left:byte(-1) == right:byte(size) and left:sub(-size) == right:sub(1, size) then return size end
  end
  return 0
end

local function find_parts(text, secret, cover)
  for first, last in matches(text, secret) do
    cover(first, last)
  end
  for first, last in matches(text, CUT) do
    local before, after = text:sub(math.max(1, first - #secret), first - 1), text:sub(last + 1, last + #secret + #CUT)
    cover(first - overlap(before, secret), first - 1)
    cover(last + 1, last + overlap(secret, after))
    local middle = after:sub(1, (after:find(CUT, 1, true) or 1) - 1)
    if secret:find(middle, 1, true) then cover(last + 1, last + #middle) end
  end
end

---Puts *** in place of each of these, and of any part of one that a cut has left.
---@param text string
---@param list string[]
---@return string
function secrets.without(text, list)
  local hidden = {}
  local function cover(first, last)
    for i = first, last do
      hidden[i] = true
    end
  end
  for _, secret in ipairs(list) do
    if secret ~= "" then find_parts(text, secret, cover) end
  end
  if not next(hidden) then return text end
  return (text:gsub("().", function(i) return hidden[i] and (hidden[i - 1] and "" or "***") end))
end

---@param text string
---@return string
function secrets.hide(text) return secrets.without(text, known) end

return secrets
