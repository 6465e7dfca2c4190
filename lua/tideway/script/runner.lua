-- Runs one script component for one run: takes its turns, calls the user's functions, and sends the rows on.
--
-- New rows fill a sheet. When that is full, `out:add()` sends it and helps the scheduler, in a nested call, until the
-- script's turn comes round again. It never yields, so it can be called from any coroutine or callback.
local ffi = require "ffi"
local C = require "tideway.c"
local View = require "tideway.script.view"
local errors = require "tideway.errors"
local fresh = require "tideway.script.fresh"
local place = require "tideway.script.place"
local row = require "tideway.script.row"
local values = require "tideway.values"

-- The defaults suit a few hot loops; a pipeline of many scripts would keep throwing its compiled code away.
local jit_options = require "jit.opt"
jit_options.start("maxtrace=16000", "maxmcode=65536", "maxside=400")
jit_options.start("maxsnap=4000", "maxrecord=16000", "maxirconst=2000", "loopunroll=100")

---@class tideway.Maker a view of the new rows of one output
---@field view tideway.View
---@field output integer
---@field owner integer the serial of the input row that it last got a row from
---@field kept integer its count before that input row

---@class tideway.Runner
---@field component tideway.Component
---@field builder tideway.Builder
---@field step any tw_step
---@field input? tideway.View
---@field makers tideway.Maker[]
---@field out? tideway.Out
---@field driver tideway.Driver
---@field call any the tw_call in hand; false once the stage has stopped
---@field generating boolean its rows come from no input row
---@field in_turn? boolean
---@field can_add boolean
---@field open tideway.Maker|false the one whose latest row is still being set
---@field root integer of the next generated row
---@field rejects? any a tw_sheet for the generated rows that went wrong
---@field is_full? boolean that sheet is
---@field origins table<string, number> as positions, by name
---@field made integer rows generated
---@field generated? boolean
---@field loop function
local Runner = {}
Runner.__index = Runner

local STOPPED = setmetatable({}, { __tostring = function() return "the run needs no more rows" end })
local LINES = 2 ^ C.TW_LINE_BITS
local LONGEST_MESSAGE = 900

function Runner:start_sheets()
  for _, maker in ipairs(self.makers) do
    maker.view:show(self.builder.need(C.tw_sheet_new(self.call, maker.output)))
    maker.kept = 0
  end
  if self.generating then
    self.rejects, self.root, self.is_full = nil, 0, false
  end
  self.can_add = true
end

function Runner:send_sheets()
  self.can_add = false
  for _, maker in ipairs(self.makers) do
    self.builder.need(C.tw_sheet_send(maker.view.cursor.sheet, maker.output))
  end
  if not self.generating then self.builder.need(C.tw_sheet_send(self.input.cursor.sheet, C.TW_MAIN)) end
  if self.generating and self.rejects then self.builder.need(C.tw_sheet_send(self.rejects, C.TW_SIDE)) end
end

function Runner:flush()
  self:send_sheets()
  self.call = self.driver:hand_on(self.call, self.generating and C.TW_DONE or C.TW_MORE)
  if self.call then self:start_sheets() end
  if self.call and not self.call.is_unwanted then return end
  self.can_add = false
  error(STOPPED)
end

