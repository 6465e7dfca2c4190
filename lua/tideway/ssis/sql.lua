-- What an imported Execute SQL task does. `values` is a list, with `names` if the SQL says @name rather than ?.
local errors = require "tideway.errors"
local statements = require "tideway.ssis.statements"

local sql = {}

local BY_POSITION = { by_position = true }

---Runs each batch, and gives what `finish` makes of the last. `stand_ins` are put in the place of parameters.
local function run(db, text, values, finish, stand_ins)
  local batches, marks = statements.batches(text), 0
  values = values or {}
  for i, batch in ipairs(batches) do
    local bound = { n = 0 }
    local statement = statements.replace_parameters(batch, values.names or {}, function(number)
      marks = marks + (number and 0 or 1)
      number = number or marks
      if stand_ins and stand_ins[number] then return stand_ins[number] end
      bound.n = bound.n + 1
      bound[bound.n] = values[number]
      return "?"
    end)
    local given = next(values) and bound or nil
    if finish and i == #batches then return finish(statement, given) end
    db:execute(statement, given)
  end
  if finish then errors.raise "there is no SQL to give a result" end
end

---@param db tideway.Database
---@param text string
---@param values? table
function sql.execute_sql(db, text, values) run(db, text, values) end

---@param db tideway.Database
---@param text string
---@param values? table
---@return any[][] rows each a list by position
function sql.result_set(db, text, values)
  return run(db, text, values, function(statement, bound) return db:query(statement, bound, BY_POSITION) end)
end

local function pick(rows, wanted)
  local picked = {}
  if not rows[1] then errors.raise "a single row is expected, but the query gave none" end
  for i, name in ipairs(wanted) do
    local position = name:find "^%d+$" and tonumber(name) + 1
    for c = #rows.columns, 1, -1 do
      if rows.columns[c]:lower() == name:lower() then position = name:find "%D" and c or position end
    end
    if not rows.columns[position] then
      errors.raise("the result has no column %s; it has %s", name, table.concat(rows.columns, ", "))
    end
    picked[i] = rows[1][position]
  end
  return unpack(picked, 1, #wanted)
end

---@param db tideway.Database
---@param columns string[] names, or positions from "0"
---@param text string
---@param values? table
---@return any ... their values in the first row
function sql.single_row(db, columns, text, values) return pick(sql.result_set(db, text, values), columns) end

---Drivers bind values one way only, so each output parameter is a T-SQL variable that is selected afterwards.
---@param db tideway.Database
---@param text string
---@param values table its `outputs` are pairs of a parameter's number and its SQL type
---@return any ...
function sql.output_parameters(db, text, values)
  local stand_ins, declared, selected, columns = {}, {}, {}, {}
  for i, output in ipairs(values.outputs) do
    local name = "output_" .. output[1]
    stand_ins[output[1]], columns[i] = "@" .. name, name
    declared[i], selected[i] = ("@%s %s"):format(name, output[2]), ("@%s AS %s"):format(name, name)
  end
  local function finish(statement, bound)
    local form = "SET NOCOUNT ON; DECLARE %s;\n%s\n;SET NOCOUNT OFF; SELECT %s"
    local whole = form:format(table.concat(declared, ", "), statement, table.concat(selected, ", "))
    return db:query(whole, bound, BY_POSITION)
  end
  return pick(run(db, text, values, finish, stand_ins), columns)
end

---@param path string
---@return string
function sql.sql_file(path)
  local file, problem = io.open(path, "rb")
  local text = file and file:read "*a"
  if file then file:close() end
  if not text then return errors.raise("cannot read the SQL in %s", problem or path) end
  if text:find "%z" then errors.raise("%s is UTF-16 or is not text; save it as UTF-8", path) end
  return (text:gsub("^\239\187\191", ""))
end

return sql
