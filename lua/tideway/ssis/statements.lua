-- The text of an Execute SQL task as statements that a driver takes: cut at GO, with a ? for each parameter.
local statements = {}

local CLOSING = { ["'"] = "'", ['"'] = '"', ["["] = "]", ["--"] = "\n", ["/*"] = "*/" }

---The text at the same length, with whatever is quoted as # and comments as spaces.
local function masked(sql)
  local pieces, from, at = {}, 1, sql:find "['\"[/-]"
  while at do
    local opening = sql:match("^%-%-", at) or sql:match("^/%*", at) or sql:sub(at, at)
    if CLOSING[opening] then
      local last = select(2, sql:find(CLOSING[opening], at + #opening, true)) or #sql
      local hidden = #opening == 1 and ("#"):rep(last - at + 1) or sql:sub(at, last):gsub("[^\n]", " ")
      pieces[#pieces + 1], from, at = sql:sub(from, at - 1) .. hidden, last + 1, last
    end
    at = sql:find("['\"[/-]", at + 1)
  end
  return table.concat(pieces) .. sql:sub(from)
end

---The parts between the lines that say GO. "GO 3" repeats its part.
---@param sql string
---@return string[]
function statements.batches(sql)
  local batches, from, mask = {}, 1, masked(sql)
  local function add(last, times)
    for _ = 1, mask:sub(from, last):find "%S" and times or 0 do
      batches[#batches + 1] = sql:sub(from, last)
    end
  end
  for first, line, after in mask:gmatch "()([^\n]+)()" do
    local times = line:match "^%s*[Gg][Oo]%f[%W]%s*(%d*)[%s;]*$"
    if times then
      add(first - 1, tonumber(times) or 1)
      from = after
    end
  end
  add(#sql, 1)
  return batches
end

local ENDS_CALL = { select = true, set = true, where = true, update = true, ["if"] = true, [";"] = true }

---Replaces each parameter, which is a ? or one of the names, by what `replace` gives for its number.
---@param sql string
---@param names string[]
---@param replace fun(number?: integer): string which gets no number for a ?
---@return string
function statements.replace_parameters(sql, names, replace)
  local numbers, pieces, from, mask, is_in_call = {}, {}, 1, masked(sql):lower(), false
  for number, name in ipairs(names) do
    numbers[name:lower()] = number
  end
  for first, word, after in mask:gmatch "()([?;@%w_\128-\255][@%w_\128-\255]*)()" do
    is_in_call = word == "exec" or word == "execute" or is_in_call and not ENDS_CALL[word]
    local is_label = is_in_call and mask:find("^%s*=", after) -- EXEC load @day = @day
    if word == "?" or numbers[word] and not is_label then
      pieces[#pieces + 1], from = sql:sub(from, first - 1) .. replace(numbers[word]), after
    end
  end
  return table.concat(pieces) .. sql:sub(from)
end

return statements
