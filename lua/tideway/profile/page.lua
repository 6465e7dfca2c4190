-- A profile as one HTML page: the summary, then a card for each column.
local html = require "tideway.html"
local readable = require "tideway.readable"
local summary = require "tideway.profile.summary"

local element = html.element
local page = {}

local SHORT, LONG = 24, 120

local STYLE = [[
.summary bdi { white-space: pre }
.summary td { white-space: nowrap }
dl { display: flex; flex-wrap: wrap; gap: .5rem 2rem; margin: 0 }
dl div { max-width: 22rem }
dd { margin: 0; font-weight: 600 }
.panels { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(16rem, 100%), 1fr)); gap: 1rem 1.5rem;
  margin-top: 1rem }
.share { display: flex; gap: .6rem; align-items: baseline; margin-bottom: 2px; padding: .1rem .4rem; font-size: .9rem;
  background: linear-gradient(to right, var(--tint) var(--size), transparent 0); border-radius: 3px }
.share > :first-child { flex: 1 }
.share small { width: 3.4em }
.bars { display: flex; gap: 2px; height: 8rem; border-bottom: 1px solid var(--faint) }
.bars div { flex: 1; background: linear-gradient(to top, var(--accent) var(--size), transparent 0) }
.bars div:hover { background-color: var(--tint) }
.axis { display: flex; justify-content: space-between; gap: 1rem }
]]

-- A bar that stands for any rows at all is long enough to see.
local function bar_size(count, greatest)
  return ("--size:%.1f%%"):format(count > 0 and math.max(100 * count / greatest, 1) or 0)
end

local function greatest_count(entries)
  local greatest = 0
  for _, entry in ipairs(entries) do
    greatest = math.max(greatest, entry.count)
  end
  return greatest
end

local function bound(value) return type(value) == "number" and readable.number(value) or tostring(value) end

local function histogram(bins)
  local bars, greatest = {}, greatest_count(bins)
  for i, bin in ipairs(bins) do
    local title = ("%s to %s: %s"):format(bound(bin.from), bound(bin.to), readable.counted(bin.count, "row"))
    bars[i] = element("div", "", { title = title, style = bar_size(bin.count, greatest) })
  end
  local description = "The tallest bar is " .. readable.counted(greatest, "row")
  return {
    element("div", bars, { class = "bars", role = "img", ["aria-label"] = description }),
    element(
      "div",
      { element("small", bound(bins[1].from)), element("small", bound(bins[#bins].to)) },
      { class = "axis" }
    ),
    element("small", description),
  }
end

local function shares(entries, field, rows)
  local lines, greatest = {}, greatest_count(entries)
  for i, entry in ipairs(entries) do
    lines[i] = element("div", {
      element("span", html.value(tostring(entry[field]), LONG)),
      element("span", readable.count(entry.count), { class = "number" }),
      element("small", rows and readable.percent(entry.count / rows) or "", { class = "number" }),
    }, { class = "share", style = bar_size(entry.count, greatest) })
  end
  return lines
end

local function facts(column)
  local list = {}
  local function add(title, value, format)
    if not value then return end
    list[#list + 1] = element("div", { element("dt", title), element("dd", format and format(value) or value) })
  end
  local function text(value) return html.value(value, LONG) end
  add("Type", column.type and summary.type(column))
  add("Nulls", column.nulls, readable.count)
  add("Empty", column.empty ~= 0 and column.empty, readable.count)
  add("Distinct", column.distinct and summary.distinct(column))
  add("Min", column.min, text)
  add("Max", column.max, text)
  add("Mean", column.mean, readable.number)
  add("Standard deviation", column.stddev, readable.number)
  add("Length", column.min_length and summary.length(column))
  add("Mean length", column.mean_length, function(mean) return ("%.1f"):format(mean) end)
  return element("dl", list)
end

local function card(column, place, rows)
  local panels = {}
  local function add(title, entries, draw, field)
    if not entries or not entries[1] then return end
    panels[#panels + 1] = element("div", { element("h3", title), draw(entries, field, rows) })
  end
  add("Histogram", column.histogram, histogram)
  add("Commonest values", column.commonest, shares, "value")
  add("Patterns", column.patterns, shares, "pattern")
  add("Lengths", column.lengths, shares, "length")
  return element("section", {
    element("h2", html.value(column.name or "", LONG)),
    facts(column),
    element("div", panels, { class = "panels" }),
  }, { id = "column-" .. place })
end

local SHOW = {
  value = function(text) return html.value(text, SHORT) end,
  phrase = function(text) return html.value(text, LONG) end,
  name = function(name, place) return element("a", html.value(name, 2 * SHORT), { href = "#column-" .. place }) end,
}

---@param profile table
---@return string
function page.render(profile)
  local title = profile.source and "Profile of " .. profile.source or "Profile"
  local body = { element("h1", title), element("p", summary.size(profile)) }
  for _, part in ipairs(summary.tables(profile, SHOW)) do
    local content = { element("h2", part.title), html.table(part.rows, part.numbers) }
    body[#body + 1] = element("section", content, { class = "summary" })
  end
  for place, column in ipairs(profile.columns or {}) do
    body[#body + 1] = card(column, place, profile.rows)
  end
  return html.page(title, body, STYLE)
end

return page
