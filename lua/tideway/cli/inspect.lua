-- tideway inspect: shows how a file is read, and the columns that fit all of it.
local input = require "tideway.cli.input"
local phrases = require "tideway.phrases"

local inspect = {}

local ERRORS_SHOWN = 3

---@param command table
function inspect.declare(command)
  command:summary "Show a file's layout and the columns that fit it, or a database's tables."
  command:description "Shows what is recognised in a file, and prints a columns list that fits all of its rows."
  command:epilog "Example: tideway inspect sales.xlsx --sheet Orders"
  input.declare(command)
  command:option("--table", "For a database URL in place of the file: show only this table."):argname "NAME"
  command:option("--find", "For a database URL: show only the columns that match, such as '*_id'."):argname "PATTERN"
end

local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ["\\"] = "\\\\", ['"'] = '\\"' }

local function escape(character) return ESCAPES[character] or ("\\%03d"):format(character:byte()) end

-- The file's own text must not end the comment that shows it.
local function comment(format, ...) return "-- " .. format:format(...):gsub("%c", escape) end

local function phrase_of(name, type) return ('"%s %s"'):format(phrases.quote(name):gsub('[%c\\"]', escape), type) end

local function describe(opened, rows, bad_rows, examples)
  local lines = { comment("%s: %d %s", opened.name, rows, rows == 1 and "row" or "rows") }
  for _, fact in ipairs(opened.facts or {}) do
    lines[#lines + 1] = comment("%s: %s", fact[1], fact[2])
  end
  for _, note in ipairs(opened.notes or {}) do
    lines[#lines + 1] = comment("%s", note)
  end
  if bad_rows > 0 then lines[#lines + 1] = comment("%d more cannot be read, and were not judged:", bad_rows) end
  for _, row in ipairs(examples) do
    local reason = input.with_flags(row.ErrorReason)
    lines[#lines + 1] = comment("  %s %d: %s", opened.unit or "line", tonumber(row.ErrorLine), reason)
  end
  return lines
end

---@param options tideway.FileArguments
local function inspect_file(options)
  local tw, rows = require "tideway", input.open(options)
  if not rows.node.opened then require("tideway.errors").raise("inspect: %s is empty", options.file) end
  local fits = require("tideway.profile.fitting").declare(rows:count "rows", options.locale)
  local examples = rows.errors:count("bad_rows"):limit(ERRORS_SHOWN):collect()
  local lines = describe(rows.node.opened, tw.vars.rows, tw.vars.bad_rows, examples)
  if options.locale then lines[#lines + 1] = ("locale = %q,"):format(options.locale) end
  lines[#lines + 1] = "columns = {"
  for place, fit in ipairs(fits) do
    local remark = fit.remark and " " .. comment("%s", fit.remark) or ""
    lines[#lines + 1] = ("  %s,%s"):format(phrase_of(rows.schema[place].name, fit.type), remark)
  end
  io.stdout:write(table.concat(lines, "\n"), "\n},\n")
end

---@param options tideway.FileArguments|{ table: string?, find: string? }
---@return integer status
function inspect.execute(options)
  local tables = require "tideway.cli.tables"
  return input.protect(function()
    if tables.is_url(options.file) then return tables.show(options.file, options.table, options.find) end
    inspect_file(options)
  end)
end

return inspect
