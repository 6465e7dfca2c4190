local support = require "spec.support"

describe("a step whose result is dropped", function()
  local folder = support.folder(before_each, after_each)
  local ROWS = 'local s = tw.rows("a int", { { 1 }, { 2 } });'

  it("gets one warning, with its line, from run and from check", function()
    folder:script(ROWS .. [[

      for _ = 1, 3 do s:filter "a > 1" end
      s:write_csv "out.csv"; tw.run()
    ]])
    for _, command in ipairs { "run --quiet", "check" } do
      local result = folder:shell("tideway " .. command .. " job.lua")
      assert.equal(0, result.status)
      assert.matches("^job.lua:2: warning: the result of filter never reaches a destination[^\n]*\n$", result.stderr)
    end
  end)

  it("is not a source, nor a step that is used in any way", function()
    local result = folder:run(ROWS .. [[

      tw.rows("unread", {})
      tw.calendar("2024-01-01", "2024-01-02")
      s:profile("profile.json", { keys = "a" })
      s:derive("b = a"):columns()
      s:filter("a > 0"):count "n"
      s:convert("a int").errors:discard()
      s:lookup(s:derive "b = a", { on = "a", add = "b" }):discard()
      local later = s:sort "a"
      tw.run()
      later:discard(); tw.run()
      pcall(function() s:limit(1):select "missing" end)
      pcall(tw.task, "fails", function() s:limit(1); error "stop" end)
    ]])
    assert.is_nil(result.stderr:find "warning", result.stderr)
  end)

  it("is not kept in memory", function()
    local source = 'local held = setmetatable({ s:limit(1).node }, { __mode = "v" }); collectgarbage(); print(held[1])'
    assert.equal("nil\n", folder:succeeds(ROWS .. source))
  end)
end)
