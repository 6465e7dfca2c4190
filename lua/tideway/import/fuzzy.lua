-- What Fuzzy Lookup and Fuzzy Grouping have in common. SSIS's formula is not published, so the scores are Tideway's.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"

local fuzzy = {}

local LOWEST_THRESHOLD = 0.01

---@param column tideway.Element an input column that is compared
---@param property string the one that says how
---@return boolean
function fuzzy.is_exact(column, property)
  local how = column:property(property)
  if how == "1" or how == "Exact" then return true end
  if (tonumber(column:property "MinSimilarity") or 0) > 0 then
    Script.give_up("it has a threshold for the column %s alone; Tideway's is for the row", column.attr.cachedName)
  end
  return false
end

---Code for the options of either step.
---@param c tideway.ImportedComponent
---@param on string[]
---@param exact string[]
---@param ... string code for more options
---@return string
function fuzzy.options(c, on, exact, ...)
  if not on[1] then Script.give_up "it compares no column fuzzily" end
  local threshold = math.max(tonumber(c.element:property "MinSimilarity") or 0, LOWEST_THRESHOLD)
  c.script:note(
    ("%s: similarity scores differ from those of SSIS, so review the threshold of %s."):format(c.name, threshold)
  )
  return code.table {
    "on = " .. code.strings(on),
    exact[1] and "exact = " .. code.strings(exact),
    code.entry("threshold", threshold),
    ...,
  }
end

---Renames the columns whose names the step will want for itself.
---@param rows tideway.ImportedRows changed in place
---@param reserved string[]
function fuzzy.make_room(rows, reserved)
  local phrases = {}
  for _, wanted in ipairs(reserved) do
    for i, column in ipairs(rows.columns) do
      if column.name:lower() == wanted:lower() then
        local name = rows:free_name(column.name)
        rows.columns[i] = { name = name, lineage = column.lineage, element = column.element }
        phrases[#phrases + 1] = code.column(name) .. " = " .. code.column(column.name)
      end
    end
    rows:add(nil, wanted)
  end
  if phrases[1] then rows.code = rows:after(":rename(%s)", code.strings(phrases)).code end
end

---An expression for how alike two columns are.
---@param name string
---@param other string
---@return string
function fuzzy.similarity(name, other)
  return ("REPLACENULL(SIMILARITY(%s, %s), 0)"):format(code.column(name), code.column(other))
end

return fuzzy
