-- Turns a postgres:// URL into libpq's settings, and connects.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local url = require "tideway.adapters.database.url"

local postgres = require "tideway.plugin" "postgres"

local connect = {}

local MODES = { disable = "disable", require = "require", verify = "verify-full" }
local SYSTEM_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"

-- libpq ignores sslmode on a socket. So with no host in the URL, verifying is right wherever PGHOST or a service leads.
local function is_local(settings)
  local address = settings.hostaddr or os.getenv "PGHOSTADDR"
  return settings.host and url.is_local(settings.host) and url.is_local(address)
end

---@param text string
---@return table<string, string>? settings by libpq's keyword
---@return string? reason
function connect.settings(text)
  local parts = url.parse(text)
  local ssl, authority = parts.query.ssl, parts.query.ssl_ca
  if ssl and not MODES[ssl] then return nil, "ssl must be disable, require or verify" end
  local settings = {
    host = parts.host,
    port = parts.port and tostring(parts.port),
    user = parts.user,
    password = parts.password,
    dbname = parts.path,
    fallback_application_name = "tideway",
    connect_timeout = os.getenv "PGCONNECT_TIMEOUT" or "30",
    keepalives_idle = "60",
  }
  for name, value in pairs(parts.query) do
    settings[name] = value
  end
  settings.ssl, settings.ssl_ca = nil, nil
  settings.sslmode = MODES[ssl] or settings.sslmode or is_local(settings) and not authority and "prefer" or MODES.verify
  settings.sslrootcert = authority or settings.sslrootcert or os.getenv "PGSSLROOTCERT"
  if settings.sslmode == MODES.verify then settings.sslrootcert = settings.sslrootcert or SYSTEM_AUTHORITIES end
  return settings
end

-- libpq gives lines for each attempt, and the first has the cause.
local function reason_of(message)
  local reason = message:match("[^\n]*"):gsub("^connection to server .- failed: ", ""):gsub("^FATAL: +", "")
  if not reason:find "certificate" and not reason:find "SSL" then return reason end
  return reason
    .. ". Add ?ssl_ca=FILE to trust the server's certificate, or ?ssl=require or ?ssl=disable to go without the check."
end

---@param text string
---@return any tw_db
---@return string? reason
function connect.open(text)
  local settings, reason = connect.settings(text)
  if not settings then return nil, reason end
  local keywords, values = {}, {}
  for keyword, value in pairs(settings) do
    keywords[#keywords + 1], values[#values + 1] = keyword, value
  end
  local problem = ffi.new "tw_error"
  local handle = Builder.briefly(function(builder)
    local function terminated(list)
      local strings = builder:zeroed("const char *", #list + 1)
      for i, item in ipairs(list) do
        strings[i - 1] = builder:string(item)
      end
      return strings
    end
    return postgres.tw_postgres_connect(terminated(keywords), terminated(values), problem)
  end)
  if handle == nil then return nil, reason_of(ffi.string(problem.reason)) end
  return handle
end

return connect
