-- The fuzzer starts from the specs' own inputs. This runs spec files with a folder that only takes notes, and with
-- assertions that always hold, so each new spec is a new seed.
local seeds = {}

local function nothing() end
local anything = {}
setmetatable(anything, {
  __index = function() return anything end,
  __call = function(_, first) return first end,
})
package.loaded.luassert = anything

local support = require "spec.support"
local xls, xlsx = require "spec.support.xls", require "spec.support.xlsx"

local LARGEST_FILE = 100000

---What went into each container, by its bytes: the parts of a zip, or the stream of a compound file.
seeds.contents = {}
seeds.zip, seeds.compound = xlsx.zip, xls.compound

local function noting(pack)
  return function(content, ...)
    local bytes = pack(content, ...)
    seeds.contents[bytes] = content
    return bytes
  end
end
xlsx.zip, xls.compound = noting(xlsx.zip), noting(xls.compound)

---The files that were in the folder at each command of some specs.
---@param pattern string spec files, for the shell
---@return table<string, string>[] # bytes by name
function seeds.of(pattern)
  local found, files, preparations = {}, {}, {}
  local folder = support.folder(nothing, nothing)
  function folder.write(_, name, bytes) files[name] = #bytes <= LARGEST_FILE and not name:find "/" and bytes or nil end
  function folder.read() return "" end
  function folder.shell()
    found[#found + 1] = {}
    for name, bytes in pairs(files) do
      found[#found][name] = bytes
    end
    return { status = 0, stdout = "", stderr = "" }
  end
  support.folder = function() return folder end

  local busted = setmetatable({ assert = anything, os = {}, io = {}, after_each = nothing }, {
    __index = _G,
  })
  function busted.before_each(prepare) preparations[#preparations + 1] = prepare end
  function busted.describe(_, body)
    local outer = preparations
    preparations = { unpack(outer) }
    body()
    preparations = outer
  end
  function busted.it(_, body)
    files = {}
    for _, prepare in ipairs(preparations) do
      pcall(prepare)
    end
    pcall(body) -- it may stumble over the empty output
  end
  local listing = assert(io.popen("ls " .. pattern))
  for path in listing:lines() do
    setfenv(assert(loadfile(path)), busted)()
  end
  listing:close()
  return found
end

return seeds
