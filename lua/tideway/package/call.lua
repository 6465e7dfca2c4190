-- tw.call: SSIS's Execute Package Task.
local errors = require "tideway.errors"
local options = require "tideway.options"
local params = require "tideway.package.params"
local plan = require "tideway.plan"
local session = require "tideway.session"

local DEEPEST = 50

local function pack(...) return { n = select("#", ...), ... } end

local function run(chunk)
  params.begin()
  local results = pack(chunk())
  plan.assert_nothing_waiting()
  params.finish()
  return results
end

---@class tideway
local tw = {}

---Runs the script that lies at this path beside the caller, with these parameters, and returns what it returns.
---@param script string
---@param given? table<string, any>
---@return any ...
function tw.call(script, given)
  options.value("call: the script", "path", script)
  for name in pairs(options.value("call: the parameters", "table", given or {})) do
    options.value("call: a parameter's name", "string", name)
  end
  local caller, node = params.running(), plan.waiting()[1]
  if node then
    errors.raise("call runs at once, but the %s at %s is still waiting. Call tw.run() first.", node.kind, node.where)
  end
  if #session.call_path == DEEPEST then
    errors.raise("call: packages are nested more than %d deep. Does %s call itself?", DEEPEST, script)
  end
  local folder = script:sub(1, 1) ~= "/" and caller.path:match "^.*/" or ""
  local path = folder .. script
  local chunk, mistake = loadfile(path)
  if not chunk then return errors.raise("call: %s", mistake) end

  local where = errors.where()
  params.enter { path = path, given = given or {}, is_child = true }
  session.calls[path] = (session.calls[path] or 0) + 1
  table.insert(session.call_path, path .. " " .. session.calls[path])
  local ok, results = xpcall(run, errors.with_traceback, chunk)
  table.remove(session.call_path)
  params.enter(caller)
  if ok then return unpack(results, 1, results.n) end
  plan.take_waiting() -- what the child left must not run with the caller's next destinations
  if errors.is(results) and not results.where and where then
    results.where, results.message = where, where .. ": " .. results.message
  end
  error(results, 0)
end

return tw
