-- tideway preview: shows the first rows after every step, and writes nothing.
local errors = require "tideway.errors"
local events = require "tideway.events"
local script = require "tideway.cli.script"

local preview = {}

local function to_row_count(text)
  if text:find "^0*[1-9]%d*$" then return tonumber(text) end
  return nil, ("--rows takes a whole number from 1 up, not '%s'"):format(text)
end

---@param command table
function preview.declare(command)
  command:summary "Show the first rows after every step, without writing."
  command:description "Runs a script on the start of its sources, and shows the first rows after every step."
  command:epilog "Example: tideway preview load_sales.lua --rows 10"
  script.declare(command)
  command:option("--rows", "How many rows to show for each step (default: 5)."):argname("N"):convert(to_row_count)
end

---@param view tideway.View
---@param name string
local function title_of(view, name)
  local side, kept = view.output.side, view.glimpse.kept
  local rows = ("%d %s"):format(view.rows, view.rows == 1 and "row" or "rows")
  if kept < view.rows then rows = ("first %d of %s"):format(kept, rows) end
  return ("%s%s at %s: %s"):format(name, side and "." .. side.name or "", view.node.where or "?", rows)
end

---Shows a run's views, and gives the first whose rows would fail a real run.
---@param program tideway.Program
---@return tideway.Error?
local function show(report, program)
  local rehearse, bound = require "tideway.cli.rehearse", require("tideway.rehearsal").bound
  local name_of, fatal = {}, nil
  for _, vertex in ipairs(program.vertices) do
    name_of[vertex.node] = vertex.name
  end
  for _, view in ipairs(program.views) do
    local side, name = view.output.side, name_of[view.node]
    if view.rows > 0 or report.ok and (not side or side.branch) then
      rehearse.say("%s\n%s", title_of(view, name), view.glimpse:draw())
      if view.is_bounded and view.rows >= bound then
        rehearse.say("Only the first %d rows are read: the sorts, totals and counts below are of those alone.", bound)
      end
      rehearse.say ""
    end
    if view.is_fatal and view.rows > 0 and not fatal and not rehearse.is_unsure() then
      local format = "%s: a run would fail on the rows in .%s, which nothing reads. Write them, or use tw.rejects."
      fatal = { where = view.node.where, message = format:format(name, side and side.name) }
    end
  end
  return fatal
end

---@param options { file: string, set: string[][], rows: integer? }
---@return integer status
function preview.execute(options)
  local rehearsal, fatal = require "tideway.rehearsal", nil
  rehearsal.shown = options.rows or rehearsal.shown
  rehearsal.bound = math.max(rehearsal.bound, rehearsal.shown)
  events.on("run_finished", function(report, program)
    local found = show(report, program)
    fatal = fatal or found
  end)
  events.on("script_succeeded", function()
    if fatal then errors.throw(fatal) end
  end)
  return require("tideway.cli.rehearse").run("preview", options)
end

return preview
