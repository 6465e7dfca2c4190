local support = require "spec.support"

describe("the command line", function()
  local folder = support.folder(before_each, after_each)

  it("tells its version", function()
    local expected = { status = 0, stdout = "tideway " .. require "tideway.version" .. "\n", stderr = "" }
    assert.same(expected, folder:shell "tideway --version")
  end)

  it("gives each command an example in its help, and a part of the man page and of the manual", function()
    local page = folder:shell("cat " .. support.quote(support.build .. "/share/man/man1/tideway.1")).stdout
    local commands = require("tideway.cli").parser()._commands
    assert.is_true(#commands > 5)
    for _, command in ipairs(commands) do
      local call = "tideway " .. command._name
      local help = folder:shell(call .. " --help")
      assert.equal(0, help.status)
      support.contains(help.stdout, "Example: " .. call)
      support.contains(page, ".SS " .. call)
      support.contains(support.read "docs/command-line.md", call)
    end
  end)

  it("completes commands, options and choices in bash", function()
    folder:write("complete", [[
      source "$1"; shift
      COMP_WORDS=(tideway "$@") COMP_CWORD=$#
      _tideway; echo "${COMPREPLY[*]}"]])
    local script = support.quote(support.build .. "/share/bash-completion/completions/tideway")
    for words, expected in pairs { ev = "eval", ["run a.lua --thr"] = "--threads", ["run --log j"] = "json" } do
      assert.equal(expected .. "\n", folder:shell(("bash complete %s %s"):format(script, words)).stdout)
    end
  end)

  describe("init", function()
    it("starts a project that runs, and runs again", function()
      local result = folder:shell "tideway init 'a b/c' && cd 'a b/c' && tideway run load.lua && tideway run load.lua"
      assert.equal(0, result.status, result.stderr)
      support.contains(folder:read "a b/c/rejects.csv", "two")
      local count = 'print(tw.connect("sqlite:a b/c/warehouse.db"):query("select count(*) n from sales")[1].n)'
      assert.equal("3\n", folder:succeeds(count))
    end)

    it("points editors at the annotations", function()
      folder:shell "tideway init"
      local library = folder:read(".luarc.json"):match '%["(.*)"%]'
      support.contains(support.read(library .. "/tideway/init.lua"), "---@class tideway")
    end)

    it("writes nothing where one of its files is already", function()
      folder:write("sales.csv", "mine")
      local result = folder:shell "tideway init"
      assert.equal(1, result.status)
      support.contains(result.stderr, "sales.csv is already there")
      assert.same({ "sales.csv" }, folder:list())
      assert.equal("mine", folder:read "sales.csv")
    end)
  end)
end)
