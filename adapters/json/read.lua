-- tw.read_json.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local Input = require "tideway.input"
local errors = require "tideway.errors"
local options = require "tideway.options"
local paths = require "tideway.adapters.json.paths"
local tabular = require "tideway.tabular"
local values = require "tideway.adapters.json.values"

---@class tideway
local tw = {}

---@class tideway.ReadJsonOptions: tideway.TabularOptions, tideway.InputOptions
---@field rows? string the path to the array of records
---@field lines? boolean whether it is JSON Lines; by default its name or its first two lines say
---@field next_page? string|fun(number: integer, response: any): string? a path to the next URL, "link" or a function

local OPTIONS = tabular.options(Input.OPTIONS, { rows = "string", lines = "boolean", next_page = "any" })
OPTIONS.header, OPTIONS.skip, OPTIONS.ragged = nil, nil, nil

local OPENING_RECORDS, OPENING_SIZE, JUDGED_RECORDS, MOST_KEYS = 1000, 2 ^ 22, 50, 16384

-- A line that opens an object, and then another line that a single document could not go on with.
local function looks_like_lines(input, name)
  local opening, problem, size = ffi.new "tw_text", ffi.new "tw_error", 4096
  repeat
    if not C.tw_input_peek(input, size, opening, problem) then
      errors.raise("read_json: %s: %s", name, ffi.string(problem.reason))
    end
    local text = ffi.string(opening.bytes, opening.size)
    if values.is_named_lines(name) then return not text:find "^%s*%[%s*{" end -- an array may be misnamed
    local start = text:find "%S"
    if start and text:sub(start, start) ~= "{" then return false end
    local stop = start and text:find("\n", start, true)
    local following = stop and text:match("%S", stop)
    if following then
      local last = text:sub(1, stop):reverse():match "%S"
      return last == "}" and not following:find "[],}]" or following == "{" and not last:find "[[,:]"
    end
    size = size * 4
  until #text < size / 4 or #text > C.TW_JSON_LONGEST_RECORD
  return false
end

