-- The Lua script that one package becomes, as it is being written, and the account of what went into it.
local code = require "tideway.import.code"
local errors = require "tideway.errors"

---@class tideway.Leftover something that needs a person
---@field name string
---@field reason string
---@field files table<string, string> the originals to keep beside the script, by relative path

---@class tideway.ImportedScript
---@field name string the package's file name, less .dtsx
---@field root tideway.Element
---@field project table see import/project.lua
---@field annotations? table<string, string> by the refId of their container
---@field system_names? table<string, true> the system variables that the package mentions
---@field package opened_at? integer the line that last opened a block
---@field converted table<string, integer> how many of each kind of task and component
---@field leftovers tideway.Leftover[]
---@field notes string[] differences that a person should know of, though the script runs
---@field lines string[]
---@field package scopes table<string, true>[]
local Script = {}
Script.__index = Script

---@param name string
---@param root tideway.Element
---@param project table
---@return tideway.ImportedScript
function Script.new(name, root, project)
  local self = { name = name, root = root, project = project, lines = {}, converted = {}, leftovers = {}, notes = {} }
  self.scopes = { { tw = true, params = true, ssis = true, more_rows = true } }
  return setmetatable(self, Script)
end

---Adds a statement. The format and its arguments are code.
---@param format string
---@param ... any
function Script:line(format, ...)
  if format == "" and (self.lines[#self.lines] == "" or self.opened_at == #self.lines) then return end
  local indent = ("  "):rep(#self.scopes - 1)
  local text = select("#", ...) > 0 and format:format(...) or format
  self.lines[#self.lines + 1] = text == "" and "" or indent .. text:gsub("\n", "\n" .. indent)
end

---@param text string
function Script:comment(text)
  if text:find "%S" then self:line(code.comment(text)) end
end

---Adds a line that opens a block.
---@param format string
---@param ... any
function Script:open(format, ...)
  self:line(format, ...)
  self.scopes[#self.scopes + 1], self.opened_at = {}, #self.lines
end

---@param text? string code; "end" by default
function Script:close(text)
  self.scopes[#self.scopes] = nil
  if self.lines[#self.lines] == "" then self.lines[#self.lines] = nil end
  self:line(text or "end")
end

---A name for a new local of the open block, which hides no other.
---@param hint string
---@return string
function Script:new_local(hint)
  local base = code.identifier(hint)
  local function is_taken(name)
    for _, scope in ipairs(self.scopes) do
      if scope[name] then return true end
    end
    return _G[name] ~= nil
  end
  local name, number = base, 1
  while is_taken(name) do
    number = number + 1
    name = base .. "_" .. number
  end
  self.scopes[#self.scopes][name] = true
  return name
end

---@param kind string such as "Derived Column"
function Script:count(kind) self.converted[kind] = (self.converted[kind] or 0) + 1 end

---@param text string
function Script:note(text)
  self.notes[#self.notes + 1] = text
  self:comment(text)
end

local GiveUp = {}

---Ends the conversion of the task or component in hand.
---@param format string the reason, in words that follow its name and a colon
---@param ... any
---@return any # never
function Script.give_up(format, ...) error(setmetatable({ reason = format:format(...) }, GiveUp)) end

---Calls `convert`. If that gives up, what it wrote is replaced by a line that fails, and the original is kept.
---@param element tideway.Element the task or component
---@param name string
---@param convert fun()
---@return boolean converted
function Script:attempt(element, name, convert)
  local line_count, depth = #self.lines, #self.scopes
  local ok, problem = pcall(convert) ---@type boolean, any
  if ok then return true end
  local reason = getmetatable(problem) == GiveUp and problem.reason
    or errors.is(problem) and problem.message
    or "it is not laid out as expected (" .. tostring(problem):match("^[^\n]*"):gsub("^%S*/", "") .. ")"
  for i = #self.lines, line_count + 1, -1 do
    self.lines[i] = nil
  end
  for i = #self.scopes, depth + 1, -1 do
    self.scopes[i] = nil
  end
  local files, place = require("tideway.import.originals").of(self, element, name)
  self.leftovers[#self.leftovers + 1] = { name = name, reason = reason, files = files }
  self:line("error(%s)", code.string(("%s was not imported: %s. The original is in %s"):format(name, reason, place)))
  return false
end

---@return string
function Script:text()
  local text = table.concat(self.lines, "\n"):gsub(code.KEPT_BREAK, "\n") .. "\n"
  local needs_leave = (text:find "[ \t]\n" or text:find "\n +\t") ~= nil
  for line in text:gmatch "[^\n]+" do
    needs_leave = needs_leave or #line > 120
  end
  return (needs_leave and "-- luacheck: ignore 6.. (the package's own text keeps its spacing)\n" or "") .. text
end

return Script
