-- The command line. Each command is one file in this folder and one name in the list below.
local argparse = require "tideway.cli.argparse" -- the system's argparse, which the build compiles

local cli = {}

---@class tideway.Command
---@field declare fun(command: table) gives an argparse command its description and options
---@field execute fun(options: table): integer does the work and returns the exit status

local COMMANDS = { "run", "check", "preview", "eval", "inspect", "profile", "cleanse", "discover", "import", "init" }
local WRONG_CALL = 2

---@param name string
---@return tideway.Command
local function load_command(name)
  return require("tideway.cli." .. (name == "init" and "starter" or name)) -- init.lua is this file
end

---The commands that the parser must know: only the one that is called, since start-up time counts.
---@param called string?
---@return string[]
local function commands_needed(called)
  for _, name in ipairs(COMMANDS) do
    if name == called then return { name } end
  end
  return COMMANDS
end

local function show_version()
  print("tideway " .. require "tideway.version")
  os.exit(0)
end

---@param first string? the first argument; without one, the parser knows every command
---@return table parser
---@return table called the command that `first` names, or else the parser
function cli.parser(first)
  local parser = argparse("tideway", "Moves and cleans data with pipelines written in Lua."):command_target "command"
  parser:epilog "Example: tideway init sales && cd sales && tideway run load.lua"
  parser:flag("--version", "Show the version and exit."):action(show_version)
  local called = parser
  for _, name in ipairs(commands_needed(first)) do
    local command = parser:command(name)
    load_command(name).declare(command)
    if name == first then called = command end
  end
  return parser, called
end

---The FILE of `run FILE --help`, in either order.
---@param args string[]
---@return string?
local function script_to_describe(args)
  local file, wants_help
  for i = 2, #args do
    wants_help = wants_help or args[i] == "--help" or args[i] == "-h"
    local may_be_file = not args[i]:find "^%-" and (i == 2 or args[i]:find "^[^=]*%.lua$")
    file = file or may_be_file and args[i]
  end
  return wants_help and file or nil
end

---@param args string[]
---@return integer status 0 for success, 1 for a failed run, 2 for a wrong call
function cli.main(args)
  local parser, called = cli.parser(args[1])
  local script = args[1] == "run" and script_to_describe(args)
  if script then
    print(called:get_help() .. "\n")
    return require("tideway.cli.script").describe(script)
  end

  local ok, options = parser:pparse(args)
  if not ok then
    io.stderr:write(called:get_usage(), "\n\ntideway: ", options, "\n")
    return WRONG_CALL
  end
  return load_command(options.command).execute(options)
end

return cli
