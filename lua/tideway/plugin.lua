-- Loads an adapter that is a library of its own, so that only the jobs which use it pay for its dependencies.
local ffi = require "ffi"

require "tideway.c"

local loaded = {}

---@param name string its folder in adapters/
---@return table<string, any> # its C functions
return function(name)
  if not loaded[name] then
    ffi.cdef(require("tideway.adapters." .. name .. ".declarations"))
    loaded[name] = ffi.load(assert(package.searchpath("tideway." .. name, package.cpath)), true)
  end
  return loaded[name]
end
