-- Builds self-contained pages. A plain string is always text and is escaped; only this module makes markup.
local readable = require "tideway.readable"

local html = {}

---@class tideway.Markup
---@field markup string

---@alias tideway.Content string|tideway.Markup|tideway.Content[]

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

local STYLE = [[
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2430; --faint: #5b6676; --rule: #dfe3e9;
  --accent: #1769aa; --tint: #dcebf8 }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151b; --card: #1a2029; --ink: #e4e8ee; --faint: #9aa6b6; --rule: #2e3744; --accent: #6cb4ee;
    --tint: #213a52 }
}
* { box-sizing: border-box }
body { max-width: 76rem; margin: 0 auto; padding: 2rem 1rem; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif }
h1, h2, h3 { margin: 0 0 .5rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem }
h2 { font-size: 1.15rem }
h3, th, dt, small { color: var(--faint); font-size: .82rem; font-weight: 500 }
a { color: var(--accent); text-decoration: none }
bdi { white-space: pre-wrap; overflow-wrap: anywhere }
section { margin-top: 1rem; padding: 1.1rem 1.25rem; overflow-x: auto; background: var(--card);
  border: 1px solid var(--rule); border-radius: 8px }
table { width: 100%; border-collapse: collapse }
th, td { padding: .3rem .5rem; text-align: left; vertical-align: top }
td { border-top: 1px solid var(--rule) }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
]]

local PAGE = [[
<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>%s</title>
<style>
%s%s</style>
<body>
%s
</body>
</html>
]]

---@param text string
---@return string
function html.escape(text) return (readable.escape(text):gsub("[&<>\"']", ENTITIES)) end

local function markup_of(content)
  if type(content) == "string" then return html.escape(content) end
  if content.markup then return content.markup end
  local parts = {}
  for i, part in ipairs(content) do
    parts[i] = markup_of(part)
  end
  return table.concat(parts)
end

---@param name string
---@param content tideway.Content
---@param attributes? table<string, string>
---@return tideway.Markup
function html.element(name, content, attributes)
  local written = {}
  for attribute, value in pairs(attributes or {}) do
    written[#written + 1] = (' %s="%s"'):format(attribute, html.escape(value))
  end
  table.sort(written)
  return { markup = ("<%s%s>%s</%s>"):format(name, table.concat(written), markup_of(content), name) }
end

---A user's text, cut after `most` characters, whose direction of writing leaves its neighbours alone.
---@param text string
---@param most integer
---@return tideway.Markup
function html.value(text, most) return html.element("bdi", readable.line(text, most)) end

---@param rows tideway.Content[][] the titles, then the rows
---@param numbers table<integer, boolean> the columns that hold numbers
---@return tideway.Markup
function html.table(rows, numbers)
  local lines = {}
  for r, row in ipairs(rows) do
    local cells = {}
    for c, cell in ipairs(row) do
      cells[c] = html.element(r == 1 and "th" or "td", cell, numbers[c] and { class = "number" } or nil)
    end
    lines[r] = html.element("tr", cells)
  end
  return html.element("table", lines)
end

---A whole page, which runs no script and fetches nothing.
---@param title string
---@param body tideway.Content
---@param style? string CSS to follow the common style
---@return string
function html.page(title, body, style) return PAGE:format(html.escape(title), STYLE, style or "", markup_of(body)) end

return html
