-- The end of a run, once all of it has succeeded: each database commits, and then the files appear. Inside
-- db:transaction, the files wait for that to commit.
local C = require "tideway.c"
local errors = require "tideway.errors"
local events = require "tideway.events"
local plan = require "tideway.plan"

local commit = {}

---@class tideway.Transaction
---@field name? string the database's, if committing this makes something last
---@field takes_tasks? boolean a tw.task inside it is just a call
---@field commit fun()
---@field rollback fun() does nothing after a commit

---@class tideway.Files those of one run
---@field publish fun(published: string[]) adds their names to the list as they appear
---@field free fun() drops any that have not

---@class tideway.Holder
---@field [integer] tideway.Files
---@field takes_tasks boolean

---The files that are waiting, for each db:transaction that is open.
---@type tideway.Holder[]
local holding = {}

---What the latest run, or the end of the latest db:transaction, has made last.
---@type table<string, true>
local lasting = {}
events.on("run_starting", function() lasting = {} end)

---How many times something lasting has been committed or published.
commit.count = 0

---How many times something was made that ends with the process. A resume does not skip a task that made one.
commit.fleeting = 0

---Whether a task is running.
commit.in_task = false

---Raises if any part fails, and says what had been committed by then.
---@param transactions tideway.Transaction[]
---@param files tideway.Files[] which are this function's to free
function commit.all(transactions, files)
  local done, holder = {}, holding[#holding]
  local ok, problem = pcall(function() ---@type boolean, any
    for _, transaction in ipairs(transactions) do
      transaction.commit()
      done[#done + 1] = transaction.name
    end
    for _, each in ipairs(not holder and files or {}) do
      each.publish(done)
    end
  end)
  for _, name in ipairs(done) do
    lasting[name] = true
  end
  for _, each in ipairs(files) do
    if ok and holder then
      holder[#holder + 1] = each
    else
      each.free()
    end
  end
  commit.count = commit.count + #done
  if ok then return end
  if done[1] and errors.is(problem) then
    problem.message = problem.message .. "\nCommitted before that: " .. table.concat(done, ", ")
  end
  error(problem, 0)
end

---@param ... any
---@return table
local function pack(...) return { n = select("#", ...), ... } end
commit.pack = pack

---@return boolean
function commit.is_within_transaction() return holding[1] ~= nil end

---Whether a task is just a call here, since it is within a transaction that allows that.
---@return boolean
function commit.takes_tasks() return holding[1] ~= nil and holding[#holding].takes_tasks end

---Calls `listener` if a file of the run that has just ended never appears: at once, or when db:transaction fails.
---@param file string
---@param is_complete boolean the run did its part
---@param listener function
function commit.on_dropped(file, is_complete, listener)
  local holder = holding[#holding]
  local function settle()
    if not lasting[file] then listener() end
  end
  if holder and is_complete then
    holder[#holder + 1] = { publish = function() end, free = settle }
  else
    settle()
  end
end

---Something with a lasting effect. Its results are packed lists.
---@class tideway.Write
---@field text? string tells it from others on its script line
---@field is_block? boolean it runs the script's own code, which may write anywhere
---@field databases fun(): tideway.Database[], boolean? those that it writes to, and whether it appends to a file
---@field perform fun(): table
---@field results fun(): table, table? as they stand just before a commit, and the variables that it will set
---@field complete fun(committed: table<tideway.Database, true>, finished: boolean?): table?
---does what an earlier run left undone, and gives results if they replace that run's

---Every write goes through here. Tasks replace this, to leave out what a resumed run has done before.
---@param write tideway.Write
---@return table results
function commit.once(write) return write.perform() end

---A list that may steer later writes goes through here. Tasks replace this, to give a resumed run the earlier one.
---@param _ string tells it from others on its script line
---@param list table
---@return table
function commit.recall(_, list) return list end

---Calls `action`, and commits the transaction with the files of the runs that it made, or else undoes both.
---@param transaction tideway.Transaction
---@param action function
---@return any ...
function commit.within(transaction, action)
  local files = { takes_tasks = transaction.takes_tasks or commit.takes_tasks() } ---@type tideway.Holder
  holding[#holding + 1] = files
  local results = pack(xpcall(function()
    local returned = pack(action())
    plan.assert_nothing_waiting()
    return returned
  end, errors.with_traceback))
  holding[#holding], lasting = nil, {}
  if results[1] then
    C.tw_interrupt_catch()
    C.tw_interrupt_hold()
    results[1], results[3] = pcall(commit.all, { transaction }, files)
    C.tw_interrupt_release()
  else
    results[3] = results[2]
    plan.take_waiting()
    for _, each in ipairs(files) do
      each.free()
    end
  end
  transaction.rollback()
  if not results[1] then error(results[3], 0) end
  return unpack(results[2], 1, results[2].n)
end

return commit
