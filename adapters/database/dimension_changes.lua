-- Sends write_dimension's changes to its table, as sets. If the database refuses them, they are sent for half of the
-- members at a time, down to the member at fault, and then for more and more of its rows, up to the row at fault.
local C = require "tideway.c"

local changes = {}

changes.COUNTS = { "new", "changed", "versioned", "inferred", "unchanged", "inserted", "updated" }

local FIELDS = { new = "added", inserted = "inserts" } -- where tw_dimension_counts has another name
local ALL_ROWS = 2 ^ 32 - 1
local LEFT_LIVE = "the live version could not be updated: a trigger prevents it, or its key is spelt another way"

---@class tideway.DimensionSending
---@field dimension tideway.Dimension
---@field totals table<string, integer>
---@field staging? string
---@field loaded? any the staging table's tw_db_table
---@field is_done? boolean a refused row is going to fail the run, so no more are looked for

local function has_updates(dimension)
  local counts = dimension.counts
  return counts.closes + counts.amends + counts.spreads > 0
end

---@param dimension tideway.Dimension
---@param staging string
---@return { sql: string, least: integer }[] with the rows that each must change
local function update_statements(dimension, staging)
  local dialect, counts, statements = dimension.db.dialect, dimension.counts, {}
  local function add(count, columns, condition, flag, value)
    if count == 0 then return end
    local assignments = {}
    for i, column in ipairs(columns) do
      assignments[i] = { dialect.quote(column.name), "s." .. dialect.quote(column.name) }
    end
    condition = ("%s AND s.%s = %d"):format(condition, dialect.quote(flag), value)
    local sql = dialect.update_from(dimension.described.sql, staging, assignments, condition)
    statements[#statements + 1] = { sql = sql, least = flag == "tw_action" and tonumber(count) or 0 }
  end
  local same_key = dimension:each(dimension:having(C.TW_ROLE_KEY), "t.@ = s.@", " AND ")
  local live, surrogate = same_key .. " AND " .. dimension:is_live(), dimension:having(C.TW_ROLE_SURROGATE)
  local old = ("%s AND CASE WHEN %s THEN 1 ELSE 0 END = 0"):format(same_key, dimension:is_live())
  local first_key = dimension.described.keys[1] or {}
  if surrogate[1] and #first_key == 1 and first_key[1] == surrogate[1].name then
    live = dimension:each(surrogate, "t.@ = s.@")
  end
  local all = { unpack(dimension:stored(), #dimension:having(C.TW_ROLE_KEY) + 1, #dimension:stored() - #surrogate) }
  add(counts.spreads, dimension:having(C.TW_ROLE_CHANGING), old, "tw_spreads", 1)
  add(counts.closes, dimension:having(C.TW_ROLE_TO, C.TW_ROLE_CURRENT), live, "tw_action", C.TW_VERSION_CLOSE)
  add(counts.amends, all, live, "tw_action", C.TW_VERSION_AMEND)
  return statements
end

---Sends all of the latest comparison or none. One that left rows out is only tried.
---@param self tideway.DimensionSending
---@param is_only? boolean unless it is refused, nothing is sent after it
---@return string? refusal
local function send(self, is_only)
  local dimension, updated = self.dimension, 0
  local db, is_trial = dimension.db, dimension.counts.postponed > 0
  local function update_and_insert()
    if has_updates(dimension) then
      local refusal = dimension:offer("stage_updates", self.loaded)
      if refusal then return refusal end
      for _, statement in ipairs(update_statements(dimension, self.staging)) do
        local changed, reason = db:offer(statement.sql)
        if not changed then return reason end
        if changed < statement.least and db.dialect.triggers_skip then return LEFT_LIVE end
        updated = updated + changed
      end
      if not is_only then db:exec("DELETE FROM " .. self.staging) end
    end
    return dimension:insert()
  end
  if has_updates(dimension) or dimension.counts.inserts > 0 then
    local refusal = db:attempt(update_and_insert, is_trial)
    if refusal or is_trial then return refusal end
  end
  for _, name in ipairs(not is_trial and changes.COUNTS or {}) do
    local count = name == "updated" and updated or tonumber(dimension.counts[FIELDS[name] or name])
    self.totals[name] = (self.totals[name] or 0) + count
  end
end

---@param self tideway.DimensionSending
---@param first integer the ordinal of the member's first row
local function send_member(self, first)
  local dimension, rows = self.dimension, 1
  repeat
    dimension:call("compare", first, first, rows)
    local refusal = send(self)
    if refusal then
      dimension:call("bar", refusal)
      self.is_done = dimension.step.outputs[C.TW_SIDE].fate == C.TW_FATAL
    else
      rows = rows + 1
    end
  until self.is_done or not refusal and dimension.counts.postponed == 0
end

---Sends what it can for the members whose first rows lie in this range, which was refused as a whole.
---@param self tideway.DimensionSending
---@param first integer
---@param last integer
local function send_by_halves(self, first, last)
  if first == last then return send_member(self, first) end
  local middle = math.floor((first + last) / 2)
  for _, half in ipairs { { first, middle }, { middle + 1, last } } do
    if self.is_done then return end
    self.dimension:call("compare", half[1], half[2], ALL_ROWS)
    if send(self) then send_by_halves(self, half[1], half[2]) end
  end
end

---Compares the input with the table, and changes that.
---@param dimension tideway.Dimension
---@return table<string, integer> counts
function changes.apply(dimension)
  local self, last = { dimension = dimension, totals = {} }, C.tw_dimension_rows(dimension.step) - 1
  if last < 0 then return self.totals end
  dimension:call("compare", 0, last, ALL_ROWS)
  local only_inserts = not has_updates(dimension)
  if only_inserts and not send(self, true) then return self.totals end
  dimension:with_staging(dimension:stored(), { "tw_action", "tw_spreads" }, function(staging, loaded)
    self.staging, self.loaded = staging, loaded
    if only_inserts or send(self, true) then send_by_halves(self, 0, last) end
  end)
  return self.totals
end

return changes
