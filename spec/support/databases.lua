-- Real databases for specs. Servers start on first need, and scripts/test stops them all when it ends.
local busted = require "busted"
local lfs = require "lfs"
local support = require "spec.support"

local root = assert(os.getenv "TIDEWAY_DATABASES", "run the specs with `make test` or scripts/test")
local script = lfs.currentdir() .. "/scripts/databases"

local databases = {}

local function command(...)
  local words = { support.quote(script) }
  for i, word in ipairs { ... } do
    words[i + 1] = support.quote(word)
  end
  return table.concat(words, " ")
end

local function run(...)
  local output = root .. "/output"
  assert(os.execute(("%s >%s 2>&1"):format(command(...), support.quote(output))) == 0, support.read(output))
  return (support.read(output):gsub("\n$", ""))
end

local paths = 0
local function new_path()
  repeat -- busted loads this module anew for each spec file
    paths = paths + 1
  until not lfs.attributes(root .. "/" .. paths) and not lfs.attributes(root .. "/" .. paths .. ".db")
  return root .. "/" .. paths
end

---A kind has a `name`, and `fresh()` gives the URL of a new empty database. `sql(text)` runs the server's own client as
---its administrator, outside any fresh database, and returns what it prints.
local function served(name, folder)
  return {
    name = name,
    fresh = function() return run("url", folder, name) end,
    sql = function(text)
      return run("client", folder, name == "odbc" and "postgres" or name, name == "mysql" and "-e" or "-c", text)
    end,
  }
end

databases.sqlite = { name = "sqlite", fresh = function() return "sqlite:" .. new_path() .. ".db" end }
databases.postgres = served("postgres", root)
databases.mysql = served("mysql", root)
databases.odbc = served("odbc", root)

---Calls `body(kind)` in a describe block for each kind of database.
function databases.each(body)
  for _, name in ipairs { "sqlite", "postgres", "mysql", "odbc" } do
    if lfs.attributes("adapters/" .. name) then busted.describe("on " .. name, function() body(databases[name]) end) end
  end
end

---A kind with a running server of its own. `kill()` ends it as a crash would, and `kill_command` does so from a shell.
---`start()` brings it back with its data and port. With `tls`, `certificate` is the file that vouches for 127.0.0.1.
function databases.private(name, options)
  local folder, server = new_path(), name == "odbc" and "postgres" or name
  local tls = options and options.tls
  local kind = served(name, folder)
  kind.certificate = tls and ("%s/%s/certificate.pem"):format(folder, server) or nil
  kind.kill_command = command("stop", folder)
  function kind.kill() run("stop", folder) end
  function kind.start() run("start", folder, server, tls and "tls" or "plain") end
  kind.start()
  return kind
end

return databases
