-- The expressions of the data flow, as text.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local trim = require "tideway.trim"

local formula = {}

local RESERVED = { TRUE = true, FALSE = true, NULL = true, IN = true, NOT = true }

---@param name string
---@return string # the column as an expression reads it
function formula.column(name)
  return (RESERVED[name:upper()] or name:upper():find "^DT_") and "[" .. name .. "]" or code.column(name)
end

---The same text with the insides of its strings and names blanked, so that patterns see only the syntax.
local function masked(text)
  local pieces, at = {}, 1
  while true do
    local first, last = text:find('["[#]', at)
    if not first then return table.concat(pieces) .. text:sub(at) end
    if text:sub(first, first) == '"' then
      repeat
        last = text:find('["\\]', last + 1) or #text
        local is_escape = text:sub(last, last) == "\\" and last < #text
        last = is_escape and last + 1 or last
      until not is_escape
    elseif text:find("^#{", first) then
      first, last = first + 1, select(2, text:find("]}", first, true)) or text:find("}", first, true) or #text
    elseif text:find("^%[", first) then
      last = text:find("]", first, true) or #text
    end
    pieces[#pieces + 1] = text:sub(at, first)
    if last > first then pieces[#pieces + 1] = ("_"):rep(last - first - 1) .. text:sub(last, last) end
    at = last + 1
  end
end

local function bare(text) return (text:gsub("[%s%[%]]", "")) end

---The expression of a column or an output: as it was typed, unless that no longer names the right columns.
---@param holder tideway.Element
---@param rows tideway.ImportedRows
---@return string
---@return table<string, true> reads the names of its columns
function formula.of(holder, rows)
  local typed = holder:property "FriendlyExpression"
  local stored = holder:property "Expression" or typed or Script.give_up "an expression is empty"
  local mask, pieces, reads, at, is_plain = masked(stored), {}, {}, 1, true
  for first, token, after in mask:gmatch "()([#[][%d{_]*[}%]]?)()" do
    local text = stored:sub(first, after - 1)
    if token:find "^#" then
      local name = rows:find(text).name
      text, reads[name], is_plain = formula.column(name), true, is_plain and not RESERVED[name:upper()]
    elseif mask:find("^%s*%(", after) then
      text = text:sub(2, -2) -- a function is stored as [TRIM](x)
    end
    pieces[#pieces + 1], at = stored:sub(at, first - 1) .. text, after
  end
  local rebuilt = table.concat(pieces) .. stored:sub(at)
  for _, column in ipairs(rows.columns) do -- a generated package may store names, not lineage ids
    if stored:lower():find(column.name:lower(), 1, true) and not mask:find "#" then reads[column.name] = true end
  end
  return trim(typed and is_plain and bare(typed) == bare(rebuilt) and typed or rebuilt), reads
end

local function end_of_operand(mask, at)
  local prefix = mask:match("^%s*%(%s*[Dd][Tt]_[^)]*%)()", at) or mask:match("^%s*[-!~]()", at)
  if prefix then return end_of_operand(mask, prefix) end
  for _, shape in ipairs { "[%w_]*%s*%b()", '"_*"', "@?%[_*%]", "[%d.]+[Ee][-+]%w+", "@?[%w_.\128-\255]+" } do
    local after = mask:match("^%s*" .. shape .. "()", at)
    if after then return after end
  end
  return #mask + 1
end

local TEXT_CAST = "()%(%s*[Dd][Tt]_[Ww]?[Ss][Tt][Rr]%s*,%s*(%d+)[^)]*%)()"

---The expression with each cast to text cutting what is too long, as when a truncation is ignored.
---@param text string
---@return string
function formula.cutting(text)
  local mask = masked(text)
  for first, length, after in mask:gmatch(TEXT_CAST) do
    if not mask:sub(1, first - 1):upper():find "NULL%s*$" then
      local last = end_of_operand(mask, after)
      local operand = formula.cutting(text:sub(after, last - 1))
      return ("%sLEFT((DT_WSTR,4000)%s, %s)"):format(text:sub(1, first - 1), operand, length)
        .. formula.cutting(text:sub(last))
    end
  end
  return text
end

---If the whole expression is a cast to text, its operand and the length.
---@param text string
---@return string? operand
---@return integer? length
function formula.text_cast(text)
  local mask = masked(text)
  local _, length, after = mask:match("^" .. TEXT_CAST)
  if after and end_of_operand(mask, after) > #mask then return text:sub(after), tonumber(length) end
end

---@param cast string such as "(DT_I4)"
---@param text string
---@return string
function formula.cast(cast, text)
  return cast .. (end_of_operand(masked(text), 1) > #text and text or "(" .. text .. ")")
end

return formula
