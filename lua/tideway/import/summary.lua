-- What an import says of each package.
local names = require "tideway.names"

local summary = {}

local function one_line(text) return (text:gsub("%c+", " ")) end

---@param source string
---@param target string
---@param script tideway.ImportedScript
---@return string
function summary.of(source, target, script)
  local counts, lines = {}, { ("%s -> %s"):format(source, target) }
  for i, kind in ipairs(names.sorted_keys(script.converted)) do
    counts[i] = ("%d %s"):format(script.converted[kind], kind)
  end
  lines[2] = "  converted: " .. (counts[1] and table.concat(counts, ", ") or "nothing")
  for _, leftover in ipairs(script.leftovers) do
    lines[#lines + 1] = one_line(("  needs a person: %s: %s"):format(leftover.name, leftover.reason))
  end
  for _, note in ipairs(script.notes) do
    lines[#lines + 1] = one_line("  note: " .. note)
  end
  return table.concat(lines, "\n")
end

---@param totals { whole: integer, partial: integer, failed: integer }
---@param settings string[]
---@return string
function summary.closing(totals, settings)
  local lines =
    { ("\n%d imported whole, %d in part, %d not at all."):format(totals.whole, totals.partial, totals.failed) }
  for i, setting in ipairs(settings) do
    lines[i + 1] = one_line(setting)
  end
  return table.concat(lines, "\n")
end

return summary
