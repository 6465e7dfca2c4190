-- The File System task.
local Script = require "tideway.import.script"
local Settings = require "tideway.import.tasks.settings"
local code = require "tideway.import.code"
local variables = require "tideway.import.variables"

local TRANSFERS = {
  CopyFile = "tw.fs.copy",
  MoveFile = "tw.fs.move",
  RenameFile = "tw.fs.move",
  CopyDirectory = "ssis.copy_folder",
  MoveDirectory = "ssis.move_folder",
}
local REMOVALS = {
  DeleteFile = "ssis.delete_file(%s)",
  DeleteDirectory = "tw.fs.remove(%s, { recursive = true })",
  DeleteDirectoryContent = "ssis.empty_folder(%s)",
}

---@param side "Source"|"Destination"
local function path_of(settings, side)
  local name = "Task" .. side .. "Path"
  if not settings:is("TaskIs" .. side .. "Variable") then return settings:connection(name):path_code() end
  local variable = settings:text(name) or Script.give_up("it has no %s", side:lower())
  return ("ssis.path(%s)"):format(variables.read(settings.script, variable))
end

return function(script, task)
  local fixed = "Operation Source Destination IsSourcePathVariable IsDestinationPathVariable Attributes"
  local settings = Settings.of(script, task, fixed)
  local operation, source = settings:text "TaskOperationType" or "CopyFile", path_of(settings, "Source")
  local overwrite = settings:computed "OverwriteDestinationFile" or tostring(settings:is "TaskOverwriteDestFile")
  if TRANSFERS[operation] then
    local given = code.table { code.entry("overwrite", overwrite) }
    script:line("%s(%s, %s, %s)", TRANSFERS[operation], source, path_of(settings, "Destination"), given)
  elseif REMOVALS[operation] then
    script:line(REMOVALS[operation], source)
  elseif operation == "CreateDirectory" and overwrite == "true" then
    script:line("tw.fs.mkdir(%s)", source)
  elseif operation == "CreateDirectory" then
    script:line("ssis.create_folder(%s, { may_exist = %s })", source, overwrite)
  elseif operation == "SetAttributes" then
    local attributes = settings:text "TaskFileAttributes" or "Normal"
    local is_read_only = attributes:find "ReadOnly" or (tonumber(attributes) or 0) % 2 == 1
    script:note "Of a file's attributes only ReadOnly is set: Linux has no Hidden, Archive or System."
    script:line('tw.exec { "chmod", "--", "%s", %s }', is_read_only and "a-w" or "u+w", source)
  else
    Script.give_up("its operation is %s", operation)
  end
end
