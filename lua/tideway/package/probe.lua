-- Learns a script's parameters without running its work. The script is followed as far as tw.params, with a stand-in
-- for everything that could write or print. This keeps honest scripts harmless; it is no defence against hostile ones.
local probe = {}

local MOST_INSTRUCTIONS = 1e6
local HARMLESS = {
  tw = "date decimal here time timestamp split",
  os = "clock date difftime getenv time",
  globals = [[_VERSION assert bit error getmetatable ipairs math next pairs rawequal rawget rawset select setmetatable
    string table tonumber tostring type unpack]],
}

local stand_in = {}
local function absorb() return stand_in end
setmetatable(stand_in, {
  __index = function(_, key) return type(key) == "string" and stand_in or nil end,
  __newindex = absorb,
  __call = function(_, _, previous) return previous ~= stand_in and stand_in or nil end, -- so a `for` over it ends
  __concat = function() return "" end,
})

local function only(list, from)
  local kept = {}
  for name in list:gmatch "%S+" do
    kept[name] = true
  end
  return setmetatable({}, {
    __index = function(_, name) return from[name] ~= nil and (kept[name] and from[name] or stand_in) or nil end,
  })
end

local function loader()
  local globals, modules = only(HARMLESS.globals, _G), { tideway = only(HARMLESS.tw, require "tideway") }
  local function run(path)
    local chunk = setfenv(assert(loadfile(path)), globals)
    jit.off(chunk, true) -- compiled loops would not be counted
    return chunk()
  end
  modules.tideway.params = function(given) coroutine.yield(given or false) end
  globals._G, globals.os, globals.dofile = globals, only(HARMLESS.os, os), run
  function globals.pcall(action, ...) return true, action(...) end
  function globals.require(name)
    local path = not modules[name] and package.searchpath(name, package.path)
    if path and not name:find "^tideway%." then modules[name] = run(path) end
    return modules[name] or stand_in
  end
  return run
end

---@param path string
---@return table<string, tideway.Parameter>? # nil if only a real run can tell
---@return string? reason
function probe.declared(path)
  local file = assert(io.open(path))
  local is_pipe = not file:seek "end"
  local source = not is_pipe and file:seek "set" and file:read "*a"
  file:close()
  if not source then return nil, "it can be read only once" end

  local thread = coroutine.create(loader())
  debug.sethook(thread, function() error("it does too much before tw.params", 0) end, "", MOST_INSTRUCTIONS)
  local ok, given = coroutine.resume(thread, path)
  debug.sethook()
  if coroutine.status(thread) == "suspended" then
    local is_sound, declared = pcall(require("tideway.package.parameter").declare_all, given)
    if is_sound then return declared end
    return nil, tostring(declared)
  end
  if not source:gsub("%-%-[^\n]*", ""):find "%.params%s*[{(]" then return {} end
  return nil, ok and "it did not reach tw.params" or tostring(given)
end

return probe
