-- Compiles a module to bytecode, which loads faster. It keeps its line numbers, and is known in messages as
-- "[tideway]/NAME", by which tideway.errors tells our frames from the user's wherever the build is moved to.
-- usage: luajit precompile.lua SOURCE NAME > TARGET
local source, name = ...
local text = assert(io.open(source)):read "*a"
assert(io.stdout:write(string.dump(assert(load(text, "@[tideway]/" .. name)))))
assert(io.stdout:flush())
