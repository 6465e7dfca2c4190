-- --report: writes what a script did, whether it succeeded or not, as a page or as JSON.
local ffi = require "ffi"
local Builder = require "tideway.builder"
local C = require "tideway.c"
local errors = require "tideway.errors"
local facts = require "tideway.reporting.facts"

local report = {}

local FIRST_KEYS = { "version", "script", "id", "name", "kind", "from", "to", "ok", "status", "error" }

local function as_page(all) return require("tideway.reporting.page").of(all) end
local function as_json(all) return require("tideway.json").encode(all, FIRST_KEYS) .. "\n" end

local FORMATS = { html = as_page, htm = as_page, json = as_json }

local function refuse(reason) errors.throw { message = "--report: " .. reason, wrong_call = true } end

---Has the report written when the script ends. A bad path is refused now, before the night's work is done.
---@param path string
function report.attach(path)
  local format = FORMATS[path:lower():match "%.(%w+)$"]
  if not format then refuse(errors.quote(path) .. " must end in .html or .json") end
  local problem = ffi.new "tw_error"
  if not Builder.briefly(function(builder) return C.tw_target_resolve(builder.arena, path, problem) ~= nil end) then
    refuse(ffi.string(problem.reason))
  end
  facts.gather(function(all)
    local text = format(all)
    local written = C.tw_journal_replace(path, text, #text, problem)
    if not written then errors.raise("--report: %s", ffi.string(problem.reason)) end
  end)
end

return report
