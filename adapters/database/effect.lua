-- A script's own SQL as a tideway.Write, so that a task knows what it has committed.
local commit = require "tideway.commit"
local errors = require "tideway.errors"

local effect = {}

local function set_of(words)
  local set = {}
  for word in words:gmatch "%a+" do
    set[word] = true
  end
  return set
end

local CHANGES_ROWS = set_of "insert update delete merge replace"
local LEAVES_NOTHING = set_of "select values show explain describe set use pragma attach detach"

local CHANGES_SESSION = set_of "set use lock call exec execute do"
local SESSION_PHRASES = { "%stemp%s", "%stemporary%s", "%s#%a", "set_config", ":=", "into%s+@" }

local function plain(sql) return (sql:lower():gsub("%-%-[^\n]*", " "):gsub("/%*.-%*/", " ")) end

local function has_word(text, word) return text:find("%f[%w_]" .. word .. "%f[^%w_]") end

---Notes what a statement may have left on the connection, which another connection would not see.
---@param db tideway.Database
---@param text string
local function note_session(db, text)
  for verb in (";" .. text):gmatch ";%s*(%a+)" do
    db.has_session = db.has_session or CHANGES_SESSION[verb]
  end
  if has_word(text, "commit") or has_word(text, "rollback") and not has_word(text, "to") or text:find "^%s*end" then
    db.is_begun_by_hand = nil
  elseif text:find "^%s*begin" or text:find "^%s*start%s+transaction" then
    db.is_begun_by_hand = db.is_begun_by_hand or db.depth == 0 and not has_word(text, "end") -- or else it is a block
  end
  for _, phrase in ipairs(SESSION_PHRASES) do
    db.has_session = db.has_session or text:find(phrase) ~= nil
  end
end

---@return "rows"|"nothing"|"temporary"|"other"
local function kind_of(sql)
  local text = plain(sql)
  local verb = text:match "%a+"
  if verb == "with" then
    verb = text:match "%)%s*(%a+)%s+into%s" or text:match "[()]%s*(update)%s" or text:match "[()]%s*(delete)%s"
  end
  if CHANGES_ROWS[verb] then return "rows" end
  if text:find "^%s*create%s+temp" or text:find "^%s*create%s+table%s+#" then return "temporary" end
  return (not verb or LEAVES_NOTHING[verb] or text:find "^%s*create%s[%a%s]-if%s+not%s+exists") and "nothing" or "other"
end

---@param databases tideway.Database[]
---@param begin fun(): tideway.Transaction
---@param action fun(): ...
---@param text? string
---@return tideway.Write
local function as_transaction(databases, begin, action, text)
  local results
  return {
    text = text,
    databases = function() return databases end,
    perform = function()
      commit.within(begin(), function() results = commit.pack(action()) end)
      return results
    end,
    results = function() return results end,
    complete = function() end,
  }
end

---@param databases tideway.Database[] those that it is known to be in
---@param begin fun(): tideway.Transaction
---@param action fun(): ...
---@return any ... what `action` returns
function effect.transaction(databases, begin, action)
  local write = as_transaction(databases, begin, action)
  write.is_block = true
  local results = commit.once(write)
  return unpack(results, 1, results.n)
end

---@param db tideway.Database
---@param sql any
---@param action fun(): any runs the statement, and gives a count or rows
---@return any
function effect.statement(db, sql, action)
  local kind = commit.in_task and db.depth == 0 and type(sql) == "string" and kind_of(sql) or "nothing"
  local function act()
    local result = action()
    note_session(db, (plain(sql):gsub("'[^']*'", "''")))
    return result
  end
  if kind == "nothing" then
    local result = act()
    return type(result) == "table" and commit.recall(sql, result) or result
  end
  local write = as_transaction({ db }, function() return db:begin() end, act, sql)
  if kind ~= "rows" then -- it may be a statement that no transaction can hold
    function write.perform()
      local result = act()
      commit.count = commit.count + 1
      return commit.pack(result)
    end
  end
  if kind == "temporary" then
    function write.complete()
      errors.raise "cannot resume a task whose temporary table is gone. Make and use it within one db:transaction."
    end
  end
  return commit.once(write)[1]
end

return effect
