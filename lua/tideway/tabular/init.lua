-- What every source of files has in common: globs, stacking files by column name, declared columns and the report.
--
-- A format opens one part (a file, a sheet, a page) and says what its header is. Every part is opened once when the
-- source is declared, to learn the columns, and again in the run, where each is a stage of its own on the same step.
local C = require "tideway.c"
local Typing = require "tideway.typing"
local errors = require "tideway.errors"
local locale = require "tideway.locale"
local names = require "tideway.names"
local options = require "tideway.options"
local plan = require "tideway.plan"
local trim = require "tideway.trim"
local types = require "tideway.types"

local tabular = {}

---@class tideway.Opened
---@field name string for messages
---@field unit? string what its positions count; "line" by default
---@field file? string for `file_column`; by default the name
---@field header? string[] "" for a blank name
---@field field_count integer 0 if it has no records at all
---@field looks? integer[] by field
---@field notes? string[]
---@field facts? string[][] what was recognised, as pairs of a name and a value
---@field once? boolean it cannot be opened again, so this one is kept for the run
---@field start fun(step: any, builder: tideway.Builder, intake: any): boolean makes the C step read it
---@field next? fun(): tideway.Opened? a part that follows, once this one has been read
---@field close fun()

---@class tideway.Format
---@field kind string
---@field parts? fun(path: string, checked: table): any[] by default just the path
---@field open fun(part: any, checked: table): tideway.Opened

---@class tideway.TabularOptions
---@field columns? tideway.Phrases types for the columns that they name; with `header = false`, all columns by position
---@field header? boolean
---@field by_position? boolean `columns` names all fields in order, whatever the header calls them
---@field empty? "null"|"text" what an empty field of a text column is, in quotes or not
---@field skip? integer lines to pass over at the top
---@field ragged? boolean pad short rows with NULL
---@field trim? boolean drop the spaces around every field, and read what is then empty as NULL
---@field null? tideway.Phrases more texts that mean NULL
---@field locale? string how numbers and dates are written, such as "de-DE"
---@field on_error? "reject"|"null"
---@field file_column? string adds a column of this name, with the file that each row is from
---@field optional? boolean no file is no error

---The kinds of the shared options, and a format's own.
---@param ... tideway.OptionKinds
---@return tideway.OptionKinds
function tabular.options(...)
  ---@type tideway.OptionKinds
  local kinds =
    { columns = "phrases", header = "boolean", skip = "count", ragged = "boolean", trim = "boolean", null = "phrases" }
  kinds.locale, kinds.on_error, kinds.file_column, kinds.optional = "string", options.ON_ERROR, "string", "boolean"
  kinds.by_position, kinds.empty = "boolean", { "null", "text" }
  for _, own in ipairs { ... } do
    for name, kind in pairs(own) do
      kinds[name] = kind
    end
  end
  return kinds
end

