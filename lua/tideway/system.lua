-- The System namespace of variables.
local ffi = require "ffi"
local errors = require "tideway.errors"
local types = require "tideway.types"

ffi.cdef "int gethostname(char *name, size_t size); void arc4random_buf(void *bytes, size_t size);"

local function machine_name()
  local name = ffi.new "char[256]"
  ffi.C.gethostname(name, 255)
  return ffi.string(name)
end

local function random_guid()
  local bytes = ffi.new "uint16_t[8]"
  ffi.C.arc4random_buf(bytes, 16)
  local version, variant = 0x4000 + bytes[3] % 0x1000, 0x8000 + bytes[4] % 0x4000
  return ("{%04X%04X-%04X-%04X-%04X-%04X%04X%04X}"):format(
    bytes[0],
    bytes[1],
    bytes[2],
    version,
    variant,
    bytes[5],
    bytes[6],
    bytes[7]
  )
end

local function text(written) return { type = types.STRING, written = written } end

local started = { type = types.TIMESTAMP, written = os.date("%Y-%m-%d %H:%M:%S", require("tideway.session").started) }
local script = (errors.where() or ""):match "([^/]*):%d+$" or ""

return {
  StartTime = started,
  ContainerStartTime = started,
  MachineName = text(machine_name()),
  UserName = text(os.getenv "USER" or os.getenv "LOGNAME" or ""),
  PackageName = text((script:gsub("%.lua$", ""))),
  ExecutionInstanceGUID = text(random_guid()),
}
