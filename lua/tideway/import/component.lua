-- One component of a data flow, as its converter sees it. A converter is a function in components/ that takes this,
-- and says with `give` what rows leave by each output:
--
--   local rows = c:keep(c:input():after(":filter(%s):named(%s)", code.string(condition), code.string(c.name)))
--   c:give(c.outputs[1], rows)
local Rows = require "tideway.import.rows"
local Script = require "tideway.import.script"
local code = require "tideway.import.code"

---@class tideway.ImportedComponent
---@field script tideway.ImportedScript
---@field task tideway.Element the Data Flow task
---@field element tideway.Element
---@field name string
---@field title string its class's name in the designer
---@field inputs tideway.Element[] those that have a path
---@field outputs tideway.Element[] all but the error output
---@field error_output? tideway.Element
---@field flow table the paths, and the rows that are on them
local Component = {}
Component.__index = Component

local MOST_LOCALS = 80 -- Lua allows a function 200, and lookups and splits make their own

---@param fields table script, task, element and flow
---@return tideway.ImportedComponent
function Component.new(fields)
  local element = fields.element
  fields.name, fields.inputs, fields.outputs = element.attr.name, {}, {}
  for _, input in ipairs(element:all "inputs/input") do
    fields.inputs[#fields.inputs + 1] = fields.flow.start_of[input.attr.refId] and input
  end
  for _, output in ipairs(element:all "outputs/output") do
    if output.attr.isErrorOut == "true" then
      fields.error_output = output
    else
      fields.outputs[#fields.outputs + 1] = output
    end
  end
  return setmetatable(fields, Component)
end

---@param number? integer 1 by default
---@return tideway.ImportedRows # a copy, to which columns may be added
function Component:input(number)
  local input = self.inputs[number or 1] or Script.give_up "nothing is connected to its input"
  local rows = self.flow.rows[self.flow.start_of[input.attr.refId]]
  return Rows.new(rows.code, rows.columns)
end

---Whether a path leaves this output.
---@param output? tideway.Element
---@return boolean
function Component:is_read(output) return output ~= nil and self.flow.is_read[output.attr.refId] == true end

---Puts a stream in a local, for a step that has several outputs. The local must then be used.
---@param rows tideway.ImportedRows
---@param hint? string
---@return tideway.ImportedRows
function Component:keep(rows, hint)
  if rows.code:find "^[%w_]+$" or rows.code:find "^more_rows%.[%w_]+$" then return rows end
  local name, flow = self.script:new_local(hint or self.name), self.flow
  flow.kept = (flow.kept or 0) + 1
  if flow.kept == MOST_LOCALS + 1 then self.script:line "local more_rows = {}" end
  if flow.kept > MOST_LOCALS then name = "more_rows." .. name end
  self.script:line(flow.kept > MOST_LOCALS and "%s = %s" or "local %s = %s", name, rows.code)
  return Rows.new(name, rows.columns)
end

---Says what leaves by an output. If no path does, the rows are discarded, as in SSIS.
---@param output? tideway.Element
---@param rows tideway.ImportedRows
function Component:give(output, rows)
  if not output or not self:is_read(output) then return self.script:line("%s:discard()", rows.code) end
  local is_only = #self.outputs == 1 and output ~= self.error_output
  self.flow.rows[output.attr.refId] = self:keep(rows, is_only and self.name or output.attr.name)
end

---Every error and truncation disposition that is set anywhere on it.
---@return { FailComponent: true?, RedirectRow: true?, IgnoreFailure: true? } errors
---@return { FailComponent: true?, RedirectRow: true?, IgnoreFailure: true? } truncations
function Component:dispositions()
  local on_error, on_truncation = {}, {}
  local function visit(element)
    on_error[element.attr.errorRowDisposition or ""] = true
    on_truncation[element.attr.truncationRowDisposition or ""] = true
    for _, child in ipairs(element) do
      visit(child)
    end
  end
  visit(self.element)
  return on_error, on_truncation
end

---Whether bad rows go to the error output, so that the step must be kept and `give_errors` called.
---@return boolean
function Component:redirects()
  local on_error, on_truncation = self:dispositions()
  return self.error_output ~= nil
    and (on_error.RedirectRow or on_truncation.RedirectRow or self:is_read(self.error_output))
end

-- SSIS's codes for a failed conversion and for the like are many; these rows carry ErrorReason as well.
local SOME_ERROR = -1071607767

---Gives the error output its rows, with SSIS's ErrorCode. ErrorColumn is the column's name, not a lineage id.
---@param rows tideway.ImportedRows such as `Rows.new(step.code .. ".errors", input.columns)`, with the data's columns
---@param error_code? integer
function Component:give_errors(rows, error_code)
  local output = assert(self.error_output)
  for _, column in ipairs(self:is_read(output) and output:all "outputColumns/outputColumn" or {}) do
    if column.attr.specialFlags == "1" then
      local name = rows:add(column)
      rows = rows:after(":derive(%s)", code.string(("%s = %d"):format(code.column(name), error_code or SOME_ERROR)))
    elseif column.attr.specialFlags == "2" then
      local name, number = "ErrorColumn", 1
      while rows:has(name) do -- as the step numbers it
        number = number + 1
        name = "ErrorColumn_" .. number
      end
      rows:add(column, name)
    end
  end
  self:give(output, rows)
end

---Gives the error output the rows of any number of steps.
---@param streams string[] code for their errors, with the columns of the input
function Component:give_rejected(streams)
  local input = self:input()
  if not streams[1] and not self:is_read(self.error_output) then return end
  local first = streams[1] or input.code .. ':filter("FALSE").errors' -- a path that no row can take
  local rows = Rows.new(first, input.columns)
  self:give_errors(streams[2] and rows:after(":union(%s)", table.concat(streams, ", ", 2)) or rows)
end

---@param element tideway.Element a column or an output
---@return string on_error FailComponent, RedirectRow or IgnoreFailure
---@return string on_truncation
function Component.dispositions_of(element)
  local function known(value)
    return (value == "RedirectRow" or value == "IgnoreFailure") and value or "FailComponent"
  end
  return known(element.attr.errorRowDisposition), known(element.attr.truncationRowDisposition)
end

---Code for a property's value: its property expression on the task if it has one, else its text, else nil.
---@param name string
---@return string?
function Component:property_code(name)
  local computed =
    require("tideway.import.variables").property(self.script, self.task, ("[%s].[%s]"):format(self.name, name))
  local text = self.element:property(name)
  return computed or text and code.string(text)
end

---SSIS reads text by the locale of the component, not of the source. So in a flow with two, each step names its own.
---@param name? string by default the component's
---@return string? # code for the option, if it is needed
function Component:locale_option(name)
  local lcid = require "tideway.import.lcid"
  local usual = lcid.of(self.task)
  name = name or lcid.name(self.element.attr.localeId) or usual
  self.task.has_several_locales = self.task.has_several_locales or name ~= usual
  return self.task.has_several_locales and code.entry("locale", code.string(name)) or nil
end

---Like `property_code`, for a number.
---@param name string
---@return string?
function Component:number_code(name)
  local text = self:property_code(name)
  return text and (text:match '^"(-?%d+)"$' or ("tonumber(%s)"):format(text))
end

---@return table # see import/connections.lua
function Component:connection()
  local attr = (self.element:first "connections/connection" or Script.give_up "it has no connection").attr
  return require("tideway.import.connections").find(
    self.script,
    attr.connectionManagerID or attr.connectionManagerRefId
  )
end

return Component
