local support = require "spec.support"

describe("a command that reads a file", function()
  local folder = support.folder(before_each, after_each)

  it("advises a flag, which then reads the file", function()
    for flag, bytes in pairs {
      ["--encoding windows-1252"] = "A,B\nJ\246rg,1\n",
      ["--quote none"] = 'A,B\nx,y\n"x,1\n',
      ["--no-header"] = "1001,Ada,2024-05-01\n1002,Bob,2024-05-02\n",
      ["--skip 1"] = "Sales May,,Page 1\nItem,Qty,Price\na,1,2.5\n",
      ["--ragged"] = "A,B\nx,1\ny,2\nz\n",
    } do
      folder:write("in.csv", bytes)
      for _, command in ipairs { "inspect", "profile" } do
        support.contains(folder:shell("tideway " .. command .. " in.csv 2>&1").stdout, flag)
        assert.equal(0, folder:shell("tideway " .. command .. " in.csv " .. flag).status, flag)
      end
    end
  end)
end)
