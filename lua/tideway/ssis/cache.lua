-- Cache connections: rows that one data flow leaves in memory for the lookups of later ones.
local commit = require "tideway.commit"
local errors = require "tideway.errors"
local phrases = require "tideway.phrases"
local tw = require "tideway"

local cache, filled = {}, {}

---Declares a destination that replaces the cache's rows when its run succeeds.
---@param name string
---@param stream tideway.Stream
function cache.fill_cache(name, stream)
  local columns, declared, rows = stream:columns(), {}, {}
  for i, column in ipairs(columns) do
    declared[i] = phrases.quote(column.name) .. " " .. column.type
  end
  commit.fleeting = commit.fleeting + 1
  stream:sink {
    row = function(row)
      local values = {}
      for i, column in ipairs(columns) do
        values[i] = row[column.name]
      end
      rows[#rows + 1] = values
    end,
    close = function(ok) filled[name] = ok and { columns = declared, rows = rows } or nil end,
  }
end

---@param name string
---@return tideway.Stream
function cache.cache(name)
  local found = filled[name]
    or errors.raise(
      "the cache %s is empty: run its Cache Transform first, as a .caw file is not read",
      errors.quote(name)
    )
  return tw.rows(found.columns, found.rows)
end

return cache