local function read_opening(records, name, is_lines)
  local texts, size, record, problem = {}, 0, ffi.new "tw_json_record", ffi.new "tw_error"
  while #texts < OPENING_RECORDS and size < OPENING_SIZE do
    local is_sound = C.tw_json_records_next(records, record, problem)
      and (is_lines or record.text.bytes == nil or C.tw_json_records_check(records, record, problem))
    if not is_sound then
      errors.raise("read_json: %s, line %d: %s", name, tonumber(record.line), ffi.string(problem.reason))
    end
    if record.text.bytes == nil then break end
    texts[#texts + 1], size = ffi.string(record.text.bytes, record.text.size), size + tonumber(record.text.size)
  end
  C.tw_json_records_rewind(records)
  return texts
end

-- The header and the paths: the declared columns, or else the keys of the opening records.
local function fields_of(texts, columns, name, rows)
  local header, list, seen = {}, {}, {}
  if columns then
    for i, column in ipairs(columns) do
      header[i] = column.name
    end
    local resolved, missing = paths.resolve(columns, texts)
    if next(missing) then require("tideway.adapters.json.absent").check(name, columns, missing, texts, rows) end
    return header, resolved
  end
  for _, text in ipairs(texts) do
    for _, key in ipairs(select(2, values.members(text))) do
      if not seen[key] and C.tw_utf8_valid_size(key, #key) == #key then
        seen[key], header[#header + 1], list[#list + 1] = true, key, { key }
      end
    end
    if #header > MOST_KEYS then
      errors.raise("read_json: %s has over %d keys; list some in columns", name, MOST_KEYS)
    end
  end
  if texts[1] and not header[1] then return { "Value" }, { {} } end
  return header, list
end

local function looks_of(texts, list)
  local records, listed = {}, {}
  for r = 1, math.min(#texts, JUDGED_RECORDS) do
    records[r] = { cells = {} }
    for f, path in ipairs(list) do
      local text = texts[r]
      for _, step in ipairs(path) do
        if text then
          listed[text] = listed[text] or values.members(text)
          text = listed[text][step]
        end
      end
      records[r].cells[f] = text and text ~= "null" and (text:match '^"(.*)"$' or text)
    end
  end
  return require "tideway.tabular.looks"(records, 1, #list)
end

-- Opens a file or a page, and reads its opening records.
local function open_page(path, input, checked)
  local name, builder = Input.name(path), Builder.new()
  builder:defer(function() Input.close(input) end)
  local is_lines, rows = checked.lines, paths.parse(checked.rows or "")
  if is_lines == nil then is_lines = not rows[1] and looks_like_lines(input, name) end
  local layout = builder:struct("tw_json_layout", {
    input = input,
    is_lines = is_lines,
    path = builder:array("tw_json_node", rows, function(step) return paths.node(builder, step) end),
    path_size = #rows,
    path_name = builder:string(checked.rows),
    keeps_envelope = checked.next_page ~= nil,
  })
  local records = ffi.gc(Builder.need(C.tw_json_records_new(layout)), C.tw_json_records_free)
  builder:defer(function() C.tw_json_records_free(ffi.gc(records, nil)) end)
  local page = { url = path, name = name, input = input, is_lines = is_lines, records = records }
  page.texts, page.close = read_opening(records, name, is_lines), function() builder:close(true) end
  return page
end

-- A page as a part of the source. `shared` is what all pages of one URL have in common.
local function part_of(page, shared, checked)
  local opened = { name = page.name, header = shared.header, field_count = #shared.header, close = page.close }
  opened.facts = { { "layout", page.is_lines and "JSON Lines" or "JSON" } }
  opened.once = not C.tw_input_can_reopen(page.input)
  function opened.start(step, builder, intake)
    local fields = paths.build(builder, shared.paths)
    fields.records, fields.knows_every_key = page.records, not checked.columns and shared.paths[1][1] ~= nil
    return C.tw_json_reader_init(step, builder:struct("tw_json_reading", fields), intake, builder.error)
  end
  page.has_records, page.opening, page.texts = page.texts[1] ~= nil, shared.follow and table.concat(page.texts), nil
  if not shared.follow then return opened end
  function opened.next()
    local envelope = C.tw_json_records_envelope(page.records)
    page.envelope = envelope.size > 0 and ffi.string(envelope.bytes, envelope.size) or nil
    local url = shared.follow(page)
    if not url then return nil end
    shared.pages = shared.pages + 1
    local input = require("tideway.adapters.http.input").open("read_json", url, checked, shared.first_url)
    local following = part_of(open_page(url, input, checked), shared, checked)
    following.name = ("%s, page %d"):format(following.name, shared.pages)
    return following
  end
  return opened
end

local function check_paging(path, checked)
  if checked.next_page == nil then return end
  if type(checked.next_page) ~= "function" then
    paths.parse(options.value("read_json: next_page", "string", checked.next_page))
  end
  if not Input.is_url(path) then errors.raise("read_json: next_page is for a URL, and %s is not one", path) end
end

local check_call = options.for_file("read_json", OPTIONS)

---Reads an array of objects, one object or JSON Lines. "-" is standard input.
---@param path_or_file string|tideway.File a file, a pattern or a URL
---@param given? tideway.ReadJsonOptions
---@return tideway.Stream
function tw.read_json(path_or_file, given)
  local path, checked = check_call(path_or_file, given)
  local columns
  check_paging(path, checked)
  if checked.lines and checked.rows then
    errors.raise "read_json: with rows, leave out lines; each line is then a document"
  end
  if checked.columns then
    local declared = {}
    columns = {}
    for i, phrase in ipairs(checked.columns) do
      columns[i] = paths.column(phrase)
      declared[i] = columns[i].phrase
    end
    checked.columns = declared
  end
  local function open(part)
    local page = open_page(part, Input.open("read_json", part, checked), checked)
    local shared = { first_url = part, pages = 1 }
    shared.header, shared.paths = fields_of(page.texts, columns, page.name, checked.rows)
    shared.follow = checked.next_page and require("tideway.adapters.json.paging").follower(part, checked.next_page)
    local looks = looks_of(page.texts, shared.paths)
    local opened = part_of(page, shared, checked)
    opened.looks = looks
    return opened
  end
  return tabular.source({ kind = "read_json", open = open }, path, checked)
end

return tw
