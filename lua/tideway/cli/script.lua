-- Runs a user's script, and turns whatever it raises into a message and an exit status.
local errors = require "tideway.errors"

local script = {}

---@param folder string
---@return string
local function search_path(folder) return ("%s/?.lua;%s/?/init.lua;"):format(folder, folder) end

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

---Calls `action`, and shows what it raises.
---@param action fun()
---@return integer status
function script.protect(action)
  local ok, message = xpcall(function()
    action()
    local flushed, reason = io.stdout:flush()
    if not flushed then error("cannot write to standard output: " .. reason, 0) end
  end, errors.with_traceback)
  if ok then return 0 end
  io.stdout:flush()
  io.stderr:write(tostring(message), "\n")
  return 1
end

---@param path string
---@param prepare fun() called before the script; may raise as the script may
---@return integer status
function script.run(path, prepare)
  return script.protect(function()
    local chunk, problem = loadfile(path)
    if not chunk then error(problem, 0) end
    -- Our own modules stay first, so that a script named tideway.lua does not stand in for them.
    local modules = assert(package.searchpath("tideway.errors", package.path)):match "^(.*)/tideway/"
    package.path = search_path(modules) .. search_path(path:match "^(.*)/" or ".") .. package.path
    prepare()
    chunk()
    require("tideway.plan").assert_nothing_waiting()
  end)
end

return script
