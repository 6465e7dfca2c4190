-- profile: a destination that describes its rows.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"
local gather = require "tideway.profile.gather"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"

---@class tideway.Stream
local Stream = {}

---@class tideway.ProfileOptions
---@field columns? tideway.Phrases by default all
---@field keys? tideway.Phrases candidate keys, such as "OrderId, Line"
---@field dependencies? tideway.Phrases such as "Zip -> City"
---@field inclusion? { on: tideway.Phrases?, columns: tideway.Phrases?, within: tideway.Stream }[]

---@class tideway.Node
---@field profile? table what a profile found, once it has run

local OPTIONS = { columns = "phrases", keys = "phrases", dependencies = "phrases", inclusion = "table" }
local FORMATS = { json = "json", html = "html", htm = "html", txt = "table" }

local function format_of(path)
  if path == "-" or path:find "^/dev/[^/]*$" then return "table" end
  return FORMATS[path:lower():match "%.(%w+)$"]
    or errors.raise('profile: the path must end in .html, .json or .txt, or be "-", not %s', errors.quote(path))
end

local function places_of(schema, list)
  local places, seen = {}, {}
  for _, phrase in ipairs(list or { "*" }) do
    local name, bracketed = phrases.name(phrase)
    for _, place in ipairs((names.match(schema, name, "profile", { literal = bracketed }))) do
      if not seen[place] then places[#places + 1] = place end
      seen[place] = true
    end
  end
  return places
end

-- The steps that were declared for a check are no business of the report.
local function make_internal(node, after)
  if node.id <= after or node.internal then return end
  node.internal = true
  for _, input in ipairs(node.inputs) do
    make_internal(input.node, after)
  end
end

---Writes a profile as HTML or JSON, by the path's ending. With "-" or no path it prints a table.
---@param path? string
---@param given? tideway.ProfileOptions
---@return tideway.Destination
function Stream:profile(path, given)
  if type(path) == "table" and not given then
    path, given = nil, path
  end
  path = options.value("profile: the path", "path", path or "-") --[[@as string]]
  local format, checked = format_of(path), options.check("profile", OPTIONS, given)
  local inclusions = checked.inclusion and checked.inclusion.within and { checked.inclusion } or checked.inclusion
  local requests =
    { keys = checked.keys or {}, dependencies = checked.dependencies or {}, inclusions = inclusions or {} }
  local gathered, figures = gather.columns(self, places_of(self.schema, checked.columns))
  local inputs, checks = { self, gathered }, {}
  for _, part in ipairs(names.sorted_keys(requests)) do
    for _, request in ipairs(requests[part]) do
      local check = require("tideway.profile.gather_checks")[part](self, request)
      checks[#checks + 1] = { part = part, result = check.result }
      for _, input in ipairs(check.inputs) do
        make_internal(input.node, gathered.node.id)
        inputs[#inputs + 1] = input
      end
    end
  end
  local node = { kind = "profile", inputs = inputs, file = plan.file_of(path) }
  function node.build(step, builder)
    function node.close(ok)
      if not ok then return end
      local rows = tonumber(step.rows_read) --[[@as integer]]
      local profile = { version = 1, source = plan.source_name(self), rows = rows, columns = figures(rows) }
      profile.keys, profile.dependencies, profile.inclusions = {}, {}, {}
      for _, check in ipairs(checks) do
        table.insert(profile[check.part], check.result(rows))
      end
      node.profile = profile
      local text = require("tideway.profile.render")[format](profile)
      if C.tw_document_write(step, text, #text, builder.error) then return end
      errors.throw { where = node.where, message = "profile: " .. ffi.string(builder.error.reason) }
    end
    return C.tw_document_init(step, builder:string(path), builder.error)
  end
  return plan.add_destination(node)
end

return Stream
