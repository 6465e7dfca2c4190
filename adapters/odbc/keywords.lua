-- Connection strings: what we add for the drivers that we know, and what must be kept out of messages.
local ffi = require "ffi"
local O = require "tideway.plugin" "odbc"
local trim = require "tideway.trim"
local url = require "tideway.adapters.database.url"

local keywords = {}

local AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
local LONGEST_SETTING = 1024

-- `always` and `tls` are added one by one where they are not set; no `tls` is added if one of `choices` is.
local DRIVERS = {
  {
    names = { "psqlodbc", "postgres" },
    -- Stream, leave savepoints to us, and change no value on the way.
    always = "UseDeclareFetch=1;Fetch=10000;Protocol=7.4-0;BoolsAsChar=0;ByteaAsLongVarBinary=1;LFConversion=0;"
      .. "NumericAs=-1",
    tls = "SSLmode=verify-full;pqopt={sslrootcert=" .. (os.getenv "PGSSLROOTCERT" or AUTHORITIES) .. "}",
    choices = { "sslmode" },
    host_variable = "PGHOST",
  },
  {
    names = { "freetds", "tdsodbc" },
    always = "ClientCharset=UTF-8",
    tls = "Encryption=require",
    choices = { "encryption" },
    trusts_anyone = true,
  },
  { names = { "msodbcsql", "for sql server" }, tls = "Encrypt=yes;TrustServerCertificate=no", choices = { "encrypt" } },
  {
    names = { "mariadb", "maodbc" },
    always = "CHARSET=utf8mb4;OPTION=68157442", -- count matched rows, stream, and take several statements
    tls = "FORCETLS=1;SSLVERIFY=1;SSLCA=" .. AUTHORITIES,
    choices = { "sslverify", "forcetls" },
  },
}

---A value in braces may hold anything, with }} for }.
---@return string? value
---@return integer next
local function read_value(text, at)
  local opening = text:match("^%s*{()", at)
  if not opening then
    local value, after = text:match("^([^;]*);?()", at)
    return trim(value), after
  end
  local closing = opening + #(text:sub(opening):gsub("}}", "__"):match "^[^}]*")
  local after = text:match("^}%s*;()", closing) or text:match("^}%s*()$", closing)
  return after and text:sub(opening, closing - 1):gsub("}}", "}"), after
end

---@param text string
---@return { name: string, value: string, written: string }[]? # names are in lower case; nil if it is malformed
local function parse(text)
  local list, at = {}, 1
  while text:find("[^%s;]", at) do
    local start, name, value_at = text:match("^[%s;]*()([^=;]+)=()", at)
    if not name then return nil end
    local value, after = read_value(text, value_at)
    if not value then return nil end
    list[#list + 1] =
      { name = name:lower():gsub("%s+$", ""), value = value, written = text:sub(start, after - 1):gsub(";$", "") }
    at = after
  end
  return list
end

---@return fun(name: string): string? # a keyword's value in the string, or else in its DSN
local function settings(list)
  local given, buffer = {}, ffi.new("char[?]", LONGEST_SETTING)
  for _, pair in ipairs(list) do
    given[pair.name] = given[pair.name] or pair.value
  end
  return function(name)
    local value = given[name]
    if not value and given.dsn then
      O.tw_odbc_setting(given.dsn, name, buffer, LONGEST_SETTING)
      value = ffi.string(buffer)
    end
    return value ~= "" and value or nil
  end
end

local function driver_named(name)
  for _, driver in ipairs(DRIVERS) do
    for _, part in ipairs(driver.names) do
      if name:lower():find(part, 1, true) then return driver end
    end
  end
  return {}
end

local function needs_tls(driver, setting)
  for _, name in ipairs(driver.choices or {}) do
    if setting(name) then return false end
  end
  for _, name in ipairs { "server", "servername", "address", "addr" } do
    -- Microsoft's form is tcp:host\instance,port, and PostgreSQL's is a list of hosts.
    for host in (setting(name) or ""):gsub("^tcp:", ""):gsub(",%s*%d+$", ""):gmatch "[^,]+" do
      if not url.is_local(host:match "^[^\\]*") then return true end
    end
  end
  local is_unnamed = driver.host_variable and not (setting "server" or setting "servername")
  return is_unnamed and not url.is_local(os.getenv(driver.host_variable))
end

---@param text string a connection string or the name of a DSN
---@return string? complete with our defaults
---@return string|string[] # its secrets, or what is wrong with it
function keywords.complete(text)
  local list = parse(text:find "=" and text or "DSN=" .. text)
  if not list or not text:find "%S" then
    return nil, "write odbc:DSN or odbc:Name=value;Name=value, with braces around a value that holds a semicolon"
  end
  local setting, written, secrets = settings(list), {}, {}
  for i, pair in ipairs(list) do
    written[i] = pair.written
    if pair.value ~= "" and (pair.name:find "pwd" or pair.name:find "password") then
      secrets[#secrets + 1] = pair.value
    end
  end
  local driver = driver_named(setting "driver" or "")
  local tls = needs_tls(driver, setting) and driver.tls or ""
  if tls ~= "" and driver.trusts_anyone and not setting "servername" then
    return nil,
      "FreeTDS checks a certificate only for a server that freetds.conf gives a `ca file`. Name that entry "
        .. "with Servername=, or add Encryption=require to accept any certificate"
  end
  for _, pair in ipairs(assert(parse((driver.always or "") .. ";" .. tls))) do
    if not setting(pair.name) then written[#written + 1] = pair.written end
  end
  return table.concat(written, ";"), secrets
end

return keywords
