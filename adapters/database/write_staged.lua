-- What write_table does with a staging table. Keys are compared by the database, so its collation decides which are
-- equal. The faults that can be found as sets are found first, which leaves few for the slow search by halves.
local names = require "tideway.names"

local staged = {}

---@class tideway.Staged
---@field load tideway.Load
---@field table table what db:describe gives
---@field columns string[] those that are loaded
---@field key string[]
---@field lacks_column? boolean one that a new row needs

---Puts each quoted name in place of every ? in `pattern`, and joins the results.
local function each(self, columns, pattern, separator)
  local parts = {}
  for i, name in ipairs(columns) do
    parts[i] = pattern:gsub("%?", function() return self.load.db.dialect.quote(name) end)
  end
  return table.concat(parts, separator or " AND ")
end

local function matching(self, key) return each(self, key, "t.? = s.?") end

local function refuse(self, rows, key, reason)
  self.load:refuse_all(("SELECT s.%s FROM %s"):format(self.load.ordinal, rows), table.concat(key, ", "), reason)
end

---The staged rows that have no partner in another table, as a FROM and a WHERE.
local function unmatched(self, other, condition, other_column)
  local column = self.load.db.dialect.quote(other_column)
  return ("%s s LEFT JOIN %s t ON %s WHERE t.%s IS NULL"):format(self.load.staging, other, condition, column)
end

local REPEATED = "an earlier row of this load has the same key"

---The staged rows that repeat a key, as a FROM and a WHERE. `tw_first` is the ordinal of the first row with that key.
local function repeats(self, key)
  local ordinal = self.load.ordinal
  local first = ("MIN(%s) OVER (PARTITION BY %s)"):format(ordinal, each(self, key, "?", ", "))
  local rows = "(SELECT %s, %s AS tw_first FROM %s WHERE %s) s WHERE s.tw_first < s.%s"
  return rows:format(ordinal, first, self.load.staging, each(self, key, "? IS NOT NULL"), ordinal)
end

---Leaves one staged row for each key, spelt so that it finds its row in the table.
local function settle_keys(self)
  local db, key = self.load.db, {}
  for i, name in ipairs(self.key) do
    key[i] = self.table.columns[names.search(self.table.columns, name)]
  end
  if db.dialect.adopt_spellings then db.dialect.adopt_spellings(db, self.load.staging, self.table, key) end
  refuse(self, repeats(self, self.key), self.key, REPEATED)
end

