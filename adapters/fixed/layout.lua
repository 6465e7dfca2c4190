-- The widths of a fixed-width file's fields, for the reader and the writer.
local errors = require "tideway.errors"
local options = require "tideway.options"

local layout = {}

local LONGEST_RECORD, MOST_FIELDS = 16 * 1024 * 1024, 16384

---@class tideway.fixed.Layout
---@field widths integer[] the last is 0 if it runs to the line's end
---@field total integer

---@param step string
---@param checked table the call's options
---@param count? integer how many columns there are, if that is known
---@return tideway.fixed.Layout
function layout.of(step, checked, count)
  local widths, total = {}, 0
  for i, width in ipairs(checked.widths) do
    widths[i] = options.value(("%s: width %d"):format(step, i), "count", width)
    total = total + width
  end
  if not widths[1] and count ~= 1 then errors.raise("%s: widths must be a list, such as { 6, 20, 8 }", step) end
  if count == #widths + 1 then widths[#widths + 1] = 0 end
  if count and count ~= #widths then errors.raise("%s: there are %d columns but %d widths", step, count, #widths) end
  for i = 1, #widths - 1 do
    if widths[i] == 0 then errors.raise("%s: width %d is 0, which only the last may be", step, i) end
  end
  if total > LONGEST_RECORD or #widths > MOST_FIELDS then
    errors.raise("%s: a record may have up to %d fields and %d characters", step, MOST_FIELDS, LONGEST_RECORD)
  end
  if checked.line_end == false and widths[#widths] == 0 then
    errors.raise("%s: with line_end = false the last column needs a width too", step)
  end
  return { widths = widths, total = total }
end

---The fields of a tw_fixed_layout.
---@param builder tideway.Builder
---@param given tideway.fixed.Layout
---@return table
function layout.build(builder, given) return { builder:array("uint32_t", given.widths), #given.widths, given.total } end

return layout
