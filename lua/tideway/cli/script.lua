-- Runs a user's script, and turns whatever it raises into a message and an exit status.
local C = require "tideway.c"
local errors = require "tideway.errors"
local events = require "tideway.events"
local session = require "tideway.session"

local script = {}

---@param folder string
---@return string
local function search_path(folder) return ("%s/?.lua;%s/?/init.lua;"):format(folder, folder) end

---@param path string
local function find_modules_beside(path)
  -- Our own modules stay first, so that a script named tideway.lua does not stand in for them.
  local modules = assert(package.searchpath("tideway.errors", package.path)):match "^(.*)/tideway/"
  package.path = search_path(modules) .. search_path(path:match "^(.*)/" or ".") .. package.path
end

---@param path string
---@return string? path
---@return string? problem
function script.check_readable(path)
  local file, problem = io.open(path)
  if not file then return nil, "cannot read " .. problem end
  local _, unreadable = file:read(0)
  file:close()
  if unreadable then return nil, ("cannot read %s: %s"):format(path, unreadable) end
  return path
end

local function to_assignment(text)
  local name, value = text:match "^([^=]+)=(.*)$"
  if name then return { name, value } end
  return nil, "--set takes NAME=VALUE"
end

---Declares what every command that runs a script takes.
---@param command table
function script.declare(command)
  command:argument("file", "The Lua script."):convert(script.check_readable)
  command:option("--set", "Give a parameter its value."):argname("NAME=VALUE"):count("*"):convert(to_assignment)
end

local FAILED, WRONG_CALL = 1, 2

local function attempt(action)
  return xpcall(function()
    action()
    local flushed, reason = io.stdout:flush()
    if not flushed then error("cannot write to standard output: " .. reason, 0) end
  end, errors.with_traceback)
end

---Shows why a script failed. A log takes this over.
---@param message string
function script.complain(message) io.stderr:write(message, "\n") end

local function status_of(ok, problem)
  if ok then return 0 end
  io.stdout:flush()
  script.complain(require("tideway.secrets").hide(tostring(problem)))
  return errors.is(problem) and problem.wrong_call and WRONG_CALL or FAILED
end

---Calls `action`, and shows what it raises.
---@param action fun()
---@return integer status
function script.protect(action) return status_of(attempt(action)) end

---Lists a script's parameters.
---@param path string
---@return integer status
function script.describe(path)
  return script.protect(function()
    local _, problem = script.check_readable(path)
    if problem then errors.throw { message = "tideway: " .. problem, wrong_call = true } end
    find_modules_beside(path)
    print(require("tideway.cli.parameters").describe(path))
  end)
end

---@param options { file: string, set: string[][] }
---@param prepare fun() called before the script; may raise as the script may
---@return integer status
function script.run(options, prepare)
  local path, started = options.file, C.tw_clock()
  session.script = path
  for _, assignment in ipairs(options.set) do
    session.given[assignment[1]] = assignment[2]
  end
  local ok, problem = attempt(function()
    find_modules_beside(path)
    prepare()
    require("tideway.cli.dropped").attach()
    events.emit("script_started", path)
    require("tideway.package.params").begin()
    local chunk, mistake = loadfile(path)
    if not chunk then error(mistake, 0) end
    getfenv(chunk).tonumber = require "tideway.value.tonumber"
    chunk()
    require("tideway.plan").assert_nothing_waiting()
    events.emit "script_succeeded"
  end)
  local status = status_of(ok, problem)
  local outcome = { ok = ok, problem = problem, path = path, seconds = C.tw_clock() - started }
  return math.max(status, script.protect(function() events.emit("script_finished", outcome) end))
end

return script
