-- The options that all writers of text files share.
local errors = require "tideway.errors"
local plan = require "tideway.plan"

local target = {}

---@class tideway.TargetOptions
---@field encoding? string|integer
---@field bom? boolean
---@field append? boolean
---@field preamble? string

---@type tideway.OptionKinds
target.OPTIONS = { encoding = "any", bom = "boolean", append = "boolean" }

---@class tideway.Target
---@field file? string for the node's `file`
---@field build fun(builder: tideway.Builder): table the fields of tw_target_options

---@param step string
---@param path string
---@param checked table<string, any> the call's options
---@return tideway.Target
function target.declare(step, path, checked)
  if path:lower():find "%.xls[xm]$" then
    errors.raise("%s: %s would hold text, which Excel refuses under that ending. Try write_excel.", step, path)
  end
  if checked.preamble and checked.append then errors.raise("%s: a preamble cannot be appended", step) end
  local encoding, implies_mark
  if checked.encoding ~= nil then
    encoding, implies_mark = require("tideway.encoding").name(step, checked.encoding)
  end
  if checked.bom and encoding and not encoding:find "^UTF%-" then
    errors.raise("%s: bom needs a Unicode encoding, and %s has no byte-order mark", step, encoding)
  end
  return {
    file = plan.file_of(path),
    build = function(builder)
      return {
        path = builder:string(path),
        encoding = builder:string(encoding),
        gzip = path:lower():find "%.gz$" ~= nil,
        bom = checked.bom or checked.bom == nil and implies_mark == true,
        append = checked.append == true,
        has_no_lines = checked.line_end == false,
      }
    end,
  }
end

return target
