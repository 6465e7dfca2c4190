-- Database URLs: scheme://user:password@host:port/database?name=value.
local url = {}

---@class tideway.Url
---@field scheme string
---@field user? string
---@field password? string
---@field host? string
---@field port? integer
---@field path? string
---@field query table<string, string>

local function decoded(text)
  return text and text ~= "" and text:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end) or nil
end

---The last @ ends the password, so one that was typed with no escapes still stays a password.
---@param text string
---@return tideway.Url
function url.parse(text)
  local scheme, rest = text:match "^([%w+]+):/?/?(.*)$"
  local account, place = (rest or ""):match "^(.*)@(.-)$"
  if account and account:find "^[^:]*[/?]" or account and account:find "%?[%w_]+=" then
    account, place = nil, nil
  end
  local address, path, query = (place or rest or ""):match "^([^/?]*)/?([^?]*)%??(.*)$"
  local host, port = address:match "^(.-):(%d+)$"
  local parsed = { scheme = (scheme or ""):lower(), port = tonumber(port), path = decoded(path), query = {} }
  parsed.host = decoded(((host or address):gsub("^%[(.*)%]$", "%1")))
  parsed.user, parsed.password = decoded(account and account:match "^[^:]*"), decoded(account and account:match ":(.*)")
  for name, value in query:gmatch "([^&=]+)=([^&]*)" do
    parsed.query[decoded(name)] = decoded(value) or ""
  end
  return parsed
end

---Keeps the URL's password out of all messages, both as typed and as meant.
---@param text string
function url.guard(text)
  local secrets = require "tideway.secrets"
  local typed = text:find "^[%w+]+://" and url.parse(text).password and text:match "^.-://[^:]*:(.*)@"
  if typed then
    secrets.add(typed)
    secrets.add(decoded(typed))
  end
  local is_odbc = text:lower():find "^odbc:"
  for name, start in text:gmatch "[?&;:]%s*(%a+)%s*=()" do
    if name:lower() == "pwd" or name:lower():find "password$" then
      local value = is_odbc and text:match("^{(.-)}%f[;%z]", start) or text:match(is_odbc and "[^;]*" or "[^&]*", start)
      secrets.add(value)
      secrets.add(decoded(value))
    end
  end
end

---Whether the host is this machine's loopback or a socket.
---@param host string?
---@return boolean
function url.is_local(host)
  return not host
    or host:lower() == "localhost"
    or host == "::1"
    or host:find "^127%.%d+%.%d+%.%d+$" ~= nil
    or host:sub(1, 1) == "/"
end

---The URL for messages: only the parts that cannot be secret.
---@param text string
---@return string
function url.shown(text)
  if text:lower():find "^sqlite:" then return text end
  if text:lower():find "^odbc:" then
    local kept = {}
    for name, value in
      text
        :sub(6, math.min(text:lower():find "pwd%s*=" or #text + 1, text:lower():find "password%s*=" or #text + 1) - 1)
        :gmatch "([%w ]+)=([^;]*)"
    do
      local key = name:lower():gsub(" ", "")
      if key == "dsn" or key == "driver" or key == "server" or key == "database" then
        kept[#kept + 1] = name .. "=" .. value
      end
    end
    return "odbc:" .. (text:find "=" and table.concat(kept, ";") or text:sub(6))
  end
  local parts = url.parse(text)
  local host = (parts.host or ""):match "^[^:]*" == parts.host and parts.host
    or parts.host and parts.host:find "^[%x:]+$" and parts.host
    or ""
  return ("%s://%s%s%s/%s"):format(
    parts.scheme,
    parts.user and parts.user .. "@" or "",
    host,
    parts.port and ":" .. parts.port or "",
    parts.path or ""
  )
end

return url
