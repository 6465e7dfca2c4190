-- Computed columns, for the components that become `derive`.
--
-- SSIS gives each column one disposition for errors and one for truncations, and lets every expression see the input
-- values. A step has one policy, and its phrases see each other. So columns are dealt out to as few steps as will do,
-- and a replacement waits under another name for as long as the old value is needed.
local code = require "tideway.import.code"
local expression = require "tideway.expression"
local formula = require "tideway.import.formula"
local stream_types = require "tideway.types"
local types = require "tideway.import.types"

local computing = {}

---@class tideway.Computed
---@field element tideway.Element an outputColumn, or the inputColumn that is replaced
---@field text string its expression
---@field reads table<string, true>
---@field fits? boolean the expression is known to give the declared type

local function gives_type(text, rows, wanted)
  local ok, is_same = pcall(function()
    local schema = {}
    for _, column in ipairs(rows.columns) do
      local type = column.element and stream_types.parse_type(types.of(column.element))
      schema[#schema + 1] = type and { name = column.name, type = type }
    end
    return stream_types.name(expression.compile(text, schema).type) == wanted
  end)
  return ok and is_same
end

---The expression that gives the declared type and, if a later step must check the length of a text, that type.
local function fitted(item, declared, input, on_error, on_truncation)
  local text, type, cast = item.text, types.of(declared), types.cast(declared)
  local length = tonumber(type:match "^string%((%d+)")
  local operand, cast_length = formula.text_cast(text)
  if not length then
    local fits = item.fits or text:sub(1, #cast) == cast or gives_type(text, input, type)
    text = fits and text or formula.cast(cast, text)
    return on_truncation == "IgnoreFailure" and formula.cutting(text) or text
  end
  local is_cast = operand and cast_length <= length
  if on_truncation == "IgnoreFailure" then
    return formula.cutting(is_cast and text or formula.cast(cast, text))
  elseif operand and on_error ~= on_truncation then
    return "(DT_WSTR,4000)" .. operand, ("string(%d)"):format(math.min(length, cast_length))
  elseif is_cast or item.fits then
    return text
  elseif on_error == "RedirectRow" and on_truncation == on_error then
    return formula.cast(cast, text) -- one step keeps the error rows in order
  end
  local is_text = declared == item.element or gives_type(text, input, "string")
  return is_text and text or formula.cast("(DT_WSTR,4000)", text), type
end

local function add_phrase(steps, kind, disposition, phrase)
  local last = steps[#steps]
  if not last or last.kind ~= kind or last.disposition ~= disposition then
    last = { kind = kind, disposition = disposition }
    steps[#steps + 1] = last
  end
  last[#last + 1] = code.string(phrase)
  return last
end

local function is_read_after(items, place, name)
  for i = place + 1, #items do
    if items[i].reads[name] then return true end
  end
  return false
end

local function plan(c, input, rows, items)
  local steps, checks, swaps = {}, {}, {}
  for i, item in ipairs(items) do
    local old = item.element.tag == "inputColumn" and input:find(item.element)
    local name = old and old.name or rows:add(item.element)
    if old and (c:redirects() or is_read_after(items, i, name)) then
      name = rows:add(nil, rows:free_name("New " .. name))
      swaps[#swaps + 1] = { old = old.name, new = name }
    end
    local on_error, on_truncation = c.dispositions_of(item.element)
    local text, checked = fitted(item, old and old.element or item.element, input, on_error, on_truncation)
    local step = add_phrase(steps, "derive", on_error, code.column(name) .. " = " .. text)
    step.added = step.added or {}
    step.added[#step.added + 1] = not input:has(name) and "[" .. name .. "]" or nil
    if checked then add_phrase(checks, "convert", on_truncation, code.column(name) .. " " .. checked) end
  end
  for _, check in ipairs(checks) do
    steps[#steps + 1] = check
  end
  return steps, swaps
end

local function swap_in(rows, swaps)
  local copies, spare = {}, {}
  for i, swap in ipairs(swaps) do
    copies[i], spare[i] = code.column(swap.old) .. " = " .. formula.column(swap.new), code.column(swap.new)
    rows:remove(swap.new)
  end
  return rows:after(":derive(%s):drop(%s)", code.strings(copies), code.strings(spare))
end

---Writes the steps, and gives the component's outputs their rows.
---@param c tideway.ImportedComponent
---@param items tideway.Computed[]
function computing.give(c, items)
  local input, rows, rejected, added = c:input(), c:input(), {}, {}
  local steps, swaps = plan(c, input, rows, items)
  for i, step in ipairs(steps) do
    step[#step + 1] = step.disposition == "IgnoreFailure" and 'on_error = "null"' or nil
    step[#step + 1] = c:locale_option()
    rows = rows:after(":%s(%s)", step.kind, code.table(step))
    if i == 1 then rows = rows:after(":named(%s)", code.string(c.name)) end
    if step.disposition == "RedirectRow" then
      rows = c:keep(rows)
      rejected[#rejected + 1] = rows.code .. ".errors" .. (added[1] and ":drop(" .. code.strings(added) .. ")" or "")
    end
    for _, name in ipairs(step.added or {}) do
      added[#added + 1] = name
    end
  end
  c:give(c.outputs[1], swaps[1] and swap_in(rows, swaps) or rows)
  c:give_rejected(rejected)
end

return computing
