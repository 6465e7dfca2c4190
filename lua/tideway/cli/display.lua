-- What a person sees of a run, on standard error: a progress bar on a terminal, then a table of each step's rows.
local ffi = require "ffi"

ffi.cdef "int isatty(int descriptor);"

local display = {}

local STANDARD_ERROR = 2
local BAR_WIDTH = 24
local ERASE_LINE = "\r\27[K"
-- A line that wrapped could not be drawn over, so the terminal is told to cut it.
local WRAP_OFF, WRAP_ON = "\27[?7l", "\27[?7h"

local COUNTS = {
  { title = "In", field = "read" },
  { title = "Out", field = "written" },
  { title = "Filtered", field = "filtered" },
  { title = "Rejected", field = "rejected" },
}

local DIMENSION_COUNTS = { "new", "changed", "versioned", "inferred", "unchanged" }
local TABLE_COUNTS = { "inserted", "updated", "deleted", "inferred" }

local with_commas = require("tideway.readable").count

---@param text string
---@return integer
local function character_count(text) return select(2, text:gsub("[^\128-\191]", "")) end

---@param progress { label: string, rows: number, fraction: number? }
---@return string
function display.progress_line(progress)
  local line = ("%s rows  %s"):format(with_commas(progress.rows), progress.label)
  if not progress.fraction then return line end
  local fraction = math.min(progress.fraction, 1)
  local filled = math.floor(fraction * BAR_WIDTH)
  return ("[%s%s] %3d%%  %s"):format(("#"):rep(filled), ("-"):rep(BAR_WIDTH - filled), fraction * 100, line)
end

---Lines up rows of cells: the first column to the left, the others to the right.
---@param rows string[][]
---@return string
local function align(rows)
  local widths, lines = {}, {}
  for _, row in ipairs(rows) do
    for i, cell in ipairs(row) do
      widths[i] = math.max(widths[i] or 0, character_count(cell))
    end
  end
  for r, row in ipairs(rows) do
    local cells = {}
    for i, cell in ipairs(row) do
      local padding = (" "):rep(widths[i] - character_count(cell))
      cells[i] = i == 1 and cell .. padding or padding .. cell
    end
    lines[r] = table.concat(cells, "  ") .. "\n"
  end
  return table.concat(lines)
end

---What a step did to its table, such as "2 inserted, 1 updated".
---@param step table
---@return string?
local function table_changes(step)
  local is_dimension, parts = step.versioned ~= nil, {}
  for _, name in ipairs(is_dimension and DIMENSION_COUNTS or TABLE_COUNTS) do
    if is_dimension or (step[name] or 0) > 0 then parts[#parts + 1] = with_commas(step[name]) .. " " .. name end
  end
  return parts[1] and table.concat(parts, ", ") or step.inserted and "no rows changed"
end

---@param report { steps: table[], seconds: number }
---@return string
function display.closing_table(report)
  local rows = { { "Step" } }
  for i, count in ipairs(COUNTS) do
    rows[1][i + 1] = count.title
  end
  for _, step in ipairs(report.steps) do
    local row = { step.name }
    for i, count in ipairs(COUNTS) do
      row[i + 1] = with_commas(step[count.field])
    end
    rows[#rows + 1] = row
  end
  local notes = {}
  for _, step in ipairs(report.steps) do
    local changes = table_changes(step)
    if changes then notes[#notes + 1] = ("%s: %s\n"):format(step.name, changes) end
    for _, note in ipairs(step.notes or {}) do
      notes[#notes + 1] = ("%s: %s\n"):format(step.name, note)
    end
    if (step.nulled or 0) > 0 then
      notes[#notes + 1] = ("%s: rows kept with a NULL: %d\n"):format(step.name, step.nulled)
    end
  end
  return align(rows) .. table.concat(notes) .. ("Done in %.2f s\n"):format(report.seconds)
end

local TASK_ENDINGS = {
  done = "done in %.2f s",
  failed = "failed after %.2f s",
  retrying = "failed after %.2f s, and is tried again",
  skipped = "skipped, as an earlier run did it",
}

---Says how a task ended. Only a retry gives the reason, since any other failure goes on to the script.
---@param task { name: string, status: string, seconds: number, message: string? }
function display.task_finished(task)
  local line = ("Task %s: %s"):format(task.name, TASK_ENDINGS[task.status]:format(task.seconds))
  if task.status == "retrying" then line = line .. ": " .. task.message end
  io.stderr:write(require("tideway.secrets").hide(line), "\n")
end

-- The entries of the tables that have been shown.
local shown = setmetatable({}, { __mode = "k" })

---Takes back what a closing table said of a step, when the db:transaction around its run has failed.
---@param step tideway.StepReport
function display.step_undone(step)
  if shown[step] then io.stderr:write(step.name, ": what it wrote is undone, as the transaction failed\n") end
end

---The callbacks for `tideway.run.watch`. A failed run wrote nothing, so it gets its message and no table.
---@return { progress: function?, finished: function }
function display.watcher()
  local on_terminal = ffi.C.isatty(STANDARD_ERROR) == 1 and os.getenv "TERM" ~= "dumb"
  local function draw(progress)
    io.stderr:write(ERASE_LINE .. WRAP_OFF .. display.progress_line(progress) .. WRAP_ON)
  end
  return {
    progress = on_terminal and draw or nil,
    finished = function(report)
      if on_terminal then io.stderr:write(ERASE_LINE) end
      if not report.ok or #report.steps == 0 then return end
      io.stderr:write(display.closing_table(report))
      for _, step in ipairs(report.steps) do
        shown[step] = true
      end
    end,
  }
end

return display
