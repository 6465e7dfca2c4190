local support = require "spec.support"

describe("tw.on", function()
  local folder = support.folder(before_each, after_each)
  local HANDLERS = [[for _, event in ipairs { "finish", "error", "success" } do
    tw.on(event, function(...) print(event, ...) end) end ]]

  it(
    "calls success, then finish",
    function() assert.equal("success\nfinish\ttrue\tnil\n", folder:succeeds(HANDLERS)) end
  )

  it("calls error, then finish, with secrets hidden, and the script still fails", function()
    local result = folder:run(HANDLERS .. 'require("tideway.secrets").add "hush"; error("bad hush", 0)')
    assert.equal(1, result.status)
    assert.matches("^error\tbad %*%*%*.*\nfinish\tfalse\tbad %*%*%*", result.stdout)
  end)

  it("goes on after a handler fails, and shows both failures", function()
    local result = folder:run('tw.on("error", function() error "second" end); ' .. HANDLERS .. 'error "first"')
    support.contains(result.stderr, "first", "second")
    support.contains(result.stdout, "finish\tfalse")
  end)

  it("runs a handler's pipeline without what the failure left waiting", function()
    folder:fails [[tw.on("error", function() tw.rows("A", {{1}}):write_csv "alert.csv"; tw.run() end)
      tw.rows("A", {{1}}):write_csv "half.csv"; error "stop"]]
    assert.same({ "alert.csv", "job.lua" }, folder:list())
  end)

  it("names the events", function() folder:fails('tw.on("done", print)', '"error" or "success" or "finish"') end)
end)
