-- Fuzzy Lookup. A row without a match stays, with scores of 0.
local Rows = require "tideway.import.rows"
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local fuzzy = require "tideway.import.fuzzy"
local sets = require "tideway.import.sets"
local sql = require "tideway.import.sql"
local xml = require "tideway.import.xml"

local SCORES = { ["1"] = "Similarity", ["2"] = "Confidence" }
local COLUMN_SIMILARITY = "3"

local function text_of(element, property)
  local text = element:property(property)
  return text and xml.unescape(text)
end

---@param c tideway.ImportedComponent
return function(c)
  if (tonumber(c.element:property "MaxOutputMatchesPerInput") or 1) > 1 then
    Script.give_up "it gives several matches for a row, and fuzzy_lookup gives the best one"
  end
  local table_name = text_of(c.element, "ReferenceTableName")
    or Script.give_up "it names only a stored index, not the reference table"
  local rows, on, exact, partner_of, is_exact = c:input(), {}, {}, {}, {}
  fuzzy.make_room(rows, { "Similarity", "Confidence" })
  for _, column in ipairs(sets.columns(c.inputs[1])) do
    local source, partner = rows:find(column), text_of(column, "JoinToReferenceColumn")
    if partner then
      partner_of[source], is_exact[source] = partner, fuzzy.is_exact(column, "JoinType")
      table.insert(is_exact[source] and exact or on, sets.renaming(source.name, partner))
    end
  end

  local added, name_of = {}, {}
  local derived = { "Similarity = REPLACENULL(Similarity, 0)", "Confidence = REPLACENULL(Confidence, 0)" }
  local function add(reference_column)
    local name = rows:add(nil, rows:free_name(reference_column))
    added[#added + 1] = sets.renaming(name, reference_column)
    return name
  end
  for _, column in ipairs(sets.columns(c.outputs[1])) do
    local kind, copied = column:property "ColumnType", text_of(column, "CopyFromReferenceColumn")
    local source = sets.source(c, column, "SourceInputColumnLineageID")
    source = source and rows:find(assert(source.lineage))
    if source and kind == COLUMN_SIMILARITY then
      local score = is_exact[source] and "Similarity > 0 ? 1 : 0"
        or fuzzy.similarity(source.name, add(partner_of[source]))
      name_of[column] = rows:add(column)
      derived[#derived + 1] = code.column(name_of[column]) .. " = " .. score
    else
      name_of[column] = SCORES[kind] or copied and add(copied) or assert(source).name
    end
  end

  local query = sql.read(c, { table = code.string(table_name) }, {})
  local reference = c:keep(Rows.new(query), c.name .. " reference")
  local options = fuzzy.options(c, on, exact, "add = " .. code.strings(added), 'unmatched = "keep"')
  rows = rows:after(":fuzzy_lookup(%s, %s):derive(%s)", reference.code, options, code.strings(derived))
  sets.give(c, c.outputs[1], rows.code, function(column) return name_of[column] end)
end
