-- What black-box specs share: a fresh folder for each test, and the real command to run in it.
local assert = require "luassert"
local lfs = require "lfs"

local support = {}

support.build = assert(os.getenv "TIDEWAY_BUILD", "run the specs with `make test` or scripts/test")

---Text as one word for the shell.
function support.quote(text) return "'" .. text:gsub("'", [['\'']]) .. "'" end

---A command for plain luajit, which needs the runtime of a sanitized engine loaded first.
support.luajit = ("LD_PRELOAD=$(ldd %s | awk '/libasan/ { print $3 }') ASAN_OPTIONS=detect_leaks=0 luajit"):format(
  support.quote(support.build .. "/bin/tideway")
)

---A file's bytes, or nil if it is not there.
function support.read(path)
  local file = io.open(path, "rb")
  if not file then return nil end
  local bytes = file:read "*a"
  file:close()
  return bytes
end

---The sorted names in a folder, hidden ones too.
function support.list(path)
  local names = {}
  for name in lfs.dir(path) do
    if name ~= "." and name ~= ".." then names[#names + 1] = name end
  end
  table.sort(names)
  return names
end

---Asserts that the text holds each of the parts.
function support.contains(text, ...)
  for _, part in ipairs { ... } do
    assert(tostring(text):find(part, 1, true), ("expected %q in:\n%s"):format(part, tostring(text)), 2)
  end
end

---A header and `count` lines made by `line(i)`.
function support.lines(header, count, line)
  local lines = { header }
  for i = 1, count do
    lines[i + 1] = line(i)
  end
  return table.concat(lines, "\n") .. "\n"
end

---Asserts that two long texts are the same, and shows only the first line at which they part.
function support.same_text(expected, actual, context)
  if expected == actual then return end
  local next_actual, number = (actual or ""):gmatch "[^\n]*\n?", 0
  for line in expected:gmatch "[^\n]*\n?" do
    number = number + 1
    assert.equal(line, next_actual(), ("%s: line %d differs"):format(context, number))
  end
  error(context .. ": no output", 2)
end

local Folder = {}
Folder.__index = Folder

function Folder:write(name, bytes)
  local parent = name:match "^(.*)/"
  if parent then lfs.mkdir(self.path .. "/" .. parent) end
  local file = assert(io.open(self.path .. "/" .. name, "wb"))
  assert(file:write(bytes))
  assert(file:close())
end

function Folder:read(name) return support.read(self.path .. "/" .. name) end
function Folder:list() return support.list(self.path) end

---Runs a shell command here, with `tideway` on the PATH. Returns { status, stdout, stderr }.
function Folder:shell(command)
  local quote = support.quote
  local stdout, stderr = self.root .. "/stdout", self.root .. "/stderr"
  local status = os.execute(
    ("cd %s && PATH=%s:$PATH timeout 120 sh -c %s </dev/null >%s 2>%s"):format(
      quote(self.path),
      quote(support.build .. "/bin"),
      quote(command),
      quote(stdout),
      quote(stderr)
    )
  )
  return {
    status = status % 256 == 0 and status / 256 or 128 + status % 128,
    stdout = support.read(stdout),
    stderr = support.read(stderr),
  }
end

---Saves a script as job.lua. `tw` is declared on its first line, so line numbers are the script's own.
function Folder:script(source) self:write("job.lua", 'local tw = require "tideway"; ' .. source) end

---Runs a script through `tideway run`.
function Folder:run(source, arguments)
  self:script(source)
  return self:shell("tideway run job.lua " .. (arguments or "--quiet"))
end

---Runs a script that must succeed, and returns its standard output.
function Folder:succeeds(source, arguments)
  local result = self:run(source, arguments)
  assert(result.status == 0, ("exit status %d:\n%s"):format(result.status, result.stderr), 2)
  return result.stdout
end

---Runs a script that must fail with a message that holds each of the parts, and returns the message.
function Folder:fails(source, ...)
  local result = self:run(source)
  assert(result.status == 1, ("exit status %d, not 1:\n%s%s"):format(result.status, result.stdout, result.stderr), 2)
  support.contains(result.stderr, ...)
  return result.stderr
end

---The CSV text of a stream, given as a Lua expression.
function Folder:csv(stream) return self:succeeds(stream .. ':write_csv "-"; tw.run()') end

---A folder that is new and empty for each test: `local folder = support.folder(before_each, after_each)`.
function support.folder(before_each, after_each)
  local folder = setmetatable({}, Folder)
  before_each(function()
    local mktemp = assert(io.popen "mktemp -d -t tideway-spec.XXXXXX")
    folder.root = assert(mktemp:read "*l")
    mktemp:close()
    folder.path = folder.root .. "/work"
    assert(lfs.mkdir(folder.path))
  end)
  after_each(function() os.execute("rm -rf " .. support.quote(folder.root)) end)
  return folder
end

return support
