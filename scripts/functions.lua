-- The engine's table of functions, and the page of the manual that is made from it.
local C = require "tideway.c"
local ffi = require "ffi"

local functions = { PAGE = "docs/functions.md" }

local OPENING = [[
<!-- `make docs` writes this page from the table of functions in core/expr. -->
# Functions

Names ignore case. A NULL argument gives NULL unless the entry says otherwise. Arguments in brackets may be left out.
]]

---@return table<string, string>[] entries with the fields of a tw_function_description
function functions.list()
  local entries, description = {}, ffi.new "tw_function_description"
  while C.tw_function_describe(#entries, description) do
    local entry = {}
    for _, field in ipairs { "name", "family", "signature", "summary", "example", "example_gives" } do
      entry[field] = ffi.string(description[field])
    end
    entries[#entries + 1] = entry
  end
  return entries
end

local function cell(text) return (text:gsub("|", "\\|")) end
local function code(text) return "`" .. cell(text) .. "`" end

---@return string markdown
function functions.page()
  local parts, family = { OPENING }, nil
  for _, entry in ipairs(functions.list()) do
    if entry.family ~= family then
      family = entry.family
      parts[#parts + 1] = ("\n## %s\n\n| Function | Gives | Example | Result |\n|---|---|---|---|\n"):format(family)
    end
    local cells = { code(entry.signature), cell(entry.summary), code(entry.example), code(entry.example_gives) }
    parts[#parts + 1] = "| " .. table.concat(cells, " | ") .. " |\n"
  end
  return table.concat(parts)
end

function functions.write_page()
  local page, file = functions.page(), assert(io.open(functions.PAGE, "w"))
  assert(file:write(page))
  assert(file:close())
end

return functions