---Sets aside the rows that repeat the key of a row that nothing earlier stands in the way of.
---@return table<integer, integer[]> waiting their ordinals, by that row's
---@return table<integer, string> columns the key that each repeats
local function set_repeats_aside(self, keys)
  local load, found, is_repeat = self.load, {}, {}
  for i, key in ipairs(keys) do
    found[i] = load:ordinals(("SELECT s.%s, s.tw_first FROM %s"):format(load.ordinal, repeats(self, key)))
    for _, pair in ipairs(found[i]) do
      is_repeat[pair[1]] = true
    end
  end
  local waiting, columns, aside = {}, {}, {}
  for i, key in ipairs(keys) do
    local column = table.concat(key, ", ")
    for _, pair in ipairs(found[i]) do
      local ordinal, first = pair[1], pair[2]
      if not (is_repeat[first] or columns[ordinal]) then
        waiting[first], columns[ordinal], aside[#aside + 1] = waiting[first] or {}, column, ordinal
        table.insert(waiting[first], ordinal)
      end
    end
  end
  load:set_aside(aside, true)
  return waiting, columns
end

local function refuse_unknown_keys(self)
  local rows = unmatched(self, self.table.sql, matching(self, self.key), self.key[1])
  refuse(self, rows, self.key, ("no row of %s has this key"):format(self.table.name))
end

local function has_all(list, wanted)
  local present = {}
  for _, name in ipairs(list) do
    present[name] = true
  end
  for _, name in ipairs(wanted) do
    if not present[name] then return false end
  end
  return true
end

-- A table that is its own parent is left to the database, since the parent may be in this load. So is a deferred key,
-- whose parent may come later in the transaction.
local function refuse_orphans(self)
  local quote = self.load.db.dialect.quote
  for _, parent in ipairs(self.load.is_strict and {} or self.table.parents or {}) do
    if parent.table ~= self.table.sql and not parent.may_wait and has_all(self.columns, parent.columns) then
      local equal = {}
      for i, name in ipairs(parent.columns) do
        equal[i] = ("t.%s = s.%s"):format(quote(parent.keys[i]), quote(name))
      end
      local rows = unmatched(self, parent.table, table.concat(equal, " AND "), parent.keys[1])
      rows = rows .. " AND " .. each(self, parent.columns, "s.? IS NOT NULL")
      refuse(self, rows, parent.columns, ("the foreign key has no parent row in %s"):format(parent.table))
    end
  end
end

local function insertion(self, rows)
  local into, values = each(self, self.columns, "?", ", "), each(self, self.columns, "s.?", ", ")
  local query = ("SELECT %s FROM %s ORDER BY s.%s"):format(values, rows, self.load.ordinal)
  local form = self.load.db.dialect.insert or "INSERT INTO %s (%s) %s"
  return { count = "inserted", sql = form:format(self.table.sql, into, query) }
end

---Whether there are more than `count` of these rows, which are a FROM and a WHERE.
local function exceed(self, rows, count) return self.load:ordinals("SELECT COUNT(*) FROM " .. rows)[1][1] > count end

local function in_range(self, range) return self.load.staging .. " s WHERE " .. range end

local SKIPPED = "a trigger kept the row out of the table"

---Whether the statements touched fewer rows than they were given, where a trigger can do that without an error.
local function fall_short(self, range, counts)
  local touched = (counts.inserted or 0) + (counts.updated or 0)
  return self.load.db.dialect.triggers_skip and exceed(self, in_range(self, range), touched)
end

---Nil if there is nothing but the key.
local function update(self, range)
  local dialect, assignments = self.load.db.dialect, {}
  for _, name in ipairs(self.columns) do
    if not has_all(self.key, { name }) then
      assignments[#assignments + 1] = { dialect.quote(name), "s." .. dialect.quote(name) }
    end
  end
  local condition = matching(self, self.key) .. " AND " .. range
  return assignments[1]
    and { count = "updated", sql = dialect.update_from(self.table.sql, self.load.staging, assignments, condition) }
end

local function delete_with_exists(target, source, condition)
  return ("DELETE FROM %s AS t WHERE EXISTS (SELECT 1 FROM %s s WHERE %s)"):format(target, source, condition)
end

---The rest of an append in which many rows were refused. It takes the rows that inserting one by one would: a repeated
---key is a fault only if the earlier row goes in.
---@param self tideway.Staged
---@return table<string, integer> counts
function staged.append(self)
  local load, keys = self.load, {}
  refuse_orphans(self)
  for _, key in ipairs(self.table.keys) do
    if has_all(self.columns, key) then
      keys[#keys + 1] = key
      local rows = ("%s s JOIN %s t ON %s"):format(load.staging, self.table.sql, matching(self, key))
      refuse(self, rows, key, ("%s has a row with this key already"):format(self.table.name))
    end
  end
  local waiting, columns = set_repeats_aside(self, keys)
  local function statements(range)
    local function check(counts) return fall_short(self, range, counts) and SKIPPED or nil end
    return { insertion(self, in_range(self, range)), check = check }
  end
  local counts = load:apply(statements, function(refused)
    load:set_aside(waiting[refused] or {}, false)
    waiting[refused] = nil
  end)
  for _, ordinals in pairs(waiting) do
    for _, ordinal in ipairs(ordinals) do
      load:refuse(ordinal, columns[ordinal], REPEATED)
    end
  end
  return counts
end

staged.replace = staged.append

---@param self tideway.Staged
---@return table<string, integer> counts
function staged.upsert(self)
  settle_keys(self)
  refuse_orphans(self)
  local new = unmatched(self, self.table.sql, matching(self, self.key), self.key[1])
  return self.load:apply(function(range)
    local rows, statements = new .. " AND " .. range, { update(self, range) }
    -- MySQL refuses an INSERT that lacks a column even if it has no rows.
    if not self.lacks_column or exceed(self, rows, 0) then statements[#statements + 1] = insertion(self, rows) end
    function statements.check(counts)
      return fall_short(self, range, counts) and exceed(self, rows, 0) and SKIPPED or nil
    end
    return statements
  end)
end

---@param self tideway.Staged
---@return table<string, integer> counts
function staged.update(self)
  settle_keys(self)
  refuse_unknown_keys(self)
  refuse_orphans(self)
  return self.load:apply(function(range) return { update(self, range) } end)
end

---@param self tideway.Staged
---@return table<string, integer> counts
function staged.delete(self)
  settle_keys(self)
  refuse_unknown_keys(self)
  local delete, condition = self.load.db.dialect.delete_from or delete_with_exists, matching(self, self.key) .. " AND "
  return self.load:apply(function(range)
    return { { count = "deleted", sql = delete(self.table.sql, self.load.staging, condition .. range) } }
  end)
end

return staged
