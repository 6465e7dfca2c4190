-- write_fixed.
local C = require "tideway.c"
local errors = require "tideway.errors"
local layout = require "tideway.adapters.fixed.layout"
local options = require "tideway.options"
local plan = require "tideway.plan"
local printing = require "tideway.printing"
local target = require "tideway.target"
local types = require "tideway.types"

---@class tideway.Stream
local Stream = {}

---@class tideway.WriteFixedOptions: tideway.PrintingOptions, tideway.TargetOptions
---@field widths integer[] in characters; a last one that is 0 or left out is not padded
---@field header? boolean
---@field line_end? "\n"|"\r\n"|"\r"|false

local OPTIONS = printing.with_options {
  widths = "table!",
  preamble = "string",
  header = "boolean",
  line_end = { "\n", "\r\n", "\r", false },
}
for name, kind in pairs(target.OPTIONS) do
  OPTIONS[name] = kind
end

local function header_of(schema, widths)
  local cells = {}
  for i, column in ipairs(schema) do
    local name = column.name
    local spare = widths[i] > 0 and widths[i] - C.tw_utf8_length(name, #name) or 0
    if spare < 0 or name:find "[\r\n]" then
      errors.raise(
        "write_fixed: the name %s does not fit its field of %d characters; rename it",
        errors.quote(name),
        widths[i]
      )
    end
    cells[i] = types.is_number(column.type) and (" "):rep(spare) .. name or name .. (" "):rep(spare)
  end
  return table.concat(cells)
end

local check_call = options.for_file("write_fixed", OPTIONS)

---Writes a file whose fields have fixed widths. A value that does not fit is a row error. "-" is standard output.
---@param path_or_file string|tideway.File
---@param given tideway.WriteFixedOptions
---@return tideway.Destination
function Stream:write_fixed(path_or_file, given)
  local path, checked = check_call(path_or_file, given)
  local fields = layout.of("write_fixed", checked, #self.schema)
  local line_end = checked.line_end == false and "" or checked.line_end or "\n"
  local header = checked.header and header_of(self.schema, fields.widths) .. line_end or ""
  local printers = printing.printers("write_fixed", self.schema, checked)
  local file = target.declare("write_fixed", path, checked)
  return plan.add_destination {
    kind = "write_fixed",
    inputs = { self },
    sides = { plan.errors_of(self.schema) },
    reads = self.schema,
    file = file.file,
    appends = checked.append,
    build = function(step, builder)
      local writing = {
        target = file.build(builder),
        layout = layout.build(builder, fields),
        header = builder:text((checked.preamble or "") .. header),
        line_end = builder:text(line_end),
        printers = printers(builder),
      }
      return C.tw_fixed_writer_init(step, builder:struct("tw_fixed_writing", writing), builder.error)
    end,
  }
end

return Stream
