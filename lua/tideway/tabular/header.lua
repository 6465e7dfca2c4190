-- Finds the header among a file's opening records, below any title lines. Taking a title for the header, or a header
-- for a title, would misread the whole file, so where the records do not settle it the script must.
local errors = require "tideway.errors"
local names = require "tideway.names"
local types = require "tideway.types"

local header = {}

local MOST_TITLES = 30

---@class tideway.Record one that is not blank
---@field line integer
---@field cells (string|false)[] one for each field

local function is_filled(cell) return cell and cell:find "%S" ~= nil end

-- A number, a date, a time or an amount.
local function is_figure(cell) return cell and cell:find "^[%s$(+-]*%d[%d%s.,:/%%)TZ+-]*$" ~= nil end

local NO_VALUE = { na = true, nan = true, null = true, none = true, unknown = true, [""] = true }

-- Neither a figure nor what stands for a missing one, such as n/a or a dash.
local function is_word(cell) return cell and not is_figure(cell) and not NO_VALUE[cell:lower():gsub("[%s./?-]", "")] end

local function count(record, test)
  local found = 0
  for _, cell in ipairs(record.cells) do
    found = found + (test(cell) and 1 or 0)
  end
  return found
end

-- The names that the script has declared, which the header must have.
local function required_names(checked)
  local required = {}
  for _, phrase in ipairs(checked.columns or {}) do
    local declaration = types.parse(phrase)
    if not declaration.optional and (declaration.bracketed or not declaration.name:find("*", 1, true)) then
      required[#required + 1] = names.fold(declaration.name)
    end
  end
  return required
end

local function has_all(record, required)
  local present = {}
  for _, cell in ipairs(record.cells) do
    present[names.fold(cell or "")] = true
  end
  for _, name in ipairs(required) do
    if not present[name] then return false end
  end
  return true
end

---Whether the script has declared columns, and the record names them all.
---@param record tideway.Record
---@param checked table<string, any>
---@return boolean
function header.has_declared(record, checked)
  local required = required_names(checked)
  return required[1] ~= nil and has_all(record, required)
end

-- Whether a later record has a figure where this one has a word, as data has under its header.
local function heads_figures(records, place)
  for i = place + 1, #records do
    for c, cell in ipairs(records[i].cells) do
      if is_figure(cell) and is_word(records[place].cells[c]) then return true end
    end
  end
  return false
end

local function most_filled(records)
  local most = 0
  for i = 1, math.min(#records, MOST_TITLES) do
    most = math.max(most, count(records[i], is_filled))
  end
  return most
end

-- The first record that is as full as those after it. Above it stand only sparser ones.
local function first_full(records)
  local most, first = most_filled(records), count(records[1], is_filled)
  for place = 1, math.min(#records, MOST_TITLES) do
    local record = records[place]
    local filled, following = count(record, is_filled), records[place + 1] or record
    local label = filled == 2 and record.cells[1] -- such as "Made on:" with a date beside it
    local is_sparse = filled < most
      and (filled == 1 or label and (most > 4 or label:find ":%s*$" or count(record, is_figure) > 0))
    if not (is_sparse or #record.cells < #following.cells and filled < most) then
      return (place == 1 or filled > first) and place or 1
    end
  end
  return 1
end

-- Whether the record is all words, and the next has a figure under one of them.
local function reads_as_names(records, place)
  return count(records[place], is_figure) == 0 and heads_figures({ records[place], records[place + 1] }, 1)
end

-- Whether the record lacks only a name for the labels of the rows that follow at once, as pandas and R write them.
local function heads_matrix(records, place)
  local record, following = records[place], records[place + 1]
  if not following or following.line > record.line + 1 then return false end
  return not is_filled(record.cells[1]) and count(record, is_filled) == most_filled(records) - 1
end

-- A title may have several cells, as "Sales,,Page 1" has, and then only a better header below gives it away: one that
-- is fuller than all above it, or set apart from an opening that has figures or labels.
local function header_below(records, start)
  local most, first = most_filled(records), records[start]
  local opens_oddly = count(first, is_figure) > 0 or (first.cells[1] or ""):find ":%s*$"
  local is_fullest = not heads_matrix(records, start)
  for place = start + 1, math.min(#records - 1, MOST_TITLES) do
    local record, above = records[place], records[place - 1]
    is_fullest = is_fullest and count(above, is_filled) < most
    local is_set_apart = record.line > above.line + 1
    if count(record, is_filled) == most and (is_fullest or is_set_apart and opens_oddly) then
      return reads_as_names(records, place) and place or nil
    end
  end
end

-- What sets a year, a month, a time or a share apart from a plain number.
local function form_of(figure)
  if figure:find "^19%d%d$" or figure:find "^20%d%d$" then return "year" end
  return figure:match "%d%s*([:/%%+-])" or "number"
end

-- As in 0, 1, 2.
local function counts_up(record)
  local start = tonumber(record.cells[1] or "")
  for c, cell in ipairs(record.cells) do
    if not start or tonumber(cell or "") ~= start + c - 1 then return false end
  end
  return #record.cells > 2
end

-- Figures are names where they number the columns, or where several have other kinds of figure under them and none has
-- its own.
local function has_figures_for_names(record, following)
  local unlike = 0
  for c, cell in ipairs(record.cells) do
    if is_figure(cell) and is_figure(following.cells[c]) then
      if form_of(cell) == form_of(following.cells[c]) then return counts_up(record) and not counts_up(following) end
      unlike = unlike + 1
    end
  end
  return unlike > 1
end

-- Whether the record starts with a figure, and has figures in just the places where the next has.
local function reads_as_data(record, following)
  for c, cell in ipairs(record.cells) do
    if is_filled(following.cells[c]) and not is_figure(cell) ~= not is_figure(following.cells[c]) then return false end
  end
  return is_figure(record.cells[1]) and not has_figures_for_names(record, following)
end

---@param records tideway.Record[]
---@param checked table<string, any> the reader's options
---@return integer place
---@return integer? rival a later record that could as well be the header
function header.guess(records, checked)
  if checked.skip or #records < 2 then return 1 end
  local required = required_names(checked)
  for place = 1, required[1] and math.min(#records, MOST_TITLES) or 0 do
    if has_all(records[place], required) then return place end
  end
  local place = first_full(records)
  local better = not checked.ragged and header_below(records, place) or nil
  if place == 1 or better then return 1, better end
  if place == 2 and heads_matrix(records, 1) and heads_figures(records, 1) then
    return 1, heads_figures(records, 2) and 2 or nil
  end
  local candidate, first = records[place], records[1]
  local filled = count(candidate, is_filled)
  local has_figures = count(candidate, is_figure) > 0 -- years can be names, but only a lone title is then believed
  if heads_figures(records, place) and (not has_figures or count(first, is_filled) == 1) then return place end
  local is_wide = filled > 2 or heads_matrix(records, place)
  if has_figures and count(first, is_filled) == 1 and is_wide then return 1, not checked.ragged and place or nil end
  if has_figures or #records == place and #first.cells == #candidate.cells then return 1 end
  local set_apart = candidate.line > records[place - 1].line + 1
  if set_apart or count(records[place - 1], is_filled) == 1 and filled > 2 then return place end
  return 1, not checked.ragged and place or nil
end

---@param name string the file's, for messages
---@param records tideway.Record[]
---@param checked table<string, any>
---@return integer place
---@return string? note
function header.find(name, records, checked)
  local place, rival = header.guess(records, checked)
  if rival then
    local line = records[rival].line
    errors.raise(
      "%s: it is unclear whether the header is on line %d or, below a title, on line %d. Set skip = %d or skip = %d.",
      name,
      records[1].line,
      line,
      records[1].line - 1,
      line - 1
    )
  end
  local is_guessed = not (checked.header or checked.skip or header.has_declared(records[1], checked))
  if place == 1 and is_guessed and records[2] and reads_as_data(records[1], records[2]) then
    local way_out = "Set header = false, or skip = 0 if these are the names."
    errors.raise("%s: line %d looks like data, not like a header. %s", name, records[1].line, way_out)
  end
  if place == 1 then return 1 end
  return place,
    ("the header is on line %d, below %d title line%s"):format(records[place].line, place - 1, place > 2 and "s" or "")
end

return header
