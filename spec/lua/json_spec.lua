local json = require "tideway.json"

describe("json.encode", function()
  it(
    "orders keys as asked, then by the alphabet",
    function() assert.equal('{"z": 1, "a": false, "b": "x"}', json.encode({ b = "x", a = false, z = 1 }, { "z" })) end
  )

  it(
    "indents what is nested",
    function()
      assert.equal('{\n  "a": [],\n  "b": [\n    [1, false]\n  ]\n}', json.encode { a = {}, b = { { 1, false } } })
    end
  )

  it("escapes text", function() assert.equal([["\"\\\n\u0000\u001bé"]], json.encode '"\\\n\0\27é') end)

  it(
    "writes numbers that read back, and null for those that JSON lacks",
    function()
      assert.equal(
        "[0.1, 0.30000000000000004, 9007199254740991, null, null]",
        json.encode { 0.1, 0.1 + 0.2, 2 ^ 53 - 1, math.huge, 0 / 0 }
      )
    end
  )
end)
