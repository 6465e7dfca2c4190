-- tideway import: turns SSIS packages into scripts.
local errors = require "tideway.errors"
local protect = require("tideway.cli.script").protect

local import = {}

local FAILED, NEEDS_A_PERSON = 1, 3

---@param command table
function import.declare(command)
  command:summary "Turn SSIS packages into scripts."
  command:description "Writes a script for each package, and a project file. Exit status 3: some part needs a person."
  command:epilog "Example: tideway import Nightly.ispac -o nightly --data drop"
  command:argument("packages", "A .dtsx file, an .ispac or a folder."):args "+"
  command
    :option("-o --output", "The folder for the scripts, which is made if need be.")
    :argname("<dir>")
    :count(1)
  command
    :option("--data", "Point each file connection at the file of its name in this folder.")
    :argname "<folder>"
end

local function write(path, text)
  require("tideway").fs.mkdir(path:match "^(.+)/" or "/")
  local ffi, C = require "ffi", require "tideway.c"
  local problem = ffi.new "tw_error" ---@type any
  if C.tw_journal_replace(path, text, #text, problem) then return end
  require("tideway.errors").throw { message = ffi.string(problem.reason) }
end

local function wrong_call(format, ...)
  errors.throw { message = "tideway: " .. format:format(...), wrong_call = true }
end

---@return table<string, tideway.ImportSource[]> # by kind
local function find_sources(paths)
  local found, seen = { dtsx = {}, conmgr = {}, params = {} }, {}
  for _, path in ipairs(paths) do
    if not require("tideway").fs.exists(path) then wrong_call("there is no %s", path) end
    local has_package = false
    for _, source in ipairs(require("tideway.import.sources").of(path)) do
      has_package = has_package or source.kind == "dtsx"
      if not seen[source.path] then table.insert(found[source.kind], source) end
      seen[source.path] = true
    end
    if not has_package and not path:find "%.conmgr$" and not path:find "%.params$" then
      wrong_call("%s holds no package. Give a .dtsx file, an .ispac or a folder of packages", path)
    end
  end
  return found
end

local function parse(source) return require("tideway.import.xml").parse(source.read(), source.path) end

local NAMED = { Variable = "variable", PackageParameter = "parameter" }

---Why the package is damaged, if something in it lacks the name by which the rest would know it.
local function missing_name(element)
  if NAMED[element.tag] and not element.attr.ObjectName then
    return ("it is damaged: a %s has no ObjectName"):format(NAMED[element.tag])
  end
  for _, child in ipairs(element.tag == "ObjectData" and {} or element) do
    local reason = missing_name(child)
    if reason then return reason end
  end
end

local function refusal_of(root)
  if root.tag == "EncryptedData" then return "it is encrypted. Save it with the protection level DontSaveSensitive" end
  if root.tag ~= "Executable" then return "it is not an SSIS package" end
  local version = root:property "PackageFormatVersion"
  if version and (tonumber(version) or 0) < 6 then
    return "it is in the format of SSIS 2008 or earlier. Upgrade it in Visual Studio first"
  end
  return missing_name(root)
end

local function parse_package(source)
  local root = parse(source)
  local reason = refusal_of(root)
  if reason then errors.throw { message = source.path .. ": " .. reason } end
  return root
end

local function open_project(path, data)
  if data then
    data = require("tideway.package.project").real_folder(data)
      or wrong_call("--data: there is no folder %s", data)
  end
  local file = io.open(path, "rb")
  local existing = file and file:read "*a"
  if file then file:close() end
  return require("tideway.import.project").new(data and data:match "^(.*)/", existing)
end

---Reads what packages share.
---@return table<tideway.ImportSource, tideway.Element> managers
---@return table<string, string[]> conflicts by folder
---@return boolean failed
local function read_shared(found, project)
  local managers, conflicts, status = {}, {}, 0
  for _, source in ipairs(found.conmgr) do
    status = status + protect(function() managers[source] = parse(source) end)
  end
  for _, source in ipairs(found.params) do
    status = status + protect(function() conflicts[source.folder] = project:add_params(parse(source)) end)
  end
  return managers, conflicts, status > 0
end

local function convert(source, name, project, conflicts)
  local script = require("tideway.import.script").new(name, parse_package(source), project)
  for _, parameter in ipairs(conflicts) do
    if source.read():find("$Project::" .. parameter, 1, true) then
      script:attempt(
        script.root,
        parameter,
        function()
          script.give_up "another project has another value for this parameter. Import each into its own folder"
        end
      )
    end
  end
  require("tideway.import.package").convert(script)
  local missing = {}
  for parameter in script:text():gmatch '%$Project::([%w_]+)[]"]' do
    if not missing[parameter] and not project:has("params", parameter) then
      missing[parameter] = true
      table.insert(
        script.notes,
        ("no Project.params has %s. Add it to tideway.project.lua"):format(parameter)
      )
    end
  end
  return script
end

local function import_all(options)
  local summary, folder = require "tideway.import.summary", options.output:gsub("([^/])$", "%1/")
  local found, project =
    find_sources(options.packages), open_project(folder .. "tideway.project.lua", options.data)
  local managers, conflicts, failed = read_shared(found, project)
  local totals = { whole = 0, partial = 0, failed = 0 }
  for _, source in ipairs(found.dtsx) do
    local name, outcome = project:unique((source.name:gsub("%c", "_"))), "failed"
    project.managers = {}
    for _, shared in ipairs(found.conmgr) do
      local place = shared.folder == source.folder and 1 or #project.managers + 1
      if managers[shared] then table.insert(project.managers, place, managers[shared]) end
    end
    protect(function()
      local script = convert(source, name, project, conflicts[source.folder] or {})
      write(folder .. name .. ".lua", script:text())
      for _, leftover in ipairs(script.leftovers) do
        for path, text in pairs(leftover.files) do
          write(folder .. path, text)
        end
      end
      print(summary.of(source.path, folder .. name .. ".lua", script))
      outcome = script.leftovers[1] and "partial" or "whole"
    end)
    totals[outcome] = totals[outcome] + 1
  end
  if totals.failed < #found.dtsx then write(folder .. "tideway.project.lua", project:text()) end
  print(summary.closing(totals, project.settings))
  return (failed or totals.failed > 0) and FAILED or totals.partial > 0 and NEEDS_A_PERSON or 0
end

---@param options { packages: string[], output: string, data?: string }
---@return integer status
function import.execute(options)
  local status
  local failure = protect(function() status = import_all(options) end)
  return status or failure
end

return import
