-- Opens a file, a pipe or a URL as UTF-8 text, whatever it was compressed or encoded with.
local ffi = require "ffi"
local C = require "tideway.c"
local errors = require "tideway.errors"

local Input = {}

---@class tideway.InputOptions
---@field encoding? string|integer
---@field skip_last? integer
---@field method? string
---@field body? any
---@field headers? table<string, string>
---@field timeout? number
---@field retries? integer
---@field ca_file? string

---@type tideway.OptionKinds
Input.OPTIONS = {
  encoding = "any",
  skip_last = "count",
  method = "string",
  body = "any",
  headers = "table",
  timeout = "number",
  retries = "count",
  ca_file = "path",
}

---@param path string
---@return boolean
function Input.is_url(path) return path:lower():find "^https?://" ~= nil end

---The name for messages. A URL loses its user, password and query, which may be secret.
---@param path string
---@return string
function Input.name(path)
  if not Input.is_url(path) then return path == "-" and "standard input" or path end
  -- A password may hold a / or an @ that nobody escaped.
  local without_user = path:gsub("//[^/@:]*:%d*[^%d/].*@", "//", 1):gsub("//[^/]*@", "//", 1)
  return (without_user:match "^[^?#]*")
end

---@param step string the call that reads it, for errors
---@param path string
---@param checked table<string, any> the call's options
---@return any tw_input closed when it is collected, if not before
function Input.open(step, path, checked)
  local problem = ffi.new "tw_error"
  local encoding = checked.encoding ~= nil and require("tideway.encoding").name(step, checked.encoding) or nil
  local input = Input.is_url(path) and ffi.gc(require("tideway.adapters.http.input").open(step, path, checked), nil)
    or C.tw_input_open(path, problem)
  -- Readers check UTF-8 themselves, on all threads.
  input = C.tw_input_decode(C.tw_input_gunzip(input, problem), encoding ~= "UTF-8" and encoding or nil, problem)
  input = C.tw_input_drop_last(input, math.min(checked.skip_last or 0, 2 ^ 53), problem)
  if input == nil then errors.raise("%s: %s", step, ffi.string(problem.reason)) end
  return ffi.gc(input --[[@as ffi.cdata*]], C.tw_input_close)
end

---@param input any tw_input
function Input.close(input) C.tw_input_close(ffi.gc(input, nil)) end

return Input
