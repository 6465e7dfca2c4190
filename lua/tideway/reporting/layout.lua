-- Places a run's steps in rows, so that every arrow points down. An arrow that passes a row gets a narrow place of its
-- own there, and so never runs behind a box.
local layout = { WIDTH = 216, HEIGHT = 62 }

local LANE, GAP, ROW_GAP, MARGIN, SWEEPS = 8, 28, 54, 8, 5

---@class tideway.Place
---@field step? table absent where an arrow passes
---@field row integer
---@field width number
---@field above tideway.Place[]
---@field below tideway.Place[]
---@field x? number of its middle
---@field y? number of its top

local function new_place(row, step)
  return { step = step, row = row, width = step and layout.WIDTH or LANE, above = {}, below = {} }
end

-- Each step goes below all that feed it, and a source just above its first reader.
local function choose_rows(arrows, place_of)
  local fed = {}
  repeat
    local moved = false
    for _, arrow in ipairs(arrows) do
      local from, to = place_of[arrow.from], place_of[arrow.to]
      fed[to] = true
      if to.row <= from.row then
        to.row, moved = from.row + 1, true
      end
    end
  until not moved
  local lowest = {}
  for _, arrow in ipairs(arrows) do
    local from = place_of[arrow.from]
    if not fed[from] then
      lowest[from] = math.min(lowest[from] or math.huge, place_of[arrow.to].row - 1)
      from.row = lowest[from]
    end
  end
end

local function middle_of(places)
  local sum = 0
  for _, place in ipairs(places) do
    sum = sum + place.x
  end
  return places[1] and sum / #places
end

-- Moves each place as near to its neighbours on one side as its row allows. Those that collide move as a block.
local function settle(row, side)
  for i, place in ipairs(row) do
    place.wish, place.order = middle_of(place[side]) or place.x, i
  end
  table.sort(row, function(a, b) return a.wish < b.wish or a.wish == b.wish and a.order < b.order end)
  local blocks, offset = {}, 0
  for i, place in ipairs(row) do
    place.x, offset = offset + place.width / 2, offset + place.width + GAP
    local block = { first = i, last = i, shift = place.wish - place.x, weight = place.width }
    while blocks[1] and blocks[#blocks].shift > block.shift do
      local left = table.remove(blocks)
      local weight = left.weight + block.weight
      block.shift = (left.shift * left.weight + block.shift * block.weight) / weight
      block.first, block.weight = left.first, weight
    end
    blocks[#blocks + 1] = block
  end
  for _, block in ipairs(blocks) do
    for i = block.first, block.last do
      row[i].x = row[i].x + block.shift
    end
  end
end

local function arrange(rows)
  for sweep = 0, SWEEPS do
    local down = sweep % 2 == 0
    for r = 1, #rows do
      settle(rows[down and r or #rows + 1 - r], down and "above" or "below")
    end
  end
  local left, right = math.huge, -math.huge
  for _, row in ipairs(rows) do
    left, right = math.min(left, row[1].x - row[1].width / 2), math.max(right, row[#row].x + row[#row].width / 2)
  end
  for r, row in ipairs(rows) do
    for _, place in ipairs(row) do
      place.x, place.y = place.x - left + MARGIN, MARGIN + (r - 1) * (layout.HEIGHT + ROW_GAP)
    end
  end
  return right - left + 2 * MARGIN, #rows * (layout.HEIGHT + ROW_GAP) - ROW_GAP + 2 * MARGIN
end

---@param run { steps: table[], arrows: table[] }
---@return { boxes: tideway.Place[], paths: tideway.Place[][], width: number, height: number } by step and by arrow
function layout.of(run)
  local boxes, paths, rows, place_of = {}, {}, {}, {}
  local function put(place)
    rows[place.row], place.x = rows[place.row] or {}, 0
    table.insert(rows[place.row], place)
    return place
  end
  for i, step in ipairs(run.steps) do
    boxes[i] = new_place(1, step)
    place_of[step.id] = boxes[i]
  end
  choose_rows(run.arrows, place_of)
  for _, box in ipairs(boxes) do
    put(box)
  end
  for i, arrow in ipairs(run.arrows) do
    local path, to = { place_of[arrow.from] }, place_of[arrow.to]
    for row = path[1].row + 1, to.row do
      local last, place = path[#path], row == to.row and to or put(new_place(row))
      table.insert(last.below, place)
      table.insert(place.above, last)
      path[#path + 1] = place
    end
    paths[i] = path
  end
  local width, height = arrange(rows)
  return { boxes = boxes, paths = paths, width = width, height = height }
end

return layout
