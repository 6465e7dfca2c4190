-- What `tideway run FILE --help` says of the script's parameters.
local names = require "tideway.names"
local types = require "tideway.types"
local values = require "tideway.values"

local parameters = {}

---@param declared tideway.Parameter
---@return string
local function facts_of(declared)
  local facts, default = {}, values.to_text(declared.default)
  if default and not declared.secret then
    require("tideway.adapters.database.url").guard(default)
    default = type(declared.default) == "boolean" and default:lower() or default
    facts[1] = "default: " .. (default == "" and '""' or require("tideway.secrets").hide(default))
  elseif not default then
    facts[1] = declared.required and "required" or "optional"
  end
  facts[#facts + 1] = declared.secret and "secret" or nil
  facts[#facts + 1] = declared.env and "from $" .. declared.env
  return ("%s(%s)"):format(declared.description and declared.description .. " " or "", table.concat(facts, "; "))
end

local function section(path, declared)
  local lines, sorted, widest = { ("Parameters of %s:"):format(path) }, names.sorted_keys(declared), 0
  for _, name in ipairs(sorted) do
    widest = math.max(widest, #name)
  end
  for i, name in ipairs(sorted) do
    local one = declared[name]
    local type = one.pattern and ("%s(%s)"):format(types.name(one.type), one.pattern) or types.name(one.type)
    lines[i + 1] = ("   %s%s  %-9s  %s"):format(name, (" "):rep(widest - #name), type, facts_of(one))
  end
  return sorted[1] and table.concat(lines, "\n") or path .. " has no parameters."
end

---@param path string
---@return string
function parameters.describe(path)
  local declared, reason = require("tideway.package.probe").declared(path)
  local text = declared and section(path, declared)
    or ("The parameters of %s cannot be listed: %s"):format(path, reason)
  local project = require("tideway.package.project").of(path)
  return next(project.params) and text .. "\n\n" .. section(project.path, project.params) or text
end

return parameters
