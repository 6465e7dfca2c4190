-- Lookup.
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local sql = require "tideway.import.sql"
local types = require "tideway.import.types"
local xml = require "tideway.import.xml"

local NO_MATCH = -1071607778

-- The types that SSIS knew, since a database may give none for a calculated column.
local function declarations(c, is_used)
  local metadata, declared = c.element:property "ReferenceMetadataXml", {}
  for _, column in ipairs(metadata and xml.parse(metadata, c.name):all "referenceColumns/referenceColumn" or {}) do
    if is_used[column.attr.name] then
      column.attr.dataType, column.attr.length = column.attr.dataType:gsub("^DT_", ""), nil
      declared[#declared + 1] = code.column(column.attr.name) .. " " .. types.of(column)
    end
  end
  return declared
end

local function reference_of(c, is_used)
  if c.element:property "ConnectionType" == "1" then
    return ("ssis.cache(%s)"):format(code.string(c:connection().name))
  end
  local query = c:property_code "SqlCommand" or Script.give_up "it has no query"
  local declared = declarations(c, is_used)
  return sql.read(c, { query = query }, { declared[1] and "columns = " .. code.strings(declared) })
end

-- Without a full cache SQL Server compares the keys, by a statement that the package may have changed.
local function compares_in_database(c)
  if (c.element:property "CacheType" or "0") == "0" or c.element:property "ConnectionType" == "1" then return false end
  local conditions = (c.element:property "SqlCommandParam" or ""):lower():match "^.*%[reftable%]%s+where(.*)$"
  local own = conditions and conditions:gsub("%[reftable%]%.%b[]%s*=%s*%?", ""):gsub("and", "")
  if c.element:property "SqlCommandParam" and (not own or own:find "%S") then
    Script.give_up "it runs a query of its own for each row"
  end
  c.script:note(c.name .. ": the reference is read once, before the rows, and compared as SQL Server does by default.")
  return true
end

---@param c tideway.ImportedComponent
return function(c)
  local input, match, no_match = c:input(), c.outputs[1], c.outputs[2]
  local rows, on, add, is_used = c:input(), {}, {}, {}
  for _, column in ipairs(match:all "outputColumns/outputColumn") do
    local copied = column:property "CopyFromReferenceColumn" or column.attr.name
    add[#add + 1], is_used[copied] = sql.renaming(rows:add(column), copied), true
  end
  local columns, replacements, spares = rows:after("").columns, {}, {}
  for _, column in ipairs(c.inputs[1]:all "inputColumns/inputColumn") do
    local name = input:find(column).name
    local key, copied = column:property "JoinToReferenceColumn", column:property "CopyFromReferenceColumn"
    if key then
      on[#on + 1], is_used[key] = sql.renaming(name, key), true
    end
    if copied then
      local spare = rows:add(nil, rows:free_name("Found " .. name))
      add[#add + 1], is_used[copied] = sql.renaming(spare, copied), true
      replacements[#replacements + 1], spares[#spares + 1] = sql.renaming(name, spare), code.column(spare)
    end
  end
  if not on[1] then Script.give_up "it joins on no column" end

  local on_miss = c.element:property "NoMatchBehavior" == "1" and "NoMatch" or match.attr.errorRowDisposition
  local is_loose = compares_in_database(c)
  local options = code.table {
    "on = " .. code.strings(on),
    "add = " .. code.strings(add),
    c.element:property "TreatDuplicateKeysAsError" ~= "true" and 'duplicates = "first"',
    is_loose and "ignore_case = true, trim = true" or "nulls_match = true",
    on_miss == "IgnoreFailure" and 'unmatched = "keep"',
  }
  local reference = c.script:new_local(c.name .. " reference")
  c.script:line("local %s = %s", reference, reference_of(c, is_used))
  rows = rows:after(":lookup(%s, %s):named(%s)", reference, options, code.string(c.name))
  rows.columns = columns
  if on_miss == "NoMatch" or on_miss == "RedirectRow" then rows = c:keep(rows) end
  c:give(
    match,
    spares[1] and rows:after(":derive(%s):drop(%s)", code.strings(replacements), code.strings(spares)) or rows
  )

  local unmatched = rows:after ".unmatched"
  unmatched.columns = input.columns
  if on_miss == "NoMatch" then
    c:give(no_match, unmatched)
  else
    sql.give_none(c, no_match, input)
  end
  if on_miss == "RedirectRow" then return sql.give_as_errors(c, unmatched, NO_MATCH) end
  sql.give_none(c, c.error_output, input)
end
