-- tideway check: finds the mistakes in a script's plans, and writes nothing.
local script = require "tideway.cli.script"

local check = {}

---@param command table
function check.declare(command)
  command:summary "Find the mistakes in a script, without writing."
  command:description "Checks a script's options, columns, expressions and tables. Writes nothing."
  command:epilog "Example: tideway check load_sales.lua --set day=2024-03-01"
  script.declare(command)
end

---@param options { file: string, set: string[][] }
---@return integer status
function check.execute(options) return require("tideway.cli.rehearse").run("check", options) end

return check
