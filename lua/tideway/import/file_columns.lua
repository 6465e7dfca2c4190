-- How the columns of a file meet those of a data flow, for flat files and workbooks alike.
local Rows = require "tideway.import.rows"
local code = require "tideway.import.code"
local types = require "tideway.import.types"

local file_columns = {}

---The columns of an input or an output, by the name of the file's column that each is mapped to.
---@param port tideway.Element
---@return table<string, tideway.Element> mapped
---@return string[] names all that the file has
function file_columns.mapping(port)
  local name_of, mapped, names = {}, {}, {}
  for i, external in ipairs(port:all "externalMetadataColumns/externalMetadataColumn") do
    name_of[external.attr.refId], names[i] = external.attr.name, external.attr.name
  end
  for _, column in ipairs(port:all(("%sColumns/%sColumn"):format(port.tag, port.tag))) do
    local name = name_of[column.attr.externalMetadataColumnId]
    if name then mapped[name] = column end
  end
  return mapped, names
end

---@class tideway.FileReading
---@field rows tideway.ImportedRows the columns that the source gives; its code is not yet known
---@field phrases string[] for the source's `columns`
---@field later table<string, string[]> phrases for the steps after it, by what they do with a bad value

---Plans the types of a source. It has one way with bad values, so columns that want another are converted afterwards.
---@param c tideway.ImportedComponent
---@param names string[] the file's columns, in order
---@param by_name? boolean the source finds them by these names, and may have more
---@return tideway.FileReading
function file_columns.reading(c, names, by_name)
  local mapped = file_columns.mapping(c.outputs[1])
  local later = { FailComponent = {}, IgnoreFailure = {}, cut = {}, kept = {} }
  local reading = { rows = Rows.new "", phrases = {}, later = later }
  local redirects = c:dispositions().RedirectRow or select(2, c:dispositions()).RedirectRow
  local own_way = redirects and "RedirectRow" or "FailComponent"
  for i, name in ipairs(names) do
    local column = mapped[name]
    local phrase =
      code.column(reading.rows:add(column, (by_name or not column) and reading.rows:free_name(name) or nil))
    if by_name then table.insert(reading.later.kept, phrase) end
    local type = column and types.of(column) or "string"
    local length = type:match "^string%((%d+)"
    local way = column and column.attr[length and "truncationRowDisposition" or "errorRowDisposition"]
    reading.phrases[i] = phrase
    if length and way == "IgnoreFailure" then
      table.insert(reading.later.cut, ("%s = LEFT(%s, %d)"):format(phrase, phrase, length))
    elseif type ~= "string" and way ~= own_way and reading.later[way] then
      table.insert(reading.later[way], phrase .. " " .. type)
    elseif type ~= "string" then
      reading.phrases[i] = phrase .. " " .. type
    end
  end
  return reading
end

---Gives a source's outputs their rows.
---@param c tideway.ImportedComponent
---@param reading tideway.FileReading
---@param call string code that reads the file
---@param locale? string code for the option
---@param describe fun(rejected: tideway.ImportedRows): tideway.ImportedRows adds the error output's own columns
function file_columns.give(c, reading, call, locale, describe)
  local rows, later = Rows.new(call, reading.rows.columns):after(":named(%s)", code.string(c.name)), reading.later
  if c:redirects() then
    rows = c:keep(rows)
    local on_error, on_truncation = c:dispositions()
    local rejected = Rows.new(rows.code .. ".errors")
    for _, column in ipairs(rows.columns) do
      rejected:add(nil, column.name)
    end
    for _, name in ipairs { "ErrorLine", "ErrorReason" } do
      rejected:add(nil, name)
    end
    -- An error output may have a path though nothing is sent there. A bad row must then still fail the run.
    if not (on_error.RedirectRow or on_truncation.RedirectRow) then
      local names = {}
      for i, column in ipairs(rejected.columns) do
        names[i] = code.column(column.name)
      end
      names[#names + 1] = "ErrorColumn"
      rejected.code = ("tw.rows(%s, {})"):format(code.strings(names))
    end
    c:give_errors(c:is_read(c.error_output) and describe(rejected) or rejected)
  end
  if later.kept[1] then rows = rows:after(":select(%s)", code.strings(later.kept)) end
  if later.FailComponent[1] then
    rows = rows:after(":convert(%s%s)", code.strings(later.FailComponent), locale and ", { " .. locale .. " }" or "")
  end
  if later.IgnoreFailure[1] then
    rows = rows:after(":convert(%s, %s)", code.strings(later.IgnoreFailure), code.table { 'on_error = "null"', locale })
  end
  if later.cut[1] then rows = rows:after(":derive(%s)", code.strings(later.cut)) end
  c:give(c.outputs[1], rows)
end

---A destination's rows, with just the file's columns. One that nothing is mapped to is empty.
---@param c tideway.ImportedComponent
---@param names string[] the file's columns, in order
---@return tideway.ImportedRows
function file_columns.writing(c, names)
  local rows, mapped = c:input(), file_columns.mapping(c.inputs[1])
  local empty, phrases = {}, {}
  for i, name in ipairs(names) do
    local own = mapped[name] and rows:find(mapped[name]).name or rows:add(nil, rows:free_name(name))
    empty[#empty + 1] = not mapped[name] and code.column(own) .. " = NULL(DT_WSTR, 1)" or nil
    phrases[i] = (own ~= name and code.column(name) .. " = " or "") .. code.column(own)
  end
  if empty[1] then rows = rows:after(":derive(%s)", code.strings(empty)) end
  return rows:after(":select(%s)", code.strings(phrases))
end

return file_columns
