-- Runs once, before any spec.
local ffi = require "ffi"

ffi.cdef [[
  int setenv(const char *name, const char *value, int overwrite);
  int unsetenv(const char *name);
]]

-- Only this process needs a preloaded sanitizer. The command links its own, and there it can look for leaks too.
ffi.C.unsetenv "LD_PRELOAD"
ffi.C.setenv("ASAN_OPTIONS", "exitcode=99", 1)
