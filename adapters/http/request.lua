-- Checks the HTTP options of a reader, and keeps their secrets out of messages.
local errors = require "tideway.errors"
local secrets = require "tideway.secrets"
local Url = require "tideway.adapters.http.url"

local Request = {}

local TIMEOUT, LONGEST_TIMEOUT, RETRIES = 60, 1e6, 3
local TOKEN = "^[%w!#$%%&'*+.^_`|~-]+$"
local SHORTEST_SECRET_PART = 4

---@class tideway.HttpRequest
---@field method string
---@field body? string
---@field body_type? string
---@field headers table<string, string>
---@field timeout number
---@field retries integer
---@field ca_file? string

local function checked_headers(step, given)
  local headers = {}
  for name, value in pairs(given) do
    if type(name) ~= "string" or not name:find(TOKEN) then
      errors.raise('%s: headers go by name, as in { ["X-Api-Key"] = key }, with no space, colon or line break', step)
    elseif type(value) ~= "string" and type(value) ~= "number" then
      errors.raise("%s: the header %s must be text, not a %s", step, name, type(value))
    elseif tostring(value):find "[%z\r\n]" then
      errors.raise("%s: the header %s holds a line break or a NUL", step, name)
    end
    headers[name] = tostring(value)
  end
  return headers
end

---@param step string
---@param checked table<string, any>
---@return tideway.HttpRequest
function Request.new(step, checked)
  local body, timeout = checked.body, checked.timeout or TIMEOUT
  local method = (checked.method or body and "POST" or "GET"):upper()
  if not method:find "^%u+$" or method == "HEAD" then
    errors.raise("%s: method must be one such as GET or POST", step)
  end
  if timeout ~= timeout or timeout <= 0 then errors.raise("%s: timeout must be a number of seconds above 0", step) end
  if type(body) == "table" then body = require("tideway.json").encode(body) end
  if body ~= nil and type(body) ~= "string" then errors.raise("%s: body must be text, or a table for JSON", step) end
  return {
    method = method,
    body = body or (method == "POST" or method == "PUT") and "" or nil,
    body_type = body and body:find "^%s*[{[]" and "application/json" or nil,
    headers = checked_headers(step, checked.headers or {}),
    timeout = math.min(timeout, LONGEST_TIMEOUT),
    retries = checked.retries or RETRIES,
    ca_file = checked.ca_file,
  }
end

---@param request tideway.HttpRequest
---@param is_trusted boolean whether the user's own headers are sent
---@return string[]
function Request.header_lines(request, is_trusted)
  local lines, body_type = {}, request.body and request.body_type
  for name, value in pairs(is_trusted and request.headers or {}) do
    lines[#lines + 1] = value:find "%S" and name .. ": " .. value or name .. ";" -- libcurl's form for an empty one
    if name:lower() == "content-type" then body_type = nil end
  end
  table.sort(lines)
  lines[#lines + 1] = body_type and "Content-Type: " .. body_type or nil
  return lines
end

---Hides what a server may repeat of the request in its own words.
---@param text string
---@param request tideway.HttpRequest
---@param urls tideway.Url[]
---@return string
function Request.redact(text, request, urls)
  local hidden = {}
  local function hide(secret)
    for _, form in ipairs { secret, Url.unescape(secret), (secret:gsub("/", "\\/")) } do
      hidden[#hidden + 1] = form
    end
  end
  local function hide_with_parts(secret)
    hide(secret)
    for part in secret:gmatch "[^%s&;=:]+" do
      if #part >= SHORTEST_SECRET_PART then hide(part) end
    end
  end
  for _, value in pairs(request.headers) do
    hide_with_parts(value)
  end
  for _, url in ipairs(urls) do
    hide_with_parts(url.url:match "%?(.*)" or "")
    hide_with_parts(url.login or "")
    hide((url.login or ""):match ":(.*)" or "")
  end
  return (secrets.without(text, hidden):gsub("Basic [%w+/=]+", "Basic ***"))
end

return Request
