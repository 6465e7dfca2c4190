-- Term relations, which rewrite whole words inside a value: "Inc." to "Incorporated".
--
-- Text is cut into words and single marks. The terms form a tree of such pieces, so a value takes the same time however
-- many terms there are. The longest term wins, and what it wrote is not rewritten.
local text = require "tideway.knowledge.text"

local WORD = "^[%w\128-\255]+"
local REPLACEMENT = {} -- the key under which a node keeps it

local function pieces_of(value)
  local pieces, at = {}, 1
  while at <= #value do
    pieces[#pieces + 1] = value:match(WORD, at) or value:sub(at, at)
    at = at + #pieces[#pieces]
  end
  return pieces
end

local function is_word(piece) return piece ~= nil and piece:find(WORD) ~= nil end
local function key_of(piece) return is_word(piece) and text.fold(piece) or piece end

---@class tideway.Terms
---@field private tree table
local Terms = {}
Terms.__index = Terms

---@return tideway.Terms
function Terms.new() return setmetatable({ tree = {} }, Terms) end

---@param term string
---@param replacement string
---@return boolean added false if the term already has another replacement
function Terms:add(term, replacement)
  local node = self.tree
  for _, piece in ipairs(pieces_of(term)) do
    local key = key_of(piece)
    node[key] = node[key] or {}
    node = node[key]
  end
  node[REPLACEMENT] = node[REPLACEMENT] or replacement
  return node[REPLACEMENT] == replacement
end

---@param value string
---@return string
function Terms:rewrite(value)
  local pieces, written, at = pieces_of(value), {}, 1
  while pieces[at] do
    local node, last, piece = not is_word(pieces[at - 1]) and self.tree, at, pieces[at]
    for place = at, #pieces do
      node = node and node[key_of(pieces[place])]
      if not node then break end
      if node[REPLACEMENT] and not is_word(pieces[place + 1]) then
        last, piece = place, node[REPLACEMENT]
      end
    end
    if piece == "" and pieces[last + 1] == " " then last = last + 1 end -- a removed term takes its space along
    written[#written + 1], at = piece, last + 1
  end
  return text.trim(table.concat(written))
end

return Terms
