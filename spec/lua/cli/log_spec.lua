local json = require "dkjson"
local support = require "spec.support"

describe("--log json", function()
  local folder = support.folder(before_each, after_each)

  it("writes tasks, steps, runs and the failure as one object a line, without secrets", function()
    local result = folder:run(
      [[require("tideway.secrets").add 'hu"sh'
      tw.task("load", function() tw.rows("A", { { 1 }, { 2 } }):write_csv "o.csv"; tw.run() end)
      error 'bad\nhu"sh']],
      "--log json"
    )
    local order, last = {}, {}
    for line in result.stderr:gmatch "[^\n]+" do
      local entry = assert(json.decode(line))
      order[#order + 1], last[entry.event] = entry.event, entry
    end
    assert.equal(
      "script_started task_started step step run_finished task_finished failure script_finished",
      table.concat(order, " ")
    )
    assert.same(
      { 1, 2, "done", false },
      { result.status, last.step.written, last.task_finished.status, last.script_finished.ok }
    )
    support.contains(last.failure.message, "bad\n***")
  end)
end)
