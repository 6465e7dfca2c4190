-- One parameter, of a package or of the project: its declaration, and the value that it then takes.
local C = require "tideway.c"
local errors = require "tideway.errors"
local names = require "tideway.names"
local options = require "tideway.options"
local secrets = require "tideway.secrets"
local types = require "tideway.types"
local values = require "tideway.values"

local parameter = {}

---@class tideway.Parameter
---@field name string
---@field type tideway.Type
---@field pattern? string in which its text is written
---@field default? any
---@field required? boolean
---@field description? string
---@field secret? boolean
---@field env? string
---@field value? any
---@field written? string its value in written form

local FIELDS = {
  type = "string",
  default = "any",
  required = "boolean",
  description = "string",
  secret = "boolean",
  env = "string",
}

local function is_single(value) return type(value) ~= "table" and type(value) ~= "function" end

---@return tideway.Parameter
local function declare(name, given)
  local what = "parameter " .. name
  local declared = options.check(what, FIELDS, type(given) == "table" and given or { default = given })
  if not is_single(declared.default) then errors.raise("%s: the default must be a single value", what) end
  declared.name = name
  if declared.type then
    declared.type, declared.pattern = types.parse_type(given.type)
  else
    declared.type = values.type_of(declared.default)
  end
  return declared
end

---@param given any the table that tw.params takes
---@return table<string, tideway.Parameter>
function parameter.declare_all(given)
  local declared = {}
  for name, fields in pairs(options.value("params: the parameters", "table", given)) do
    if type(name) ~= "string" or not name:find "^[^=]+$" then
      errors.raise 'params: each parameter needs a name, as in { input = "sales.csv" }'
    end
    declared[name] = declare(name, fields)
  end
  return declared
end

---@return any value
---@return string? reason
local function parse(type, text, pattern)
  if type.kind == C.TW_STRING or type.kind == C.TW_BYTES then return text end
  local vector, reason = require("tideway.value.single").parse(type, text, pattern)
  if not vector then return nil, reason end
  return values.reader(type)(vector, 0)
end

---An environment variable's text. Schedulers leave unset ones empty, so that is no value either.
---@param name string?
---@return string?
function parameter.environment(name)
  local text = name and os.getenv(name)
  return text ~= "" and text or nil
end

---Raises a mistake in how a script was called: on the command line, or else by tw.call.
---@param is_child boolean?
---@param message string
function parameter.refuse(is_child, message)
  errors.throw { message = is_child and "call: " .. message or "tideway: " .. message, wrong_call = not is_child }
end

---@param declared tideway.Parameter
local function assign(declared, given, is_child)
  local name, value = declared.name, given
  if value == nil then value = parameter.environment(declared.env) end
  local is_default = value == nil
  if is_default then value = declared.default end
  if value == nil then
    if not declared.required then return end
    local how = is_child and "Pass it to tw.call" or ("Give it with --set %s=VALUE"):format(name)
    local variable = declared.env and ", or set the environment variable " .. declared.env or ""
    parameter.refuse(is_child, ("the parameter %s is required. %s%s."):format(name, how, variable))
  end
  if not is_single(value) then parameter.refuse(is_child, ("the parameter %s takes a single value"):format(name)) end

  local text = values.to_text(value) or ""
  if declared.secret then secrets.add(text) end
  if text:find "^[%w+]+://.*@" or text:find "^odbc:" then require("tideway.adapters.database.url").guard(text) end
  local parsed, reason = parse(declared.type, text, type(value) == "string" and declared.pattern or nil)
  if reason then
    local shown = declared.secret and "its value" or errors.quote(text)
    local message = ("the parameter %s is of type %s; %s is %s"):format(name, types.name(declared.type), shown, reason)
    if is_default then errors.raise("%s", message) end
    parameter.refuse(is_child, message)
  end
  declared.value, declared.written = parsed, values.to_text(parsed)
  if declared.secret and declared.written ~= text then secrets.add(declared.written) end
end

---Gives each parameter its value: the given one, or else its environment variable's, or else its default.
---@param declared table<string, tideway.Parameter>
---@param given table<string, any>
---@param is_child? boolean
function parameter.assign_all(declared, given, is_child)
  for _, name in ipairs(names.sorted_keys(declared)) do
    assign(declared[name], given[name], is_child)
  end
end

return parameter
