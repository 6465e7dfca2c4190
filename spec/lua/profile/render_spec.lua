local render = require "tideway.profile.render"
local support = require "spec.support"

local function profile_with(text)
  return {
    version = 1,
    source = text,
    rows = 2000,
    columns = {
      {
        name = text,
        min = text,
        commonest = { { value = text, count = 1 } },
        patterns = { { pattern = text, count = 1 } },
      },
      { name = "Qty", histogram = { { from = text, to = 5, count = 10 }, { from = 5, to = 9, count = 5 } } },
    },
    keys = { { columns = { text }, strength = 1, violations = 0 } },
    dependencies = {
      { determinant = { text }, dependent = "Qty", strength = 0.9995, violations = 1, examples = { text } },
    },
    inclusions = { { columns = { "Qty" }, within = text, strength = 0.5, missing = 1000, examples = { text } } },
  }
end

describe("a rendered profile", function()
  it("lines up on a terminal", function()
    local column = { name = "東京", type = "int", nulls = 0, distinct = 1200, distinct_is_estimate = true, min = "" }
    assert.equal(
      [[
1 row, 1 column

Column  Type  Nulls  Distinct  Min  Max  Mean  Length  Commonest  Pattern
------  ----  -----  --------  ---  ---  ----  ------  ---------  -------
東京    int       0    ~1,200  ""
]],
      render.table { rows = 1, columns = { column } }
    )
  end)

  it(
    "marks a column that could be a key",
    function()
      support.contains(render.table { columns = { { name = "Id", distinct = 3, unique = true } } }, "3 (unique)")
    end
  )

  it("cannot steer a terminal", function()
    local text = render.table(profile_with "\27[2J\u{9B}\u{202E}\r")
    support.contains(text, [[\x1B[2J\u{9B}\u{202E}\r]])
    assert.is_nil(text:find "[\27\r\155\174]")
  end)

  it("keeps text as text on the page", function()
    local page = render.html(profile_with '"><b>&</script>')
    support.contains(page, "&quot;&gt;&lt;b&gt;&amp;&lt;/script&gt;")
    assert.is_nil(page:find "<b>" or page:find "</?script")
  end)

  it("cuts long values between characters", function()
    local profile = { columns = { { name = "A", min = ("é"):rep(10000) } } }
    support.contains(render.html(profile), "<bdi>" .. ("é"):rep(120) .. "…</bdi>")
  end)

  it(
    "draws bars to scale, and never rounds up to 100%",
    function()
      support.contains(
        render.html(profile_with "x"),
        '--size:50.0%" title="5 to 9: 5 rows"',
        "x -&gt; Qty",
        "&gt;99.9%"
      )
    end
  )

  it(
    "opens its JSON with the version",
    function()
      assert.equal(
        '{\n  "version": 1,\n  "rows": 0,\n  "columns": []\n}\n',
        render.json { rows = 0, columns = {}, version = 1 }
      )
    end
  )
end)
