local support = require "spec.support"

-- The FFI has one set of names for the whole process, and silently keeps the first meaning of each.
describe("the adapters' C declarations", function()
  local folder = support.folder(before_each, after_each)

  it("give no name two meanings", function()
    local owners = {}
    local function claim(module)
      local text = require(module)
      for _, pattern in ipairs { "} (tw_[%w_]+);", "typedef [^{;]- (tw_[%w_]+);", "(tw_[%w_]+)%(" } do
        for name in text:gmatch(pattern) do
          assert.equal(owners[name] or module, module, name)
          owners[name] = module
        end
      end
    end
    claim "tideway.declarations"
    for _, name in ipairs(support.list "adapters") do
      if require("lfs").attributes("adapters/" .. name .. "/libraries") then
        claim("tideway.adapters." .. name .. ".declarations")
        require "tideway.plugin"(name) -- a repeated constant is an error
      end
    end
    assert.equal("tideway.adapters.excel.declarations", owners.tw_workbook)
  end)

  it("let one script write a workbook, read it and write another", function()
    local output = folder:succeeds [[
      tw.rows("Name", { { "Ada" } }):write_excel "first.xlsx"
      tw.run()
      tw.read_excel("first.xlsx"):write_excel "second.xlsx"
      tw.run()
      tw.read_excel("second.xlsx"):write_csv "-"
      tw.run()]]
    assert.equal("Name\nAda\n", output)
  end)
end)
