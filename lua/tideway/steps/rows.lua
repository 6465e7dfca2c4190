-- tw.rows: literal rows.
local C = require "tideway.c"
local Typing = require "tideway.typing"
local errors = require "tideway.errors"
local names = require "tideway.names"
local options = require "tideway.options"
local phrases = require "tideway.phrases"
local plan = require "tideway.plan"
local types = require "tideway.types"
local values = require "tideway.values"

---@class tideway
local tw = {}

local OPTIONS = { on_error = options.ON_ERROR, locale = "string" }

-- A value that is not text means the same under any locale or pattern, so it is spelt as its column reads.
---@return string
local function spelling_of(value, declaration, locale)
  local is_moment = type(value) == "cdata" and not types.is_number(values.type_of(value))
  if is_moment and declaration.pattern then return value:format(declaration.pattern) end
  return values.to_local_text(value, locale) --[[@as string]]
end

-- The cells as text, by column, copied now so that later changes to the rows do not show.
local function cells_of(typing, rows)
  local cells, schema = {}, typing.schema
  for c in ipairs(schema) do
    cells[c] = {}
  end
  for r = 1, table.maxn(rows) do
    for key, value in pairs(options.value("rows: row " .. r, "table", rows[r])) do
      local c = type(key) == "string" and names.find(schema, key, "rows") or key
      if not cells[c] then errors.raise("rows: row %d has more values than the %d columns", r, #schema) end
      local text = spelling_of(value, typing.declared[c], typing.locale)
      if C.tw_utf8_valid_size(text, #text) ~= #text then
        errors.raise("rows: row %d, column %s: the text is not valid UTF-8", r, schema[c].name)
      end
      cells[c][r] = text
    end
  end
  return cells
end

---Each row is a list by position or a table by name, and nil is NULL. Values are typed as they would be from a file.
---@param columns tideway.Phrases
---@param rows table[]
---@param given? { on_error?: "reject"|"null", locale?: string }
---@return tideway.Stream
function tw.rows(columns, rows, given)
  local checked = options.check("rows", OPTIONS, given)
  local typing = Typing.by_position("rows", phrases.list(columns, "rows"), checked.locale)
  local count = table.maxn(options.value("rows: the list of rows", "table", rows))
  local cells = cells_of(typing, rows)
  return plan.add {
    kind = "rows",
    schema = typing.schema,
    sides = { plan.errors_of(typing.raw) },
    produces = true,
    on_error = checked.on_error,
    build = function(step, builder)
      local vectors = builder:zeroed("tw_vector", #cells)
      for c, column in ipairs(cells) do
        local texts, nulls = builder:zeroed("tw_text", count), builder:zeroed("uint8_t", count)
        for r = 1, count do
          local text = column[r]
          if text then
            texts[r - 1].bytes, texts[r - 1].size = builder:string(text), #text
          else
            nulls[r - 1] = 1
          end
        end
        vectors[c - 1].texts, vectors[c - 1].nulls = texts, nulls
      end
      local fields = { vectors, count, builder:origin("literal rows", "row"), typing:build(builder) }
      return C.tw_rows_init(step, builder:struct("tw_literal_rows", fields), builder.error)
    end,
  }
end

return tw
