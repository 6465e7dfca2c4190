-- SQLite compares timestamps and GUIDs as the text that holds them, which other programs spell in other ways.
local C = require "tideway.c"

local spelling = {}

local INSTANT = "datetime(?) || '/' || CAST(CASE substr(?, 20, 1) WHEN '.' THEN substr(?, 20) ELSE 0 END AS REAL)"

-- `plain` is the same for every spelling of a value, and `is_odd` passes over those that can only be our own.
local FORMS = {
  [C.TW_GUID] = { plain = "lower(trim(?, '{}'))", is_odd = "? GLOB '*[A-F{]*'" },
  [C.TW_TIMESTAMP] = { plain = INSTANT, is_odd = "(length(?) <> 19 OR substr(?, 11, 1) <> ' ')" },
  [C.TW_TIMESTAMPTZ] = { plain = INSTANT, is_odd = "1" },
}

local function about(form, column)
  return (form:gsub("%?", function() return column end))
end

---Gives each staged key the spelling that it has in the table.
---@param db tideway.Database
---@param staging string
---@param described table
---@param key { name: string, type: tideway.Type }[]
function spelling.adopt(db, staging, described, key)
  local list, groups, odd, equal, settings = {}, {}, {}, {}, {}
  for i, column in ipairs(key) do
    local name, form = db.dialect.quote(column.name), FORMS[column.type.kind]
    local plain = form and form.plain or "?"
    groups[i] = about(plain, name)
    list[i] = ("%s AS plain%d, %s AS spelt%d"):format(groups[i], i, name, i)
    equal[i] = ("t.plain%d = %s"):format(i, about(plain, "s." .. name))
    odd[#odd + 1] = form and about(form.is_odd, name)
    settings[#settings + 1] = form and name .. " = t.spelt" .. i
  end
  if not odd[1] then return end
  local keys = "SELECT %s FROM %s WHERE %s GROUP BY %s"
  keys = keys:format(table.concat(list, ", "), described.sql, table.concat(odd, " OR "), table.concat(groups, ", "))
  local update = "UPDATE %s AS s SET %s FROM (%s) AS t WHERE %s"
  db:exec(update:format(staging, table.concat(settings, ", "), keys, table.concat(equal, " AND ")))
end

return spelling
