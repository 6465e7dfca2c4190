-- URLs: their parts, relative references, and the Link header.
local ffi = require "ffi"
local H = require "tideway.plugin" "http"

local Url = {}

---@class tideway.Url
---@field url string without the login
---@field name string for messages: without the query too
---@field origin string scheme, host and port
---@field is_secure boolean
---@field is_loopback boolean
---@field login? string "user:password", percent-encoded

local function optional(text) return text ~= nil and ffi.string(text) or nil end

---@param text string
---@return string
function Url.unescape(text)
  return (text:gsub("%%(%x%x)", function(code) return string.char(tonumber(code, 16)) end))
end

-- People and servers leave spaces and accents as they are.
local function escaped(reference)
  local site = reference:match "^%a*:?//[^/?#]*" or ""
  return site .. reference:sub(#site + 1):gsub("[%c \128-\255]", function(c) return ("%%%02X"):format(c:byte()) end)
end

---@param reference string
---@param base? tideway.Url
---@return tideway.Url?
---@return string? # what is wrong, in words that do not repeat the URL
function Url.parse(reference, base)
  local scheme = (reference:match "^(%a[%w+.-]*):" or "http"):lower()
  if scheme ~= "http" and scheme ~= "https" then return nil, "only http and https are read" end
  if reference:find "%z" then return nil, "it holds a NUL" end
  -- libcurl takes a lone fragment for a file name.
  if base and reference:match "^[^#]*" == "" then reference = base.url end
  local parts = ffi.new "tw_url" --[[@as table]]
  local fault = optional(H.tw_url_parse(parts, base and base.url, escaped(reference)))
  local url
  if not fault then
    local host, user, password = ffi.string(parts.host):lower(), optional(parts.user), optional(parts.password)
    url = { url = ffi.string(parts.url), is_secure = ffi.string(parts.scheme) == "https" }
    url.name = url.url:match "^[^?]*"
    url.origin = ("%s://%s:%s"):format(ffi.string(parts.scheme), host, ffi.string(parts.port))
    url.is_loopback = host == "localhost" or host == "[::1]" or host:find "^127%.[%d.]+$" ~= nil
    url.login = (user or password) and (user or "") .. ":" .. (password or "")
  end
  H.tw_url_free(parts)
  return url, fault
end

---The target of the link whose `rel` is next.
---@param header string
---@return string?
function Url.next_in(header)
  local at, target = 1, nil
  while true do
    at = header:find("[^%s,;]", at) --[[@as integer]]
    if not at then return nil end
    local link, after = header:match("^<([^>]*)>()", at)
    if link then
      target, at = link, after
    else
      local name, start = header:match("^([^=,;%s]*)%s*=?%s*()", at)
      -- Escapes are blanked, so that an escaped quote does not end a quoted value.
      local rest = header:sub(start):gsub("\\.", "__")
      local value = rest:match '^"[^"]*"' or rest:match "^[^,;]*"
      if name:lower() == "rel" and value:lower():find "%f[^%z%s\"']next%f[%z%s\"']" then return target end
      at = start + #value
    end
  end
end

return Url
