-- A delimited file to be read: its name, its punctuation and how it is opened. read_csv and tw.records share it.
local ffi = require "ffi"
local C = require "tideway.c"
local dialect = require "tideway.adapters.csv.dialect"
local errors = require "tideway.errors"

---@class tideway.csv.Source
---@field step string the call that reads it, for errors
---@field path string
---@field name string
---@field dialect table
---@field skip integer
---@field header boolean
local Source = {}
Source.__index = Source

---@param step string
---@param path string
---@param checked table<string, any> the call's options
---@return tideway.csv.Source
function Source.new(step, path, checked)
  return setmetatable({
    step = step,
    path = path,
    name = path == "-" and "standard input" or path,
    dialect = dialect.of(step, checked),
    skip = checked.skip or 0,
    header = checked.header ~= false,
  }, Source)
end

---@return any tw_input closed when it is collected, if not before
function Source:open()
  local problem = ffi.new "tw_error"
  local input = C.tw_input_open(self.path, problem)
  if input == nil then errors.raise("%s: %s", self.step, ffi.string(problem.reason)) end
  return ffi.gc(input --[[@as ffi.cdata*]], C.tw_input_close)
end

---@param input any tw_input
function Source.close(input) C.tw_input_close(ffi.gc(input, nil)) end

return Source
