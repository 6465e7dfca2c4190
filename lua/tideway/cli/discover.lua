-- tideway discover: drafts a rule file from the values of a column.
local input = require "tideway.cli.input"
local names = require "tideway.names"
local readable = require "tideway.readable"

local discover = {}

---@class tideway.DiscoverCommandOptions: tideway.FileArguments
---@field column string
---@field limit integer

---@alias tideway.Frequency { Value: string, Rows: integer, meant: tideway.Frequency? }

-- A misspelling is this similar to a value that is this many times as common.
local SIMILARITY, RATIO = 0.8, 3
local MOST_EXAMINED = 100000

local DRAFT = [[
-- A draft from %s: %s with a value, %s.
-- Take out the values that are wrong, and take the dashes off the corrections that are right.
version(1)

domain %s {
  values = {
%s  },
  corrections = {
%s  },
}
]]

---@param command table
function discover.declare(command)
  command:summary "Draft a rule file from a column's values."
  command:description "Prints a rule file with a column's values, their frequencies and likely misspellings, to review."
  command:epilog "Example: tideway discover orders.csv Country > countries.lua"
  input.count_option(command, "--limit", "The most values, and the most misspellings, to list.", 1):default "1000"
  input.declare(command)
  command:argument("column", "The column's name.")
end

---The commonest values first. As in a domain, case and outer spaces make no difference; the commonest spelling stands.
---@return tideway.Frequency[] frequencies
---@return { Rows: integer?, Values: integer } totals
local function count_values(stream, name, limit)
  local counted = stream
    :select(("Value = [%s]"):format(name))
    :convert("Value string")
    :derive("Value = TRIM(Value)")
    :filter('Value != ""')
    :aggregate({ by = "Value", "Rows = COUNT(*)" })
    :sort("Rows desc")
    :aggregate { by = "Value", ignore_case = true, "Rows = SUM(Rows)" }
  local totals
  counted:aggregate({ "Rows = SUM(Rows)", "Values = COUNT(*)" }):sink { row = function(row) totals = row:copy() end }
  local frequencies = counted:sort({ "Rows desc", "Value" }):limit(math.max(limit, MOST_EXAMINED)):collect()
  return frequencies, totals
end

-- "Route 66" is no misspelling of "Route 68".
local function same_digits(a, b) return a:gsub("%D", "") == b:gsub("%D", "") end

---Parts the values from their likely misspellings, and keeps the first `limit` of each.
---@param frequencies tideway.Frequency[]
---@param limit integer
---@return tideway.Frequency[] values
---@return tideway.Frequency[] misspellings
local function review(frequencies, limit)
  local values, misspellings, commoner, index = {}, {}, {}, nil
  for _, each in ipairs(frequencies) do
    local indexed = #commoner
    while values[#commoner + 1] and values[#commoner + 1].Rows >= RATIO * each.Rows do
      commoner[#commoner + 1] = values[#commoner + 1].Value
    end
    if #commoner > indexed then index = require("tideway.fuzzy").index(commoner, SIMILARITY) end
    local nearest = index and values[index:best(each.Value)]
    each.meant = nearest and same_digits(nearest.Value, each.Value) and nearest or nil
    local list = each.meant and misspellings or values
    if #list < limit then list[#list + 1] = each end
  end
  return values, misspellings
end

local function literal(text) return '"' .. readable.escape((text:gsub('[\\"]', "\\%0"))) .. '"' end

local function value_lines(values, unlisted)
  local lines = {}
  for i, each in ipairs(values) do
    lines[i] = ("    %s, -- %s\n"):format(literal(each.Value), readable.count(each.Rows))
  end
  if unlisted > 0 then
    lines[#lines + 1] = ("    -- and %s more; --limit lists them\n"):format(readable.count(unlisted))
  end
  return table.concat(lines)
end

-- They are comments because only a person knows that Austria is not a slip for Australia.
local function correction_lines(misspellings)
  local lines = {}
  for i, each in ipairs(misspellings) do
    lines[i] = ("    -- [%s] = %s, -- %s against %s\n"):format(
      literal(each.Value),
      literal(each.meant.Value),
      readable.count(each.Rows),
      readable.count(each.meant.Rows)
    )
  end
  return table.concat(lines)
end

---@param options tideway.DiscoverCommandOptions
---@return integer status
function discover.execute(options)
  return input.protect(function()
    local stream = input.open(options)
    local columns = stream:columns()
    local wanted = names.search(columns, options.column) and options.column
      or require("tideway.phrases").name(options.column)
    local name = columns[names.find(columns, wanted, "discover")].name
    local frequencies, totals = count_values(stream, name, options.limit)
    local values, misspellings = review(frequencies, options.limit)
    io.stdout:write(
      DRAFT:format(
        literal(options.file),
        readable.counted(totals.Rows or 0, "row"),
        readable.count(totals.Values) .. " distinct",
        literal(name),
        value_lines(values, totals.Values - #values - #misspellings),
        correction_lines(misspellings)
      )
    )
  end)
end

return discover
