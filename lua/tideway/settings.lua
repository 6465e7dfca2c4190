-- tw.settings: the defaults for a script's runs.
local C = require "tideway.c"
local errors = require "tideway.errors"
local options = require "tideway.options"
local session = require "tideway.session"

---@class tideway.Settings
---@field locale? string such as "de-DE", for the steps that are declared afterwards
---@field threads? integer all available cores by default
---@field memory? string|integer the budget, such as "512MB", or in bytes; by default half of what there is
---@field temp? string the folder for rows that do not fit; by default $TMPDIR or /tmp
---@field block_size? integer the bytes of input that make a batch
---@field portable? boolean use no vector instructions

local settings = {}

local KINDS = {
  locale = "string",
  threads = "positive",
  memory = "any",
  temp = "path",
  block_size = "positive",
  portable = "boolean",
}
local LARGEST_BLOCK, SMALLEST_BUDGET = 2 ^ 22, 2 ^ 16

settings.current = session.settings

-- What the command line has said, which a script cannot change.
local fixed = {}

---The bytes in a size such as "512MB" or "1.5 GB". Units count in 1024s.
---@param size any
---@return integer? bytes
---@return string? problem
function settings.parse_memory(size)
  local number, unit = tostring(size):upper():match "^%s*([%d.]+)%s*([KMGT]?)I?B?%s*$"
  local bytes = type(size) == "number" and size
    or tonumber(number or "") and number * 1024 ^ ({ [""] = 0, K = 1, M = 2, G = 3, T = 4 })[unit]
  if bytes and bytes >= SMALLEST_BUDGET then return math.floor(math.min(bytes, 2 ^ 60)) end
  return nil,
    ('memory must be a size of 64KB or more, such as "512MB" or "4GB", not %s'):format(errors.quote(tostring(size)))
end

---@param given tideway.Settings
function settings.set(given)
  local checked = options.check("settings", KINDS, given)
  for name, most in pairs { threads = C.TW_MOST_THREADS, block_size = LARGEST_BLOCK } do
    if (checked[name] or 0) > most then errors.raise("settings: %s can be %d at most", name, most) end
  end
  if checked.locale then require("tideway.locale").handle(checked.locale, "settings") end
  if checked.memory ~= nil then
    local bytes, problem = settings.parse_memory(checked.memory)
    checked.memory = bytes or errors.raise("settings: %s", problem)
  end
  for name, value in pairs(checked) do
    if not fixed[name] then settings.current[name] = value end
  end
  C.tw_cpu_use_portable(settings.current.portable)
end

---Sets values for good.
---@param given tideway.Settings
function settings.fix(given)
  settings.set(given)
  fixed = given
end

---@return string|integer
function settings.memory() return settings.current.memory or C.tw_memory_available() / 2 end

---@return string
function settings.temp() return settings.current.temp or (os.getenv "TMPDIR" or ""):match ".+" or "/tmp" end

---@return integer
function settings.threads() return settings.current.threads or math.min(C.tw_cpu_count(), C.TW_MOST_THREADS) end

return settings