-- A source's errors show the row's own values as text. Any other generated row has no input row to show.
function Runner:reject_generated(view, fault)
  self.rejects = self.rejects or self.builder.need(C.tw_sheet_new(self.call, C.TW_SIDE))
  local sheet, from = self.rejects, view.cursor.sheet
  local index = sheet.count
  if not self.input and view == self.makers[1].view then
    for column in ipairs(view.schema) do
      local text = view.refused and view.refused[column] or values.to_text(view:get(column))
      if text then C.tw_sheet_put(sheet, column - 1, index, nil, text, C.tw_utf8_valid_size(text, #text)) end
    end
  elseif fault.value then
    fault.reason = ("%s: %s"):format(errors.quote(fault.value), fault.reason)
  end
  sheet.roots[index], sheet.positions[index], sheet.count =
    from.roots[view.cursor.index], from.positions[view.cursor.index], index + 1
  C.tw_sheet_fault(sheet, index, fault.reason, fault.column, fault.value)
  C.tw_sheet_withdraw(from, view.cursor.index)
  self.is_full = sheet.count >= sheet.room
end

-- Ends the turn of the latest new row. Its fault is its input row's, if it has one.
function Runner:close_new_row()
  local view = self.open.view
  local fault = view:take_fault()
  if fault and self.generating then self:reject_generated(view, fault) end
  if fault and not self.generating then self.input.fault = self.input.fault or fault end
  if fault then view.refused = nil end
  self.open, view.cursor.serial = false, -1
end

-- A generated row is at the record that tw.records last gave, or else is simply counted.
function Runner:next_position()
  self.made = self.made + 1
  local name = place.name or self.component.name
  local origin = self.origins[name]
  if not origin then
    origin = self.builder:origin(name, place.name and "line" or "row") * LINES
    self.origins[name] = origin
  end
  return origin + (place.name and place.line or self.made)
end

local function make_add(runner, maker, new_row, refuse)
  local cursor, number, input = maker.view.cursor, maker.view.number, runner.input and runner.input.cursor
  return function()
    if not runner.can_add then refuse(runner) end
    if runner.open then runner:close_new_row() end
    if cursor.sheet.count >= cursor.sheet.room or runner.is_full then runner:flush() end
    local sheet = cursor.sheet
    local index, serial = sheet.count, cursor.issued + 1
    if runner.generating then
      sheet.roots[index], sheet.positions[index], runner.root = runner.root, runner:next_position(), runner.root + 1
    else
      sheet.roots[index] = input.index -- for now; sending looks up its root and position
      if maker.owner ~= input.serial then
        maker.owner, maker.kept = input.serial, index
      end
    end
    sheet.count, cursor.index, cursor.serial, cursor.issued, runner.open = index + 1, index, serial, serial, maker
    return (new_row(serial, number))
  end
end

local function refuse_add(runner)
  if runner.call == false or runner.in_turn and runner.call.is_unwanted then error(STOPPED) end
  errors.raise "out:add() can only be called while the script's own row, rows or finish is running"
end

-- A rejected input row takes its new rows with it.
function Runner:check_input_row()
  local fault, cursor = self.input:take_fault(), self.input.cursor
  if not fault then return end
  C.tw_sheet_fault(cursor.sheet, cursor.index, fault.reason, fault.column, fault.value)
  self.input.refused = nil
  for _, maker in ipairs(self.makers) do
    if maker.owner == cursor.serial then C.tw_sheet_withdraw(maker.view.cursor.sheet, maker.kept) end
  end
end

local function make_loop(runner, user, out, new_row)
  local view, made = runner.input, runner.makers[1] and runner.makers[1].view.cursor
  local cursor, number, has_required = view.cursor, view.number, view.required[1] ~= nil
  return function(rows, count)
    local first_serial = cursor.issued + 1
    cursor.issued = cursor.issued + count
    for k = 0, count - 1 do
      -- Sending between input rows, where possible, lets a rejected one take all of its rows back.
      if made and made.sheet.count * 2 >= made.sheet.capacity then runner:flush() end
      cursor.index, cursor.serial = rows[k], first_serial + k
      user(new_row(first_serial + k, number), out)
      if made and runner.open then runner:close_new_row() end
      if has_required or view.fault then runner:check_input_row() end
    end
  end
end

local function with_traceback(problem)
  if problem == STOPPED then return problem end
  local message = tostring(problem)
  if message:find "number expected, got cdata" then message = message .. "; for a decimal, write value:tonumber()" end
  if #message > LONGEST_MESSAGE then message = message:sub(1, LONGEST_MESSAGE) .. "..." end
  return { message = message, traceback = errors.traceback() }
end

-- A Lua error fails the run at its row, so that one beyond a satisfied limit does not count.
function Runner:fail(problem)
  local call, shown = self.call, self.generating and self.open and self.open.view or not self.generating and self.input
  local values_shown = shown and shown.cursor.serial > 0 and "\nThe row: " .. shown:describe() or ""
  local reason = problem.message .. values_shown .. problem.traceback
  ffi.copy(call.error.reason, reason:sub(1, tonumber(C.tw_utf8_valid_size(reason, math.min(#reason, 2000)))))
  if self.generating then
    call.fails_at = self.root + (self.open and 0 or 1)
    if shown then call.error.position = shown.cursor.sheet.positions[shown.cursor.index] end
    if place.name and not self.open then call.error.position = self:next_position() end
  else
    local batch, index = call.input, self.input.cursor.index
    call.fails_at, call.error.position =
      1 + (batch.roots ~= nil and batch.roots[index] or index), batch.positions[index]
  end
end

function Runner:generate()
  place.name = nil
  self.component.generate(self.out)
  if self.open then self:close_new_row() end
end

---@param call any tw_call
---@param driver tideway.Driver
---@return any call the one to give back, which is a later one if rows were sent on meanwhile; false for none
function Runner:take_turn(call, driver)
  self.generating = self.step.current_input == self.step.input_count
  if self.generating and self.generated then return call end
  self.call, self.driver, self.generated = call, driver, self.generating
  self.in_turn = true
  if not self.generating then self.input:show(C.tw_sheet_of_input(call)) end
  self:start_sheets()
  local ok, problem
  if self.generating then
    ok, problem = xpcall(self.generate, with_traceback, self)
    C.tw_script_end_generating(self.step)
  else
    ok, problem = xpcall(self.loop, with_traceback, call.input.rows.index, call.input.rows.count)
  end
  if self.call then
    if not ok and problem ~= STOPPED then
      self:fail(type(problem) == "table" and problem or { message = tostring(problem), traceback = "" })
    end
    self:send_sheets()
  end
  if self.open then
    self.open.view.cursor.serial, self.open.view.fault = -1, false
  end
  if self.input then
    self.input.cursor.serial, self.input.fault = -1, false
  end
  self.open, self.can_add, self.in_turn = false, false, false
  io.stdout:flush() -- what the script printed comes before the rows that it sends
  return self.call
end

---@param component tideway.Component
---@param step any tw_step
---@param builder tideway.Builder
---@return tideway.Runner
function Runner.new(component, step, builder)
  local self =
    setmetatable({ component = component, step = step, builder = builder, makers = {}, origins = {} }, Runner)
  self.made, self.root, self.open, self.can_add, self.generating = 0, 0, false, false, false
  local function view_of(layout, read_only)
    local routes = not read_only and layout.routes or {}
    return View.new {
      schema = layout.schema,
      declared = layout.declared,
      routes = routes,
      locale = component.locale,
      builder = builder,
      read_only = read_only,
    }
  end
  self.input = component.input and view_of(component.input, not component.in_place)
  for i, layout in ipairs(component.new_rows) do
    self.makers[i] = { view = view_of(layout), output = layout.output, owner = 0, kept = 0 }
    local out = { add = fresh(make_add)(self, self.makers[i], row.new, refuse_add) }
    if i == 1 then
      self.out = out
    else
      self.out[layout.name] = out
    end
  end
  if self.input then self.loop = fresh(make_loop)(self, component.row, self.out, row.new) end
  return self
end

return Runner
