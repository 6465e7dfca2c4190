local display = require "tideway.cli.display"

describe("the display", function()
  it("draws a bar when the size is known, and a count when it is not", function()
    assert.equal(
      "[######------------------]  25%  1,234,567 rows  sales.csv",
      display.progress_line { label = "sales.csv", rows = 1234567, fraction = 0.25 }
    )
    assert.equal("100,000 rows  stdin", display.progress_line { label = "stdin", rows = 100000 })
  end)

  it(
    "keeps the bar whole when a file grows while it is read",
    function()
      assert.equal(
        "[########################] 100%  0 rows  a",
        display.progress_line { label = "a", rows = 0, fraction = 1.5 }
      )
    end
  )

  it("says below the closing table what each step did to its table", function()
    local steps = {
      {
        name = "dim",
        new = 1200,
        changed = 2,
        versioned = 3,
        inferred = 0,
        unchanged = 4,
        inserted = 1203,
        updated = 5,
      },
      { name = "upsert", inserted = 1, updated = 2, deleted = 0 },
      { name = "delete", inserted = 0, updated = 0, deleted = 3 },
      { name = "idle", inserted = 0, updated = 0, deleted = 0 },
      { name = "find", inferred = 1 },
      { name = "found", inferred = 0 },
    }
    for _, step in ipairs(steps) do
      step.read, step.written, step.filtered, step.rejected = 0, 0, 0, 0
    end
    assert.equal(
      [[
dim: 1,200 new, 2 changed, 3 versioned, 0 inferred, 4 unchanged
upsert: 1 inserted, 2 updated
delete: 3 deleted
idle: no rows changed
find: 1 inferred
Done in 0.50 s
]],
      display.closing_table({ steps = steps, seconds = 0.5 }):match "dim:.*"
    )
  end)

  it("lines the closing table up by characters", function()
    local steps = {
      { name = "Café", read = 12000, written = 11999, filtered = 0, rejected = 1 },
      { name = "filter", read = 11999, written = 9, filtered = 11990, rejected = 0 },
    }
    assert.equal(
      [[
Step        In     Out  Filtered  Rejected
Café    12,000  11,999         0         1
filter  11,999       9    11,990         0
Done in 0.50 s
]],
      display.closing_table { steps = steps, seconds = 0.5 }
    )
  end)
end)
