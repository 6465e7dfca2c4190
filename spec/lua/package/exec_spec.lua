local support = require "spec.support"

describe("tw.exec", function()
  local folder = support.folder(before_each, after_each)

  it("passes each argument as it is, after what the script has printed", function()
    local script = [[io.write "first "; tw.exec { "printf", "[%s]", "a b; $HOME *", "", 1e15, 2.5, 7LL }]]
    assert.equal("first [a b; $HOME *][][1000000000000000][2.5][7]", folder:succeeds(script))
    folder:fails('tw.exec "ls -l"', "takes a list")
    folder:fails('tw.exec { "echo", nil, "x" }', "argument 2 must be text")
  end)

  it("captures output, in a folder and with variables", function()
    folder:write("sub/name", "inside")
    local output = folder:succeeds [[
      local result = tw.exec({ "sh", "-c", "cat name; printenv HOME >&2; head -c 200000 /dev/zero" },
        { capture = true, folder = "sub", env = { HOME = "elsewhere" } })
      print(result.status, result.stdout:sub(1, 6), #result.stdout, result.stderr)]]
    assert.equal("0\tinside\t200006\telsewhere\n\n", output)
  end)

  it("raises on a status that is not allowed", function()
    folder:fails(
      'tw.exec({ "sh", "-c", "echo why >&2; exit 3" }, { capture = true, allow = { 1 } })',
      "status 3:\nwhy"
    )
    folder:fails('tw.exec({ "no-such-program" }, { allow = true })', "cannot be run: No such file")
    folder:fails('tw.exec { "sh", "-c", "kill -9 $$" }', "status 137")
    assert.equal("1\n", folder:succeeds 'print(tw.exec({ "false" }, { allow = { 1 } }).status)')
  end)

  it(
    "stops a program at its timeout",
    function()
      folder:fails('tw.exec({ "sleep", 100 }, { timeout = 0.05, allow = true })', "stopped after 0.05 seconds")
    end
  )

  it("overtakes no destination, and runs nothing in a rehearsal", function()
    folder:fails('tw.rows("A", {{1}}):write_csv "o.csv"; tw.exec { "true" }', "still waiting")
    folder:succeeds 'require("tideway.session").rehearsal = "check"; tw.exec { "touch", "made" }'
    assert.is_nil(folder:read "made")
  end)
end)
