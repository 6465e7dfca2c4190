-- Text and numbers as a person should see them, on a terminal or a page.
local readable = {}

local CHARACTER = "[^\128-\191][\128-\191]*"
local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

-- Controls, line separators, and the characters that take no room or turn the direction of what follows.
local UNSEEN = {
  "%c",
  "\194[\128-\159\173]",
  "\226\128[\139\142\143\168-\174]",
  "\226\129[\160\166-\169]",
  "\239\187\191",
}

-- Leading bytes of Chinese, Japanese, Korean and emoji, which take two cells of a terminal.
local WIDE = "[\227-\237\240]"

local function code_point(character)
  local code = character:byte() % 2 ^ (#character == 1 and 7 or 7 - #character)
  for i = 2, #character do
    code = code * 64 + character:byte(i) % 64
  end
  return code
end

---Text with the characters that cannot be seen spelt as Lua's escapes.
---@param text string
---@return string
function readable.escape(text)
  for _, unseen in ipairs(UNSEEN) do
    text = text:gsub(
      unseen,
      function(c) return ESCAPES[c] or (#c == 1 and "\\x%02X" or "\\u{%X}"):format(code_point(c)) end
    )
  end
  return text
end

---One line that cannot steer a terminal, cut after `most` characters. Quotes show emptiness and outer spaces.
---@param text string
---@param most integer
---@return string
function readable.line(text, most)
  local line, count = readable.escape(text:sub(1, 4 * most + 1)), 0
  for start in line:gmatch("()" .. CHARACTER) do
    count = count + 1
    if count > most then
      line = line:sub(1, start - 1) .. "…"
      break
    end
  end
  return (text == "" or text:sub(1, 1) == " " or text:sub(-1) == " ") and '"' .. line .. '"' or line
end

---@param count number
---@return string
function readable.count(count)
  local grouped = ("%d"):format(count):reverse():gsub("%d%d%d", "%0,"):reverse()
  return (grouped:gsub("^,", ""))
end

---A count and its noun: "1 row", "2,000 rows".
---@param count number
---@param noun string
---@return string
function readable.counted(count, noun) return readable.count(count) .. " " .. noun .. (count == 1 and "" or "s") end

---Six digits, or the whole part if that is longer.
---@param number number
---@return string
function readable.number(number)
  local size = math.abs(number)
  return (size >= 1e5 and size < 1e15 and "%.0f" or "%.6g"):format(number)
end

---Only none is 0%, and only all is 100%.
---@param fraction number
---@return string
function readable.percent(fraction)
  if fraction > 0 and fraction < 0.001 then return "<0.1%" end
  if fraction > 0.999 and fraction < 1 then return ">99.9%" end
  return (("%.1f"):format(100 * fraction):gsub("%.0$", "")) .. "%"
end

---@param seconds number
---@return string
function readable.seconds(seconds)
  if seconds < 1e-4 then return "<0.1 ms" end
  if seconds < 1 then return ("%.1f ms"):format(1000 * seconds) end
  return seconds < 60 and ("%.2f s"):format(seconds) or ("%d min %d s"):format(seconds / 60, seconds % 60)
end

---@param bytes number
---@return string
function readable.bytes(bytes)
  if bytes < 2 ^ 20 then return ("%d KB"):format(math.ceil(bytes / 2 ^ 10)) end
  return bytes < 2 ^ 30 and ("%.1f MB"):format(bytes / 2 ^ 20) or ("%.2f GB"):format(bytes / 2 ^ 30)
end

local function width_of(text) return select(2, text:gsub(CHARACTER, "")) + select(2, text:gsub(WIDE, "")) end

---Lines up rows of cells for a terminal, with a rule below the first row.
---@param rows string[][]
---@param to_right table<integer, boolean> by column
---@return string
function readable.grid(rows, to_right)
  local widths, rules, lines = {}, {}, {}
  for _, row in ipairs(rows) do
    for c, cell in ipairs(row) do
      widths[c] = math.max(widths[c] or 0, width_of(cell))
    end
  end
  for r, row in ipairs(rows) do
    local cells = {}
    for c, cell in ipairs(row) do
      local padding = (" "):rep(widths[c] - width_of(cell))
      cells[c], rules[c] = to_right[c] and padding .. cell or cell .. padding, ("-"):rep(widths[c])
    end
    lines[r] = table.concat(cells, "  "):match "^.*%S" or ""
  end
  table.insert(lines, 2, table.concat(rules, "  "))
  return table.concat(lines, "\n") .. "\n"
end

return readable
