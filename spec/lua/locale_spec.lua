local databases = require "spec.support.databases"
local support = require "spec.support"

local GERMAN = 'tw.read_csv("de.csv", { delimiter = ";", locale = "de-DE" })'
local ENGLISH = 'tw.read_csv("de.csv", { delimiter = ";", locale = "en-US" })'
local SETTING = 'tw.settings { locale = "de-DE" }; '

local function folder_with_file(before_each, after_each)
  local folder = support.folder(before_each, after_each)
  before_each(function() folder:write("de.csv", "k;p;d\na;1.234;01.05.2018\nb;1,234;2018-05-02\n") end)
  return folder
end

describe("a column of text", function()
  local folder = folder_with_file(before_each, after_each)

  it("is parsed by the locale of its source, whatever steps it has been through", function()
    for _, stream in ipairs {
      GERMAN,
      GERMAN .. ':convert "p string(9)"',
      GERMAN .. ':select("q = p"):select "p = q"',
      GERMAN .. [[:derive 'p = k == "" ? "0" : TRIM(p)']],
      GERMAN .. ':convert("p string"):aggregate { by = "k", "p = MAX(p)" }',
      GERMAN .. ':select("q = p"):unpivot { columns = "q", value = "p" }',
      GERMAN .. ":limit(0):union(" .. GERMAN .. ")",
      ENGLISH .. ':select("k"):lookup(' .. GERMAN .. ', { on = "k", add = "p" })',
      GERMAN .. ':script { row = function(row) if row.k == "b" then row.p = 1.234 end end }',
      GERMAN .. [[:cleanse(tw.knowledge_base 'domain "p" { type = "double" }', "p")]],
      GERMAN .. ':derive "p = (DT_R8)TRIM(p)"',
      GERMAN .. ':derive "p = (DT_NUMERIC,9,3)p"',
    } do
      for _, opening in ipairs { "", 'tw.settings { locale = "en-US" }; ' } do
        assert.equal("p\n1234\n1.234\n", folder:csv(opening .. stream .. ':convert("p double"):select "p"'), stream)
      end
    end
    assert.equal("k\na\n", folder:csv(GERMAN .. [[:filter('(DT_DBDATE)d == (DT_DBDATE)"2018-05-01"'):select "k"]]))
  end)

  it("is parsed by the step's own locale first, and by that of tw.settings last", function()
    local own = ', { locale = "en-US" }):select "p"'
    assert.equal("p\n1.234\n1234\n", folder:csv(GERMAN .. ':convert("p double"' .. own))
    assert.equal("p\n1.234\n1234\n", folder:csv(GERMAN .. ':derive("p = (DT_R8)p"' .. own))
    local late = 'local s = tw.rows("p", { { "1.234" } }):derive "p = TRIM(p)"; ' .. SETTING
    assert.equal("p\n1234\n", folder:csv(late .. 's:convert "p double"'))
  end)

  it("is profiled by its locale", function()
    folder:succeeds(GERMAN .. ':select("p"):profile "p.json"; tw.run()')
    assert.matches('"mean": ?617%.617', folder:read "p.json")
  end)

  it("leaves other columns and constants in an expression to their own locales", function()
    local both = GERMAN .. ":lookup(" .. ENGLISH .. ', { on = "k", add = "q = p" }):limit(1)'
    local sum = [[:derive('s = (DT_NUMERIC,9,3)p + (DT_NUMERIC,9,3)q + (DT_NUMERIC,9,3)"0.001"'):select "s"]]
    assert.equal("s\n1235.235\n", folder:csv(both .. sum))
  end)

  it("is not parsed by one locale when its rows have several", function()
    local mixed = GERMAN .. ":union(" .. ENGLISH .. ")"
    folder:fails(mixed .. ':convert "p double"', '"p" holds text of several locales')
    folder:fails(mixed .. ':derive "p = (DT_R8)p"', "several locales")
    local cleanse = [[:cleanse(tw.knowledge_base 'domain "p" { type = "double" }', "p"):discard(); tw.run()]]
    folder:fails(mixed .. cleanse, "several locales")
    assert.equal("k\nA\n", folder:csv(mixed .. ':convert("k string(1)"):derive("k = UPPER(k)"):select("k"):limit(1)'))
    assert.equal("p\n1234\n", folder:csv(mixed .. ':convert("p double", { locale = "de-DE" }):select("p"):limit(1)'))
  end)

  it("keeps the size of a number that passes through it", function()
    folder:succeeds [[
      local s = tw.rows("P double", { { 1.234 } })
      s:write_excel "p.xlsx"; s:write_json "p.json"; tw.run()
    ]]
    for _, source in ipairs {
      'tw.read_excel "p.xlsx"',
      'tw.read_json "p.json"',
      'tw.rows("P", { { 1.234 } })',
      [[tw.rows("P", { { "1,234" } }):cleanse(tw.knowledge_base 'domain "P" { type = "double" }', "P"):select "P"]],
      'tw.source { columns = "P", rows = function(out) out:add().P = tw.decimal "1.234" end }',
    } do
      assert.equal('P\n"1,234"\n', folder:csv('tw.settings { locale = "de-DE" }; ' .. source .. ':convert "P double"'))
    end
  end)
end)

databases.each(function(kind)
  local folder = folder_with_file(before_each, after_each)
  local opening

  before_each(function()
    opening = ("local db = tw.connect(%q)\n"):format(kind.fresh())
      .. 'db:execute "CREATE TABLE t (k VARCHAR(5), p DECIMAL(9,3), d DATE)"\n'
  end)

  local function loaded(source)
    local show = '; tw.run(); tw.read_sql(db, "SELECT p, d FROM t ORDER BY k"):write_csv("-", { locale = "en-US" })'
    return folder:succeeds(opening .. source .. show .. "; tw.run()")
  end

  for name, source in pairs {
    ["its source's locale"] = GERMAN .. ':write_table(db, "t")',
    ["the locale of tw.settings"] = SETTING .. 'tw.read_csv("de.csv", { delimiter = ";" }):write_table(db, "t")',
    ["its locale, into a dimension"] = GERMAN .. ':write_dimension(db, "t", { key = "k", changing = { "p", "d" } })',
  } do
    it("loads text by " .. name, function()
      assert.equal("p,d\n1234.000,2018-05-01\n1.234,2018-05-02\n", loaded(source))
    end)
  end

  if kind.name == "postgres" then
    it("does not leave a decimal comma for the server to read", function()
      local create = 'db:execute "CREATE TABLE n (p numeric)"; '
      folder:fails(opening .. create .. GERMAN .. ':select("p"):write_table(db, "n")', "decimal comma")
    end)
  end

  it("reads the database's own numbers alike in every locale, and its text by the locale", function()
    local query = [[tw.read_sql(db, "SELECT 1.234 AS p, '1.234' AS q"):convert { "p double", "q double" }]]
    assert.equal('p,q\n"1,234",1234\n', folder:csv(opening .. SETTING .. query))
  end)
end)
