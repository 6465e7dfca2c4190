local harness = require "spec.core.value.harness"
local types = require "tideway.types"
local values = require "tideway.values"

describe("a column's phrase", function()
  it("gives its name, type and modifiers", function()
    assert.same({ name = "Order Date", bracketed = true, type = types.DATE, pattern = "dd MMM yyyy", not_null = true,
      optional = false, is_typed = true }, types.parse "[Order Date] date(dd MMM yyyy) NOT NULL")
    for phrase, expected in pairs { ["Order Date DATE"] = "Order Date|date", Date = "Date|string",
      ["Price decimal(9, 2)"] = "Price|decimal(9,2)", ["Col3* int optional"] = "Col3*|int",
      ["Weight (kg) double"] = "Weight (kg)|double", ["Name string (20)"] = "Name|string(20)",
      ["[a b] not null"] = "a b|string", ["Size [cm] int"] = "Size [cm]|int" } do
      local column = types.parse(phrase)
      assert.equal(expected, column.name .. "|" .. types.name(column.type))
    end
  end)

  it("is refused with the way out", function()
    for phrase, hint in pairs { ["Qty integer"] = "did you mean int?", ["x varchar(5)"] = "did you mean string(5)?",
      ["x decimla(9,2)"] = "did you mean decimal(9,2)?", ["First Name"] = "write [First Name]",
      ["x decimal"] = "as in decimal(9,2)", ["x decimal(39,0)"] = "1 to 38", ["x decimal(9, 2"] = "not closed" } do
      local _, problem = pcall(types.parse, phrase)
      assert.matches(hint, tostring(problem), 1, true)
    end
  end)
end)

describe("Lua values", function()
  it("come from vectors without losing digits", function()
    local list = harness.with({ "7", false, "100000000000000" }, { "bigint" }, function(work, vector, rows)
      return values.to_lua(work, types.BIGINT, vector, rows)
    end)
    assert.same({ 7, nil, "100000000000000" }, list)
  end)

  it("stand for text with all their digits", function()
    assert.equal("0.30000000000000004", values.to_text(0.1 + 0.2))
    assert.equal("9007199254740992", values.to_text(2 ^ 53))
    assert.equal("False", values.to_text(false))
    assert.error(function() values.to_text {} end)
  end)
end)