local function list_parts(format, path, checked)
  local paths, parts = { path }, {}
  local glob = (checked.optional or path:find "[*?[]") and require "tideway.glob"
  if glob and (glob.is_pattern(path) or checked.optional and path ~= "-" and not path:find "://") then
    paths = glob.files(glob.is_pattern(path) and path or path:gsub("[*?[\\]", "\\%0"))
    if not paths[1] and not checked.optional then
      errors.raise("%s: no file matches %s. If that is to be expected, set optional = true.", format.kind, path)
    end
  end
  for _, each in ipairs(paths) do
    for _, part in ipairs(format.parts and format.parts(each, checked) or { each }) do
      parts[#parts + 1] = part
    end
  end
  return parts
end

-- The names of the fields, with blank and repeated ones numbered. Outer spaces are not part of a name.
---@param opened { header: string[]?, field_count: integer }
---@return string[]
function tabular.field_names(opened)
  local list, taken, given = {}, {}, {}
  for _, name in ipairs(opened.header or {}) do
    given[names.fold(name)] = true
  end
  for f = 1, opened.field_count do
    local own = opened.header and trim(opened.header[f]) or ""
    local base = own ~= "" and own or "Column" .. f
    local name, number = base, 1
    while taken[name] or name ~= own and given[names.fold(name)] do
      number = number + 1
      name = base .. "_" .. number
    end
    list[f], taken[name] = name, true
  end
  return list
end

-- Adds a part's columns to those so far, and returns the place of each field.
local function stack(raw, opened)
  local places, earlier, used = {}, names.copy(raw), {}
  for f, name in ipairs(tabular.field_names(opened)) do
    local place = names.search(earlier, name)
    places[f] = place and not used[place] and place or #raw + 1
    used[places[f]] = true
    raw[places[f]] = raw[places[f]] or { name = name, type = types.STRING }
    local looks = opened.looks and opened.looks[f]
    if (raw[places[f]].looks or C.TW_LOOKS_LIKE_TEXT) == C.TW_LOOKS_LIKE_TEXT then raw[places[f]].looks = looks end
  end
  return places
end

-- Every file must have the declared columns, and not just one of them.
local function check_declared(kind, opened, checked)
  local own = {}
  stack(own, opened)
  Typing.by_name(kind, own, checked.columns or {}, checked.locale, opened.name)
end

-- A header may have other names than the columns, but one of theirs in another place means that the fields have moved.
local function check_order(kind, opened, columns)
  for f, name in ipairs(opened.header and tabular.field_names(opened) or {}) do
    local place = opened.header[f] ~= "" and names.search(columns, name)
    if place and place ~= f and names.fold(opened.header[place] or "") ~= names.fold(name) then
      errors.raise("%s: %s is field %d of %s, but column %d here", kind, errors.quote(name), f, opened.name, place)
    end
  end
end

---@return tideway.Typing
local function typing_of(kind, path, known, checked)
  if checked.columns and (checked.header == false or checked.by_position or not known[1]) then
    local typing = Typing.by_position(kind, checked.columns, checked.locale, known[1] and known[1].opened.looks)
    for _, part in ipairs(known) do
      check_order(kind, part.opened, typing.raw)
    end
    return typing
  end
  local raw = {}
  for _, part in ipairs(known) do
    part.places = stack(raw, part.opened)
    if known[2] then check_declared(kind, part.opened, checked) end
  end
  for _, column in ipairs(raw) do
    column.locale = locale.handle(checked.locale, kind)
  end
  if not raw[1] then
    errors.raise("%s: there is nothing in %s to learn the columns from; name them in columns", kind, path)
  end
  return Typing.by_name(kind, raw, checked.columns or {}, checked.locale, known[1].opened.name)
end

-- Opens each part to learn its columns. An empty file among others has no rows to lose, and is passed over.
local function survey(format, parts, checked)
  local known, notes = {}, {}
  for _, part in ipairs(parts) do
    local opened = format.open(part, checked)
    if not opened.once then opened.close() end
    for _, note in ipairs(opened.notes or {}) do
      notes[#notes + 1] = opened.name .. ": " .. note
    end
    if opened.field_count > 0 then
      known[#known + 1] = { part = part, opened = opened }
    elseif parts[2] or checked.header == false then
      notes[#notes + 1] = opened.name .. ": it is empty"
    else
      errors.raise("%s: %s is empty, so it has no header", format.kind, opened.name)
    end
  end
  return known, notes
end

local function reopen(format, known, checked)
  if known.opened.once then
    if known.used then
      errors.raise("%s: %s has been read already, and cannot be read again", format.kind, known.opened.name)
    end
    known.used = true
    return known.opened
  end
  local opened = format.open(known.part, checked)
  if table.concat(opened.header or {}, "\n") == table.concat(known.opened.header or {}, "\n") then return opened end
  opened.close()
  return errors.raise("%s: the columns of %s have changed since this line ran", format.kind, opened.name)
end

-- The fields of tw_intake that all parts share, and which columns must be cut out.
---@param step any
---@param builder tideway.Builder
---@param typing tideway.Typing
---@param checked table<string, any>
---@return table fields
---@return boolean[] needed
function tabular.intake(step, builder, typing, checked)
  local typed, needed, null_words = typing:build(builder), {}, checked.null or {}
  for i = 0, typed.count - 1 do
    needed[typed.columns[i].column + 1] = true
  end
  for place in ipairs(typing.raw) do
    needed[place] = needed[place]
      or step.outputs[0].schema.wanted[place - 1]
      or step.outputs[1].schema.wanted[place - 1]
  end
  return {
    ragged = checked.ragged or false,
    trims = checked.trim or false,
    decimal_mark = C.tw_locale_decimal_mark(typing.locale),
    empty = checked.empty and (checked.empty == "null" and C.TW_EMPTY_IS_NULL or C.TW_EMPTY_IS_TEXT),
    file_column = checked.file_column and #typing.raw - 1 or -1,
    null_words = builder:array("tw_text", null_words, function(word) return builder:text(word) end),
    null_word_count = #null_words,
    typing = typed,
  },
    needed
end

---Returns the function that starts each part of one run, which gives nil after the last.
local function part_starter(format, known, typing, checked, step, builder)
  local intake, needed = tabular.intake(step, builder, typing, checked)
  local current, number, by_position = nil, 0, {}
  for place = 1, #typing.raw - (checked.file_column and 1 or 0) do
    by_position[place] = place
  end
  builder:defer(function() return current and current.close() end)
  return function()
    local previous, following = current, current and current.next and current.next()
    current = following
    if previous then previous.close() end
    if not following then
      number = number + 1
      if not known[number] then return nil end
      current = reopen(format, known[number], checked)
    end
    ---@cast current -nil
    local places = known[number].places or by_position
    intake.origin, intake.field_count = builder:origin(current.name, current.unit), #places
    intake.columns = builder:array("uint32_t", places, function(place) return place - 1 end)
    intake.needed = builder:array("bool", places, function(place) return needed[place] end)
    intake.file_name = builder:text(current.file or current.name)
    return current.start(step, builder, builder:struct("tw_intake", intake))
  end
end

---Declares a source.
---@param format tideway.Format
---@param path string a file, a pattern, a URL or "-"
---@param checked table<string, any> the call's options
---@return tideway.Stream
function tabular.source(format, path, checked)
  local known, notes = survey(format, list_parts(format, path, checked), checked)
  local typing = typing_of(format.kind, path, known, checked)
  if checked.file_column then
    names.append_distinct(typing.raw, { name = checked.file_column, type = types.STRING }, format.kind)
    typing.schema[#typing.raw] = typing.raw[#typing.raw]
  end
  local node = { kind = format.kind, schema = typing.schema, sides = { plan.errors_of(typing.raw) }, produces = true }
  node.opened, node.on_error = known[1] and known[1].opened, checked.on_error
  node.origin = (known[2] or not known[1]) and path or known[1].opened.name
  function node.build(step, builder)
    if not known[1] then return C.tw_rows_init(step, builder:zeroed("tw_literal_rows", 1), builder.error) end
    node.next_part = part_starter(format, known, typing, checked, step, builder)
    return node.next_part()
  end
  function node.report(step, entry)
    entry.skipped = tonumber(step.tallies[C.TW_TALLY_BLANK])
    entry.read, entry.notes = entry.read + entry.skipped, notes
  end
  return plan.add(node)
end

return tabular
