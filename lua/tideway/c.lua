-- The C engine, as an FFI namespace. Its declarations are the marked parts of the C headers.
local ffi = require "ffi"

---@class ffi.cdata*
---@field [string|integer] any

ffi.cdef(require "tideway.declarations")

---@type table<string, any>
local C = ffi.load(assert(package.searchpath("tideway.engine", package.cpath)), true)
return C
