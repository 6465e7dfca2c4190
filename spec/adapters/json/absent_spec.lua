local support = require "spec.support"

describe("a JSON column that no opening record has", function()
  local folder = support.folder(before_each, after_each)
  local function read(json, columns)
    folder:write("in.json", json)
    return ('tw.read_json("in.json", { columns = { %s } })'):format(columns)
  end

  it("is a mistake where the records show what was meant", function()
    folder:fails(read('[{"id":1,"amount":2}]', '"id", "amout int"'), 'no "amout"', 'Did you mean "amount"?', "optional")
    folder:fails(read('[{"id":1,"to":{"street":2}}]', '"id", "S = to.stret"'), 'Did you mean "street"?')
    folder:fails(read('[{"id":1,"items":[{"sku":2}]}]', '"id", "S = items.sku"'), "items[1].sku")
    folder:fails(read('{"count":1,"data":[{"id":1}]}', '"id"'), 'set rows = "data"')
    folder:fails(read('{"error":"Try later"}', '"id", "name"'), "The keys are: error.")
  end)

  it("is otherwise NULL", function()
    assert.equal("id,note\n1,\n", folder:csv(read('[{"id":1,"name":2}]', '"id", "note"')))
    assert.equal("id,line2\n1,\n", folder:csv(read('[{"id":1,"line1":2}]', '"id", "line2"')))
    assert.equal("price,prices\n1,\n", folder:csv(read('[{"price":1}]', '"price", "prices"')))
    assert.equal("amout\n\n", folder:csv(read('[{"amount":2}]', '"amout int optional"')))
    assert.equal("id\n", folder:csv(read("[]", '"id"')))
  end)
end)
