-- Pivot. It does not add up: a cell takes one row, and a second is an error. A set's rows need not be adjacent.
local Rows = require "tideway.import.rows"
local Script = require "tideway.import.script"
local code = require "tideway.import.code"
local sets = require "tideway.import.sets"
local types = require "tideway.import.types"

local SET_KEY, PIVOT_KEY, VALUE = "1", "2", "3"

local TYPE_PARAMETERS = {
  wstr = "length",
  bytes = "length",
  str = "length codePage",
  numeric = "precision scale",
  decimal = "scale",
  dbTime2 = "scale",
  dbTimeStamp2 = "scale",
  dbTimeStampOffset = "scale",
}

local function null_of(column)
  local parts = { "DT_" .. column.attr.dataType:upper() }
  for name in (TYPE_PARAMETERS[column.attr.dataType] or ""):gmatch "%a+" do
    parts[#parts + 1] = column.attr[name] or "0"
  end
  return ("NULL(%s)"):format(table.concat(parts, ","))
end

---Sends rows with an unlisted or a repeated pivot key where the package says.
local function handle_bad_rows(c, listed, cells)
  local on_error, skips = c:dispositions(), sets.is_set(c.element, "PassThroughUnmatchedPivotKeys")
  local unlisted, repeated = listed.code .. ".unmatched", cells.code .. ".duplicates"
  if skips or on_error.IgnoreFailure then c.script:line("%s:discard()", unlisted) end
  if c:redirects() then
    c:give_errors(Rows.new(skips and repeated or ("%s:union(%s)"):format(unlisted, repeated), c:input().columns))
  elseif not on_error.IgnoreFailure then
    local message = code.string(c.name .. ": two rows have the same set key and pivot key")
    c.script:line("%s:sink { row = function() error(%s) end }", repeated, message)
  end
end

---@param c tideway.ImportedComponent
return function(c)
  local rows, usage_of, set_keys, pivot_key = c:input(), {}, {}, nil
  local grouped = Rows.new ""
  for _, column in ipairs(sets.columns(c.inputs[1])) do
    local source, usage = rows:find(column), column:property "PivotUsage"
    usage_of[source] = usage
    if usage == PIVOT_KEY then pivot_key = source end
    if usage == SET_KEY then set_keys[#set_keys + 1] = { name = grouped:add(nil, source.name) } end
  end
  if not pivot_key then return Script.give_up "it has no pivot key" end

  local label_name, labels, is_listed, measures, name_of = code.column(rows:free_name "PivotLabel"), {}, {}, {}, {}
  for _, column in ipairs(sets.columns(c.outputs[1])) do
    local source = sets.source(c, column, "SourceColumn") or Script.give_up("%s has no source", column.attr.name)
    local measure = ("FIRST(%s)"):format(code.column(source.name))
    if usage_of[source] == VALUE then
      local label = column:property "PivotKeyValue" or ""
      labels[#labels + 1], is_listed[label] = not is_listed[label] and code.strings { label, label } or nil, true
      measure = ("MAX(%s == %s ? %s : %s)"):format(
        label_name,
        sets.literal(label),
        code.column(source.name),
        null_of(column)
      )
    end
    name_of[column] = usage_of[source] == SET_KEY and source.name or grouped:add(column)
    if usage_of[source] ~= SET_KEY then
      measures[#measures + 1] = code.string(code.column(name_of[column]) .. " = " .. measure)
    end
  end

  local key_name = code.column(pivot_key.name)
  local heading =
    { key_name .. " " .. (pivot_key.element and types.of(pivot_key.element) or "string"), label_name .. " string" }
  local known =
    c:keep(Rows.new(("tw.rows(%s, %s)"):format(code.strings(heading), code.table(labels))), c.name .. " labels")
  local options = code.table { "on = " .. code.string(key_name) }
  local listed = c:keep(rows:after(":lookup(%s, %s)", known.code, options), c.name .. " listed")
  local cells = c:keep(listed:after(":distinct(%s)", sets.list { pivot_key, unpack(set_keys) }), c.name .. " cells")
  handle_bad_rows(c, listed, cells)
  local grouping = code.table { set_keys[1] and "by = " .. sets.list(set_keys), unpack(measures) }
  sets.give(c, c.outputs[1], cells:after(":aggregate(%s)", grouping).code, function(column) return name_of[column] end)
end
