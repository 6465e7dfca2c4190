local lfs = require "lfs"
local support = require "spec.support"

describe("installing", function()
  local folder = support.folder(before_each, after_each)

  local function output_of(command)
    local result = folder:shell(command)
    assert.equal(0, result.status, result.stderr)
    return result.stdout
  end

  local function make(arguments)
    local project, build = support.quote(lfs.currentdir()), support.quote(support.build)
    output_of(("MAKEFLAGS= make -s -C %s BUILD=%s %s"):format(project, build, arguments))
  end

  before_each(function()
    folder:write("in.csv", "A\n1\n")
    folder:script 'tw.read_csv("in.csv", { columns = { "A int" } }):derive("B = A + 1"):write_csv "-"; tw.run()'
  end)

  it("gives a command, and a module for plain luajit, that need nothing of the checkout", function()
    make 'install-built PREFIX="/opt/my tools" DESTDIR="$PWD/stage"'
    output_of "mv 'stage/opt/my tools' p"
    assert.equal("A,B\n1,2\n", output_of "env -u LUA_PATH -u LUA_CPATH p/bin/tideway run job.lua -q")
    local paths = "LUA_PATH='p/share/lua/5.1/?.lua;p/share/lua/5.1/?/init.lua' LUA_CPATH='p/lib/lua/5.1/?.so'"
    assert.equal("A,B\n1,2\n", output_of(paths .. " " .. support.luajit .. " job.lua"))
    support.contains(folder:read "p/share/lua/5.1/tideway/annotations/tideway/adapters/csv/read.lua", "---@param")
    support.contains(folder:read "p/share/man/man1/tideway.1", ".TH TIDEWAY")
  end)

  it("packs a deb that declares its libraries", function()
    make 'deb-built DEB_FOLDER="$PWD"'
    assert.equal(require "tideway.version" .. "\n", output_of "dpkg-deb -f tideway_*.deb Version")
    support.contains(output_of "dpkg-deb -f tideway_*.deb Depends", "luajit", "libicu", "libcsv", "libpq", "libsqlite3")
    output_of "dpkg-deb -x tideway_*.deb root && test -f root/usr/lib/*/lua/5.1/tideway/engine.so"
    assert.equal("A,B\n1,2\n", output_of "env -u LUA_PATH -u LUA_CPATH root/usr/bin/tideway run job.lua -q")
  end)
end)
