-- What a piece of a script did to tw.vars and tw.state, so that skipping the piece can do the same.
local stored = require "tideway.package.stored"
local variables = require "tideway.variables"

local vars = variables.user

local changes = {}

local function tables()
  return { vars = vars, state = require("tideway.session").script and require("tideway.package.state").state or {} }
end

-- A value that cannot be saved, such as a function, is only an obstacle if the piece changes it.
local function mark_of(value) return select(2, pcall(stored.encode, value, "")) end
local function is_same(value, old)
  return rawequal(value, old.value) and (type(old.mark) ~= "string" or mark_of(value) == old.mark)
end

---What an expression's assignment knows of a variable beyond its Lua value, such as that 7 is a double.
local function assignment_of(values, key)
  local assignment = values == vars and variables.assigned[key]
  return assignment and assignment.value == vars[key] and assignment or nil
end

---@class tideway.Watch
---@field since fun(due?: table): table the changes so far and those that are due to tw.vars, as data to store
---@field undo fun(only?: "state")

---@return tideway.Watch
function changes.watch()
  local before = {}
  for name, values in pairs(tables()) do
    before[name] = {}
    for key, value in pairs(values) do
      before[name][key] = { value = value, mark = mark_of(value), assignment = assignment_of(values, key) }
    end
  end
  local function each_change(visit)
    for name, values in pairs(tables()) do
      for key, old in pairs(before[name]) do
        local is_kept = is_same(values[key], old) and assignment_of(values, key) == old.assignment
        if not is_kept then visit(name, values, key, old) end
      end
      for key in pairs(values) do
        if not before[name][key] then visit(name, values, key, {}) end
      end
    end
  end
  return {
    since = function(due)
      local list = {}
      each_change(function(name, values, key)
        local value, exact = stored.copy(values[key], ("tw.%s.%s"):format(name, key)), assignment_of(values, key) or {}
        list[#list + 1] = { name, key, value, type = exact.type, written = exact.written }
      end)
      for key, value in pairs(due or {}) do
        list[#list + 1] = { "vars", key, value }
      end
      return list
    end,
    undo = function(only)
      each_change(function(name, values, key, old)
        if only and name ~= only then return end
        local may_have_changed = type(old.value) == "table" and type(old.mark) == "string"
        values[key] = may_have_changed and assert(stored.decode(old.mark))[1] or old.value
        if values == vars then variables.assigned[key] = old.assignment end
      end)
    end,
  }
end

---@param list table what `since` gave
function changes.redo(list)
  local all = tables()
  for _, change in ipairs(list) do
    all[change[1]][change[2]] = change[3]
    if change.type then variables.assign(change[2], change[3], change.type, change.written) end
  end
end

return changes
