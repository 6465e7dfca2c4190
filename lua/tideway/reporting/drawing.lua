-- Draws a run as SVG: a box for each step, with its tick or cross, and the row counts on the arrows.
local html = require "tideway.html"
local layout = require "tideway.reporting.layout"
local readable = require "tideway.readable"

local drawing = {}

local element, WIDTH, HEIGHT = html.element, layout.WIDTH, layout.HEIGHT

local LETTER_WIDTH, STAGGER = 7.5, 9

local SIGNS = { done = "M-4 0l3 3l5-6", failed = "M-3.5-3.5l7 7m0-7l-7 7", stopped = "M-4 0h8", undone = "M-4 0h8" }

local function at(x, y) return ("translate(%.1f %.1f)"):format(x, y) end
local function text(words, class, x, y) return element("text", words, { class = class, transform = at(x, y) }) end

local function box(place)
  local step = place.step
  local object = step.object and step.object:match "[^/]*$" or step.name ~= step.kind and step.kind
  local sign = { element("circle", {}, { r = "9" }), element("path", {}, { d = SIGNS[step.status] }) }
  return element("g", {
    element("title", ("%s: %s. %s"):format(step.name, step.status, step.object or step.where or "")),
    element("rect", {}, { width = tostring(WIDTH), height = tostring(HEIGHT), rx = "6" }),
    text(readable.line(step.name, 20), "name", 12, 20),
    text(readable.line(object or step.where and step.where:match "[^/]*$" or step.kind, 28), "detail", 12, 37),
    step.seconds and text(readable.seconds(step.seconds) .. " · " .. readable.bytes(step.memory), "detail", 12, 53)
      or {},
    element("g", sign, { class = "sign", transform = at(WIDTH - 16, 16) }),
  }, { class = "step " .. step.status, transform = at(place.x - WIDTH / 2, place.y) })
end

-- Spreads the arrows along one edge of each box, in the order of where they lead.
local function ports(paths, ends)
  local by_box, xs = {}, {}
  for i, path in ipairs(paths) do
    local own, other = ends(path)
    by_box[own] = by_box[own] or {}
    table.insert(by_box[own], { path = i, towards = other.x })
  end
  for place, list in pairs(by_box) do
    table.sort(list, function(a, b) return a.towards < b.towards or a.towards == b.towards and a.path < b.path end)
    for k, port in ipairs(list) do
      xs[port.path] = place.x + WIDTH * ((k - 0.5) / #list - 0.5)
    end
  end
  return xs
end

local function line_and_label(arrow, path, first_x, last_x)
  local x, y = first_x, path[1].y + HEIGHT
  local course, label = { ("M%.1f %.1f"):format(x, y) }, nil
  local class = arrow.rejected and "rejected" or "rows"
  for i = 2, #path do
    local next_x, top = i == #path and last_x or path[i].x, path[i].y - 7
    local half = (y + top) / 2
    course[i] = ("C%.1f %.1f %.1f %.1f %.1f %.1f"):format(x, half, next_x, half, next_x, top)
      .. (i < #path and "v" .. HEIGHT + 7 or "")
    if not label then
      local words = readable.counted(arrow.rows, "row")
      if arrow.output and not arrow.rejected then words = readable.line(arrow.output, 14) .. ": " .. words end
      label = { words = words, class = "count " .. class, x = (x + next_x) / 2, y = half + 4 }
    end
    x, y = next_x, path[i].y + HEIGHT
  end
  return element("g", {
    element("path", {}, { d = table.concat(course) }),
    element("polygon", {}, { points = "-4,-8 4,-8 0,0", transform = at(last_x, path[#path].y) }),
  }, { class = "arrow " .. class }),
    label
end

-- Labels that would run into each other take turns above and below their line.
local function written(labels)
  table.sort(labels, function(a, b) return a.y < b.y or a.y == b.y and a.x < b.x end)
  for i = 2, #labels do
    local left, right = labels[i - 1], labels[i]
    if left.y == right.y and right.x - left.x < (#left.words + #right.words) * LETTER_WIDTH / 2 then
      left.shift = left.shift or -STAGGER
      right.shift = -left.shift
    end
  end
  local texts = {}
  for i, label in ipairs(labels) do
    texts[i] = text(label.words, label.class, label.x, label.y + (label.shift or 0))
  end
  return texts
end

---@param run table one of the facts' runs
---@return tideway.Markup
function drawing.of(run)
  local placed, lines, labels, boxes = layout.of(run), {}, {}, {}
  local starts = ports(placed.paths, function(path) return path[1], path[2] end)
  local ends = ports(placed.paths, function(path) return path[#path], path[#path - 1] end)
  for i, path in ipairs(placed.paths) do
    lines[i], labels[i] = line_and_label(run.arrows[i], path, starts[i], ends[i])
  end
  for i, place in ipairs(placed.boxes) do
    boxes[i] = box(place)
  end
  return element("svg", { lines, boxes, written(labels) }, {
    width = ("%.0f"):format(placed.width),
    height = ("%.0f"):format(placed.height),
    role = "img",
    ["aria-label"] = "The pipeline. The table below has its figures.",
  })
end

return drawing
