-- write_json.
local C = require "tideway.c"
local errors = require "tideway.errors"
local json = require "tideway.json"
local options = require "tideway.options"
local plan = require "tideway.plan"
local target = require "tideway.target"
local values = require "tideway.adapters.json.values"

---@class tideway.Stream
local Stream = {}

---@class tideway.WriteJsonOptions: tideway.TargetOptions
---@field lines? boolean JSON Lines, and not an array; by default for .jsonl and .ndjson
---@field nested? boolean a name such as "address.city" makes an object

---@type tideway.OptionKinds
local OPTIONS = { lines = "boolean", nested = "boolean" }
for name, kind in pairs(target.OPTIONS) do
  OPTIONS[name] = kind
end

-- An object is a list of members, each with a column or else an object itself, in the order of their first columns.
local function shape_of(schema, nested)
  local root = { by_key = {} }
  for place, column in ipairs(schema) do
    local object = root
    for key, dot in (column.name .. "\0"):gmatch(nested and "([^.%z]*)([.%z])" or "(%Z*)(%z)") do
      local member = object.by_key[key]
      if not member then
        member = { key = key, by_key = {}, first = column.name, column = dot ~= "." and place or nil }
        object.by_key[key], object[#object + 1] = member, member
      elseif member.column or dot ~= "." then
        local one, other = errors.quote(member.first), errors.quote(column.name)
        errors.raise("write_json: %s and %s make %s both a value and an object; rename one", one, other, key)
      end
      object = member
    end
  end
  return root
end

-- Adds a slot for each column. Takes and returns the text that is due before the next value.
local function lay_out(object, slots, due)
  due = due .. "{"
  for i, member in ipairs(object) do
    due = due .. (i > 1 and "," or "") .. json.quote(member.key) .. ":"
    if member.column then
      slots[#slots + 1], due = { column = member.column, before = due }, ""
    else
      due = lay_out(member, slots, due)
    end
  end
  return due .. "}"
end

local check_call = options.for_file("write_json", OPTIONS)

---Writes a JSON array or JSON Lines, which appears when the whole run has succeeded. "-" is standard output.
---@param path_or_file string|tideway.File
---@param given? tideway.WriteJsonOptions
---@return tideway.Destination
function Stream:write_json(path_or_file, given)
  local path, checked = check_call(path_or_file, given)
  local is_lines = checked.lines or checked.lines == nil and values.is_named_lines(path)
  if checked.append and not is_lines then
    errors.raise "write_json: an array cannot be appended to; set lines = true"
  end
  local file, slots = target.declare("write_json", path, checked), {}
  local ending = lay_out(shape_of(self.schema, checked.nested), slots, is_lines and "" or ",\n")
  local function build(step, builder)
    local fields = {
      target = file.build(builder),
      is_lines = is_lines,
      slots = builder:array("tw_json_slot", slots, function(s) return { s.column - 1, builder:text(s.before) } end),
      ending = builder:text(ending .. (is_lines and "\n" or "")),
    }
    return C.tw_json_writer_init(step, builder:struct("tw_json_writing", fields), builder.error)
  end
  return plan.add_destination {
    kind = "write_json",
    inputs = { self },
    reads = self.schema,
    file = file.file,
    appends = checked.append,
    build = build,
  }
end

return Stream
