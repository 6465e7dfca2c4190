-- How the script was called. The command line fills this in; under plain LuaJIT it stays as it is here.

---@class tideway.Session
---@field script? string the main script's path
---@field rehearsal? "check"|"preview" nothing may be written
---@field first_skipped? { what: string, where: string? } the first write that a rehearsal left out
---@field given table<string, string> by --set
---@field params? table<string, any> the main script's values, once it has declared them
---@field resume? boolean
---@field call_path string[] the child scripts under way, outermost first
local session = { given = {}, call_path = {} }

---Notes that a rehearsal leaves out a write, on which the rest of the script may depend.
---@param what string
function session.skipped(what)
  session.first_skipped = session.first_skipped or { what = what, where = require("tideway.errors").where() }
end

return session
