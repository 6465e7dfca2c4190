-- The row that a script is given. It is only a ticket: the number of a view, and the serial of the turn that it is good
-- for. A new one is made for every row, which costs nothing in compiled code and catches a row that is kept too long.
-- It holds no pointer, so nothing that a script does with it can reach freed memory.
local ffi = require "ffi"
local errors = require "tideway.errors"

local row = {}

function row.too_late()
  errors.raise "this row's turn is over. To keep a row, take row:copy(). A new row's turn ends at the next add()."
end

local NO_ACCESS = setmetatable({}, { __index = row.too_late })

-- By the view's number. Numbers are used again, but a later view's serials go on from where the earlier one's ended.
local views, getters, setters, last_serials = {}, {}, {}, {}

---@return tideway.View
local function view_of(ticket)
  local view = views[ticket.tideway_view]
  if not view or view.cursor.serial ~= ticket.tideway_serial then row.too_late() end
  return view
end

local Row = ffi.metatype("struct { const double tideway_serial; const int32_t tideway_view; }", {
  __index = function(ticket, name) return getters[ticket.tideway_view][name](ticket.tideway_serial) end,
  __newindex = function(ticket, name, value) setters[ticket.tideway_view][name](ticket.tideway_serial, value) end,
  __tostring = function(ticket) return view_of(ticket):describe() end,
  __pairs = function(ticket) return view_of(ticket):cells() end,
})

row.new = Row

---Gives a view its number, and the serial to count on from.
---@param view tideway.View
---@return integer number
---@return integer serial
function row.enrol(view)
  local number = 1
  while views[number] do
    number = number + 1
  end
  views[number], getters[number], setters[number] = view, view.getters, view.setters
  return number, last_serials[number] or 0
end

---@param view tideway.View
function row.dismiss(view)
  local number = view.number
  views[number], getters[number], setters[number], last_serials[number] =
    false, NO_ACCESS, NO_ACCESS, view.cursor.issued
end

local function checked(ticket, method)
  if not ffi.istype(Row, ticket) then errors.raise("write row:%s(...) with a colon", method) end
  return view_of(ticket)
end

---@class tideway.Row
---@field [string] any a column's value; nil is NULL
local methods = {}

---The row's values in a plain table, by column name.
---@return table<string, any>
function methods:copy() return checked(self, "copy"):copy() end

---Sets the columns from a list by position, or by name from a table or another row.
---@param values table|tideway.Row
---@return tideway.Row self
function methods:fill(values)
  checked(self, "fill"):fill(ffi.istype(Row, values) and view_of(values):copy() or values)
  return self
end

---Sends the row to `.errors`.
---@param reason? string
---@param column? string the one at fault
function methods:reject(reason, column) checked(self, "reject"):reject(reason, column) end

---Sends the row to one of the script's named outputs instead of the main one.
---@param output string
---@return tideway.Row self
function methods:route(output)
  checked(self, "route"):route(output)
  return self
end

---tw.row: the methods of a row, for when a column has taken the name of one.
row.row = methods

return row
