-- How a column is shown: Excel's format code for its type, or for the .NET pattern that the script gave it.
local C = require "tideway.c"
local errors = require "tideway.errors"
local types = require "tideway.types"

local formats = {}

---@class tideway.CellFormat
---@field code string
---@field fraction_code? string for a time that has part of a second
---@field margin integer how much wider a value is shown than its written form

local MOST_DECIMALS, LONGEST_CODE = 30, 255
local DATE, TIME = "yyyy\\-mm\\-dd", "hh:mm:ss"
local MOMENTS = {
  [C.TW_DATE] = { code = DATE, size = 10 },
  [C.TW_TIME] = { code = TIME, size = 8 },
  [C.TW_TIMESTAMP] = { code = DATE .. "\\ " .. TIME, size = 19 },
  [C.TW_TIMESTAMPTZ] = { code = DATE .. "\\ " .. TIME, size = 19 },
}
local STANDARD_MOMENTS = {
  d = "M/d/yyyy",
  D = "dddd, MMMM d, yyyy",
  t = "h:mm tt",
  T = "h:mm:ss tt",
  g = "M/d/yyyy h:mm tt",
  G = "M/d/yyyy h:mm:ss tt",
  f = "dddd, MMMM d, yyyy h:mm tt",
  F = "dddd, MMMM d, yyyy h:mm:ss tt",
  M = "MMMM d",
  Y = "MMMM yyyy",
  s = "yyyy-MM-ddTHH:mm:ss",
}

local function decimals(count) return count > 0 and "." .. ("0"):rep(math.min(count, MOST_DECIMALS)) or "" end

local function literal(text) return (text:gsub("[^\128-\191][\128-\191]*", "\\%0")) end

---Rewrites a custom pattern. `translate` gets each run of one character that is not quoted, and what came before it.
---@param pattern string
---@param translate fun(run: string, before: string): string?
---@return string?
local function rewrite(pattern, translate)
  local code, at = "", 1
  while at <= #pattern do
    local first = pattern:sub(at, at)
    local text, after = pattern:match("^\\(.[\128-\191]*)()", at)
    if first:find "['\"]" then
      text, after = pattern:match("^.([^" .. first .. "]*).?()", at)
    elseif first:byte() > 127 then
      text, after = pattern:match("^(.[\128-\191]*)()", at)
      if text == "‰" then return nil end
    end
    local piece = text and literal(text)
    if not piece then
      after = at + 1
      while first:find "%a" and pattern:sub(after, after) == first do
        after = after + 1
      end
      piece = translate(pattern:sub(at, after - 1), code)
      if not piece then return nil end
    end
    code, at = code .. piece, after
  end
  return code
end

local function moment_code(pattern)
  if #pattern == 1 then pattern = STANDARD_MOMENTS[pattern] end
  local seen = {}
  local code = pattern
    and rewrite(pattern:gsub("^%%", ""), function(run, before)
      local letter = run:sub(1, 1)
      seen[letter] = true
      if letter == "y" then return #run > 2 and "yyyy" or "yy" end
      if letter:find "[Md]" then return run:sub(1, 4):lower() end
      if letter:find "[Hhms]" then return run:sub(1, 2):lower() end
      if letter == "t" then return #run > 1 and "AM/PM" or "A/P" end
      if letter:find "[fF]" then return #run <= 3 and before:find "s%.$" and ("0"):rep(#run) or nil end
      if letter:find "[zKg]" then return nil end
      return (letter == ":" or letter == "." and before:find "s$") and letter or literal(run)
    end)
  -- Excel tells minutes from months by their neighbours, and the 12-hour clock by its AM or PM.
  if seen.m and not (seen.H or seen.h or seen.s) or seen.h and not seen.t or seen.H and seen.t then return nil end
  return code
end

local function number_code(pattern)
  local letter, digits = pattern:match "^(%a)(%d*)$"
  if not letter then
    return rewrite(pattern, function(run, before)
      if run:find "^[Ee]$" and before:find "[0#]$" and pattern:find "[Ee][+-]?0" then
        return pattern:find "[Ee]0" and "E-" or "E"
      end
      return (run:find "[0#.,%%;]" or run:find "[+-]" and before:find "[0#]E$") and run or literal(run)
    end)
  end
  local count = tonumber(digits)
  local fraction = decimals(count or 2)
  return ({
    F = "0" .. fraction,
    N = "#,##0" .. fraction,
    C = "\\$#,##0" .. fraction,
    P = "#,##0" .. fraction .. "%",
    E = "0" .. decimals(count or 6) .. "E+000",
    D = ("0"):rep(math.max(count or 1, 1)),
  })[letter:upper()]
end

---@param column tideway.Column
---@param pattern? string
---@return tideway.CellFormat
function formats.of(column, pattern)
  local kind = column.type.kind
  local moment, is_number = MOMENTS[kind], types.is_number(column.type)
  if not pattern then
    if moment then return { code = moment.code, fraction_code = moment.code:gsub("ss$", "ss.000"), margin = 0 } end
    local scale = kind == C.TW_DECIMAL and column.type.scale or 0
    return { code = is_number and kind ~= C.TW_DOUBLE and "0" .. decimals(scale) or "General", margin = 0 }
  end
  local code = moment and moment_code(pattern) or is_number and number_code(pattern)
  if not code or #code > LONGEST_CODE or code:find "%c" then
    local message = "write_excel: column %s: Excel has no format like %s; make the column text with FORMAT"
    errors.raise(message, errors.quote(column.name), errors.quote(pattern))
  end
  ---@cast code string
  local shown = code:gsub("\\", ""):gsub("mmmm", "September"):gsub("dddd", "Wednesday"):match "[^;]*"
  return { code = code, margin = moment and #shown + 2 - moment.size or #shown }
end

return formats
