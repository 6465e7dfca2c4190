-- tw.settings: the defaults for a script's runs.
local C = require "tideway.c"
local errors = require "tideway.errors"
local options = require "tideway.options"

---@class tideway.Settings
---@field locale? string such as "de-DE", for the steps that are declared afterwards
---@field threads? integer all available cores by default
---@field block_size? integer the bytes of input that make a batch
---@field portable? boolean use no vector instructions

local settings = {}

local KINDS = { locale = "string", threads = "positive", block_size = "positive", portable = "boolean" }
local LARGEST_BLOCK = 2 ^ 22

---@type tideway.Settings
settings.current = { block_size = 128 * 1024, portable = false }

---@param given tideway.Settings
function settings.set(given)
  local checked = options.check("settings", KINDS, given)
  for name, most in pairs { threads = C.TW_MOST_THREADS, block_size = LARGEST_BLOCK } do
    if (checked[name] or 0) > most then errors.raise("settings: %s can be %d at most", name, most) end
  end
  if checked.locale then require("tideway.locale").handle(checked.locale, "settings") end
  for name, value in pairs(checked) do
    settings.current[name] = value
  end
  C.tw_cpu_use_portable(settings.current.portable)
end

---@return integer
function settings.threads() return settings.current.threads or math.min(C.tw_cpu_count(), C.TW_MOST_THREADS) end

return settings
