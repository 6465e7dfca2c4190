-- Tries one target's cases in this process, for some seconds. Each case is on disk in FOLDER/case before it runs, so
-- that it outlives a crash. Any exit status but 0 is a finding.
-- usage: scripts/luajit scripts/fuzz/worker.lua TARGET SEED SECONDS FOLDER
local errors = require "tideway.errors"
local ffi = require "ffi"
local lfs = require "lfs"
local tw = require "tideway"

local target, seed, seconds, folder = unpack(arg)
local deadline = os.time() + tonumber(seconds)
local LONGEST_CASE, CASES_PER_COLLECTION = 60, 20

ffi.cdef "unsigned alarm(unsigned seconds);"

local function write(path, bytes)
  local file = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  assert(file:close())
end

local function clear(path)
  for name in lfs.dir(path) do
    if name ~= "." and name ~= ".." then
      if lfs.symlinkattributes(path .. "/" .. name, "mode") == "directory" then clear(path .. "/" .. name) end
      os.remove(path .. "/" .. name)
    end
  end
end

---Whether the action succeeds. An error that is not Tideway's own ends the process.
local function succeeds(action)
  local ok, problem = xpcall(
    action,
    function(raised) return errors.is(raised) and raised or debug.traceback(raised) end
  )
  if not ok and not errors.is(problem) then error(problem, 0) end
  return ok
end

local function run_job()
  local ok = succeeds(assert(loadfile "job.lua"))
  if not ok then pcall(tw.run) end -- so that no destination waits for the next case
  return ok
end

-- The command would print a raw error and go on, so it is given a stricter guard.
require("tideway.cli.script").protect = function(action) return succeeds(action) and 0 or 1 end

---What the importer writes must compile. It is never run, for a package can start programs.
local function import_package()
  local status = require("tideway.cli.import").execute { packages = { "Package.dtsx" }, output = "out" }
  if status == 1 then return false end
  assert(loadfile "out/Package.lua")
  assert(loadfile "out/tideway.project.lua")
  return true
end

local make = assert(require("scripts.fuzz.targets")[target], "there is no target " .. target)()
math.randomseed(tonumber(seed))
assert(lfs.chdir(folder .. "/case"))
local tally = assert(io.open("../tally", "a"))
tally:setvbuf "no"

repeat
  for _ = 1, CASES_PER_COLLECTION do
    local files = make()
    clear "."
    for name, bytes in pairs(files) do
      write(name, bytes)
    end
    ffi.C.alarm(LONGEST_CASE)
    tally:write((files["job.lua"] and run_job or import_package)() and "+" or "-")
  end
  collectgarbage()
until os.time() >= deadline
