-- Tables as a package names them, such as [dbo].[Sales], in whichever database its connection now points at.
local errors = require "tideway.errors"
local names = require "tideway.names"
local phrases = require "tideway.phrases"
local trim = require "tideway.trim"
local tw = require "tideway"

local tables = {}

local QUOTED = { "^%[(.-)%]%f[^%]]", '^"(.-)"%f[^"]', "^`(.-)`", "^([^.]*)" }

local function parts_of(name)
  local parts, at = {}, 1
  while at <= #name do
    for _, pattern in ipairs(QUOTED) do
      local _, last, part = name:find(pattern, at)
      if last then
        parts[#parts + 1], at = part:gsub("%]%]", "]"), last + 2
        break
      end
    end
  end
  return parts
end

-- Where there is no schema called dbo, it stands for the default one.
local function find(db, name)
  local parts = parts_of(trim(name))
  local is_default = (parts[#parts - 1] or ""):lower() == "dbo"
  for _, spelling in ipairs { table.concat(parts, "."), is_default and #parts == 2 and parts[2] or nil } do
    local described = db:describe(spelling)
    if described then return described, spelling end
  end
  local advice = names.advice(parts[#parts] or "", db.dialect.tables(db), "tables")
  return errors.raise("%s has no table %s. %s", db.name, name, advice)
end

---A package's SQL, less the schema dbo where the database is not behind ODBC, and so is no SQL Server.
---@param db tideway.Database
---@param text string
---@return string
function tables.sql(db, text)
  local whole = text:match "^select %* from (%b[]%.%b[])$" -- what the designer writes for a lookup in a table
  if whole then return "SELECT * FROM " .. find(db, whole).sql end
  if db.dialect.name == "odbc" then return text end
  local function without_dbo(outside, literal)
    return outside:gsub("%[[Dd][Bb][Oo]%]%.", ""):gsub("%f[%w_.%[][Dd][Bb][Oo]%.", "") .. literal
  end
  return (text:gsub("([^']*)('?[^']*'?)", without_dbo))
end

---@param db tideway.Database
---@param name string
---@param options table those of read_sql, and `where`, a condition in SQL
---@return tideway.Stream
function tables.read_table(db, name, options)
  local where = ""
  if options.where then
    where = " WHERE "
      .. options.where:gsub("%[([^%]]+)%]", function(column)
        local columns = find(db, name).columns
        local found = columns[names.search(columns, column)]
        return found and db.dialect.quote(found.name)
      end)
  end
  options.where = nil
  return tw.read_sql(db, "SELECT * FROM " .. find(db, name).sql .. where, nil, options)
end

-- A default is worked out once, so it may not call a function, such as NEWID(), that gives each row its own value.
local VARIES = "%a%s*%("

-- A fast load gives a NULL the column's default. Returns the rows, and the phrase that now maps the column.
local function with_default(rows, db, described, phrase)
  local target, source = phrases.assignment(phrase)
  local column = described.columns[names.search(described.columns, target or (phrases.name(source)))]
  if not column or not column.has_default then return rows, phrase end
  local filled, default = phrases.quote(column.name .. " as loaded"), phrases.quote(column.name .. " by default")
  if column.default_sql and column.default_sql:lower():gsub("'[^']*'", ""):find(VARIES) == nil then
    local type = rows:columns()[names.find(rows.schema, (phrases.name(source)), "write_table")].type
    local value = db:rows(("SELECT %s AS fallback"):format(column.default_sql))[1].fallback
    rows = rows:join(tw.rows(default .. " " .. type:gsub("^string.*", "string"), { { value } }), { kind = "cross" })
    rows = rows:derive(("%s = REPLACENULL(%s, %s)"):format(filled, source, default))
  else -- a NULL fails the run
    rows = rows:derive(filled .. " = " .. source):convert(filled .. " string not null")
  end
  return rows, phrases.quote(column.name) .. " = " .. filled
end

---@param rows tideway.Stream
---@param db tideway.Database
---@param name string
---@param options { columns: string[], keep_nulls: boolean? }
---@return tideway.Destination
function tables.write_table(rows, db, name, options)
  local described, spelling = find(db, name)
  local columns = { unpack(options.columns) }
  for i, phrase in ipairs(options.keep_nulls == false and columns or {}) do
    rows, columns[i] = with_default(rows, db, described, phrase)
  end
  return rows:write_table(db, spelling, { columns = columns })
end

return tables
