-- Runs once, before any spec.
local ffi = require "ffi"

ffi.cdef [[
  int setenv(const char *name, const char *value, int overwrite);
  int unsetenv(const char *name);
]]

-- Only this process needs a preloaded sanitizer. The command links its own, and there it can look for leaks too.
ffi.C.unsetenv "LD_PRELOAD"
-- Its leak checker crashes on the thread-local variables of a library that was loaded late, unless it leaves them
-- alone.
ffi.C.setenv("ASAN_OPTIONS", "exitcode=99:intercept_tls_get_addr=0", 1)
ffi.C.setenv("LSAN_OPTIONS", "print_suppressions=0:suppressions=" .. os.getenv "PWD" .. "/spec/support/leaks.txt", 1)
