-- A profile in each of its forms: JSON, an HTML page, and tables for a terminal.
local json = require "tideway.json"
local page = require "tideway.profile.page"
local readable = require "tideway.readable"
local summary = require "tideway.profile.summary"

local render = {}

local WIDEST_VALUE, WIDEST_NAME, WIDEST_PHRASE = 20, 40, 80

local KEY_ORDER = [[
  version source rows columns keys dependencies inclusions
  name type looks_like nulls empty distinct distinct_is_estimate unique min max mean stddev
  min_length max_length mean_length lengths commonest patterns histogram
  length value pattern from to count determinant dependent within strength violations missing examples
]]

local SHOW = {
  value = function(text) return readable.line(text, WIDEST_VALUE) end,
  name = function(text) return readable.line(text, WIDEST_NAME) end,
  phrase = function(text) return readable.line(text, WIDEST_PHRASE) end,
}

---@param profile table
---@return string
function render.json(profile)
  local order = {}
  for key in KEY_ORDER:gmatch "%S+" do
    order[#order + 1] = key
  end
  return json.encode(profile, order) .. "\n"
end

render.html = page.render

---@param profile table
---@return string
function render.table(profile)
  local parts = { (profile.source and readable.escape(profile.source) .. ": " or "") .. summary.size(profile) .. "\n" }
  for i, part in ipairs(summary.tables(profile, SHOW)) do
    parts[i + 1] = readable.grid(part.rows, part.numbers)
  end
  return table.concat(parts, "\n")
end

return render
