-- tw.exec: runs another program.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local errors = require "tideway.errors"
local options = require "tideway.options"
local plan = require "tideway.plan"
local session = require "tideway.session"

local CALL = "tw.exec"
local OPTIONS = { allow = "any", capture = "boolean", env = "table", folder = "path", timeout = "number" }
local SIGNALLED, SHOWN_BYTES = 128, 2000

---@class tideway.ExecOptions
---@field allow? true|integer[] the exit statuses besides 0 that are no failure; true for all
---@field capture? boolean
---@field env? table<string, string|number>
---@field folder? string
---@field timeout? number seconds

---@class tideway.ExecResult
---@field status integer
---@field stdout? string
---@field stderr? string

local function word(what, value)
  if type(value) == "number" and value % 1 == 0 then return ("%.0f"):format(value) end
  if type(value) == "number" or type(value) == "cdata" or type(value) == "table" and getmetatable(value) then
    return (tostring(value):gsub("U?LL$", ""))
  end
  if options.value(CALL .. ": " .. what, "string", value):find "%z" then
    errors.raise("%s: %s holds a zero byte", CALL, what)
  end
  return value
end

local function arguments_of(command)
  if type(command) ~= "table" or command[1] == nil then
    errors.raise('%s takes a list, such as { "gzip", "-9", path }. It uses no shell.', CALL)
  end
  local arguments = {}
  for key in pairs(command) do
    if type(key) ~= "number" then errors.raise("%s: give %s in a second table, after the list", CALL, key) end
  end
  for i = 1, table.maxn(command) do
    arguments[i] = word("argument " .. i, command[i])
  end
  return arguments
end

local function variables_of(env)
  local variables = {}
  for name, value in pairs(env or {}) do
    if type(name) ~= "string" or not name:find "^[^=%z]+$" then
      errors.raise("%s: env takes { NAME = value }", CALL)
    end
    variables[#variables + 1] = name .. "=" .. word(name, value)
  end
  return variables
end

local function allowed_statuses(allow)
  local allowed = { [0] = true }
  if type(allow) == "boolean" then return allow or allowed end
  for _, status in ipairs(type(allow) == "table" and allow or { allow }) do
    allowed[options.value(CALL .. ": a status in allow", "count", status)] = true
  end
  return allowed
end

local function null_ended(builder, words)
  local list = builder:zeroed("const char *", #words + 1)
  for i, text in ipairs(words) do
    list[i - 1] = builder:string(text)
  end
  return list
end

---@return { result: tideway.ExecResult, cause: string? }
local function launch(builder, arguments, variables, given)
  local process = builder:struct("tw_process", {
    arguments = null_ended(builder, arguments),
    variables = null_ended(builder, variables),
    folder = builder:string(given.folder),
    timeout = given.timeout,
    capture = given.capture,
  })
  if not C.tw_process_run(builder.arena, process, builder.error) then
    local place = given.folder and " in the folder " .. given.folder or ""
    return { result = {}, cause = ("cannot be run%s: %s"):format(place, ffi.string(builder.error.reason)) }
  end
  local result = { status = process.signal > 0 and SIGNALLED + process.signal or process.status }
  for i, name in ipairs(given.capture and { "stdout", "stderr" } or {}) do
    result[name] = ffi.string(process.captured[i - 1].bytes, process.captured[i - 1].size)
  end
  return {
    result = result,
    cause = process.timed_out and ("was stopped after %g seconds"):format(given.timeout) or nil,
  }
end

---Runs a program, and raises unless it succeeds.
---@param command (string|number)[] the program and its arguments
---@param given? tideway.ExecOptions
---@return tideway.ExecResult
local function exec(command, given)
  local arguments, checked = arguments_of(command), options.check(CALL, OPTIONS, given)
  local variables, allowed = variables_of(checked.env), allowed_statuses(checked.allow)
  if checked.timeout and checked.timeout <= 0 then errors.raise("%s: timeout must be more than 0 seconds", CALL) end
  plan.refuse_waiting(CALL)
  if session.rehearsal then
    session.skipped(CALL)
    return { status = 0, stdout = checked.capture and "" or nil, stderr = checked.capture and "" or nil }
  end
  local outcome = Builder.briefly(function(builder) return launch(builder, arguments, variables, checked) end)
  local result = outcome.result
  if not outcome.cause and (allowed == true or allowed[result.status]) then return result end
  -- The arguments are left out, as one may be a password.
  local said = require("tideway.secrets").hide(result.stderr or ""):sub(-SHOWN_BYTES):match "^[\128-\191]*(.-)%s*$"
  local cause = outcome.cause or ("ended with status %d"):format(result.status)
  return errors.raise("%s: %s %s%s", CALL, errors.quote(arguments[1]), cause, said ~= "" and ":\n" .. said or "")
end

return { exec = exec }
