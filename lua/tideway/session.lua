-- How the script was called. The command line fills this in; under plain LuaJIT it stays as it is here.

---@class tideway.Session
---@field script? string the main script's path
---@field rehearsal? "check"|"preview" nothing may be written
---@field skips tideway.Skip[] the writes that a rehearsal has left out
---@field given table<string, string> by --set
---@field params? table<string, any> the main script's values, once it has declared them
---@field resume? boolean
---@field started integer when the script did
---@field call_path string[] the child scripts under way, outermost first, each with its turn
---@field calls table<string, integer> how often the running task, or else the script, has called each
local session = { given = {}, call_path = {}, calls = {}, skips = {}, started = os.time() }

---@type tideway.Settings
session.settings = { block_size = 128 * 1024, portable = false }

---@class tideway.Skip
---@field what string
---@field where? string
---@field target? { file: string?, database: tideway.Database?, table: string? } anything, if absent

---Notes that a rehearsal leaves out a write, on which the rest of the script may depend.
---@param what string
---@param target? { file: string?, database: tideway.Database?, table: string? }
function session.skipped(what, target)
  table.insert(session.skips, { what = what, where = require("tideway.errors").where(), target = target })
end

---Tells of something that does not stop the script. A log takes this over.
---@param message string
function session.warn(message) io.stderr:write(require("tideway.secrets").hide(message), "\n") end

return session
