-- tideway profile: describes each column of a file.
local input = require "tideway.cli.input"

local profile = {}

---@class tideway.ProfileCommandOptions: tideway.FileArguments
---@field output? string
---@field key string[]
---@field dependency string[]

---@param command table
function profile.declare(command)
  command:summary "Describe each column of a file."
  command:description "Shows each column's nulls, distinct values, range, lengths, commonest values and patterns."
  command:epilog 'Example: tideway profile sales.csv --columns "Qty int" --dependency "Zip -> City" -o sales.html'
  command:option("-o --output", "Write a .html page or a .json file instead of a table."):argname "F"
  input.list_option(command, "--key", 'Test whether columns are a key: "Store, Date".', "COLUMNS")
  input.list_option(command, "--dependency", 'Test whether columns decide another: "Zip -> City".', "PHRASE")
  input.declare(command)
end

---@param options tideway.ProfileCommandOptions
---@return integer status
function profile.execute(options)
  return input.protect(function()
    input.open(options):profile(options.output or "-", { keys = options.key, dependencies = options.dependency })
    require("tideway").run()
  end)
end

return profile
