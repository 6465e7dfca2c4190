-- tideway eval: prints the value of an expression.
local script = require "tideway.cli.script"

local eval = {}

---@param command table
function eval.declare(command)
  command:summary "Print the value of an expression."
  command:description "Prints the value of an expression, or NULL. Put -- before one that starts with a minus."
  command:epilog [[Example: tideway eval 'FORMAT(GETDATE(), "yyyyMMdd")']]
  command:argument("expression", "In the SSIS expression language.")
  command:option("--locale", "For reading, formatting and ordering text, such as de-DE."):argname "L"
end

---@param options { expression: string, locale: string? }
---@return integer status
function eval.execute(options)
  return script.protect(function()
    local _, written = require("tideway.eval").evaluate(options.expression, { locale = options.locale })
    io.stdout:write(written or "NULL", "\n")
  end)
end

return eval
