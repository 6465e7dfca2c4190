-- Prints the man page or the bash completion, both from the commands' own declarations.
-- usage: scripts/luajit scripts/manual.lua man|bash
local parser = require("tideway.cli").parser()

local function escape(text)
  return (text:gsub("\\", "\\e"):gsub("%-", "\\-"):gsub("'", "\\(aq"):gsub("\n%.", "\n\\&."))
end

local function emit(format, ...)
  local texts = { ... }
  for i, text in ipairs(texts) do
    texts[i] = escape(text)
  end
  assert(io.write(format:format(unpack(texts)), "\n"))
end

local function emit_parameters(command)
  for _, list in ipairs { command._arguments, command._options } do
    for _, parameter in ipairs(list) do
      local label = table.concat(parameter:_get_label_lines(), " "):gsub("%s+", " "):gsub("^ ", "")
      emit(".TP\n\\fB%s\\fR\n%s", label, parameter:_get_description())
    end
  end
end

local function emit_man_page()
  emit('.TH TIDEWAY 1 "" "Tideway %s" "User Commands"\n.nh\n.ad l', require "tideway.version")
  emit ".SH NAME\ntideway \\- move and clean data with pipelines written in Lua"
  emit ".SH SYNOPSIS\n.B tideway\n.I command\n.RI [ options ]"
  emit(".SH DESCRIPTION\n%s", parser._description)
  emit_parameters(parser)
  emit ".SH COMMANDS"
  for _, command in ipairs(parser._commands) do
    local usage = command:get_usage():gsub("^Usage: ", ""):gsub("%s+", " ")
    emit(".SS tideway %s\n\\fB%s\\fR\n.PP\n%s", command._name, usage, command._description)
    emit_parameters(command)
    emit(".PP\n%s", command._epilog)
  end
  emit ".SH EXIT STATUS\n.TP\n.B 0\nSuccess.\n.TP\n.B 1\nThe run failed.\n.TP\n.B 2\nThe call was wrong."
  emit ".SH SEE ALSO\nThe manual, in\n.I share/doc/tideway\nunder the prefix of the installation."
end

if ... == "man" then
  emit_man_page()
else
  assert(io.write(parser:get_bash_complete()))
end
assert(io.flush())
