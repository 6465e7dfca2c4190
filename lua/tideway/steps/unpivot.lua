-- unpivot: turns columns into rows.
local C = require "tideway.c"
local align = require "tideway.align"
local errors = require "tideway.errors"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"
local types = require "tideway.types"

---@class tideway.Stream
local Stream = {}

local OPTIONS = { columns = "phrases!", name = "string", value = "string", keep_nulls = "boolean" }

local function find_cells(schema, list)
  local cells, labels, is_cell = {}, {}, {}
  for _, phrase in ipairs(list) do
    local label, rest = phrases.assignment(phrase)
    local name, bracketed = phrases.name(rest)
    local places, matched = names.match(schema, name, "unpivot", { literal = bracketed })
    for i, place in ipairs(places) do
      if is_cell[place] then errors.raise("unpivot: %s is listed twice", errors.quote(schema[place].name)) end
      is_cell[place], cells[#cells + 1], labels[#labels + 1] = true, place, label or matched[i]
    end
  end
  if not cells[1] then errors.raise "unpivot: columns must name at least one column" end
  return cells, labels, is_cell
end

local function value_column(name, schema, cells)
  local value = names.column_like(schema[cells[1]], name)
  for _, place in ipairs(cells) do
    local cell = schema[place]
    if not align.widen(value, cell) then
      local format = "unpivot: the column %s is %s, but those before it are %s. Declare or convert them to match."
      errors.raise(format, errors.quote(cell.name), types.name(cell.type), types.name(value.type))
    end
  end
  return value
end

---Gives a row for each cell of `columns`: the other columns, the cell's label as `name`, and the cell as `value`.
---@param given { columns: tideway.Phrases, name?: string, value?: string, keep_nulls?: boolean }
---@return tideway.Stream
function Stream:unpivot(given)
  given = options.check("unpivot", OPTIONS, given)
  local cells, labels, is_cell = find_cells(self.schema, given.columns)
  local value = value_column((phrases.name(given.value or "Value")), self.schema, cells)
  local schema, places, typed_cells = {}, {}, {}
  for place, column in ipairs(self.schema) do
    if not is_cell[place] then
      schema[#schema + 1], places[#places + 1] = column, place
    end
  end
  local arranged = names.copy(schema)
  for i, place in ipairs(cells) do
    typed_cells[i] = { name = self.schema[place].name, type = value.type }
    arranged[#arranged + 1], places[#places + 1] = typed_cells[i], place
  end
  local advice = "Choose others with the options name and value."
  names.append_distinct(schema, { name = phrases.name(given.name or "Name"), type = types.STRING }, "unpivot", advice)
  names.append_distinct(schema, value, "unpivot", advice)
  return plan.add {
    kind = "unpivot",
    inputs = { align.to("unpivot", self, arranged, places) },
    schema = schema,
    reads = typed_cells,
    build = function(step, builder)
      local texts = builder:array("tw_text", labels, function(label) return builder:text(label) end)
      return C.tw_unpivot_init(step, builder:struct("tw_unpivot", { texts, given.keep_nulls == true }), builder.error)
    end,
    report = function(step, entry)
      entry.filtered = tonumber(step.tallies[C.TW_TALLY_NO_CELLS]) --[[@as integer]]
    end,
  }
end

return Stream
