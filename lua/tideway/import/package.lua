-- A whole package: its heading, parameters and variables, and then its control flow.
local code = require "tideway.import.code"
local control = require "tideway.import.control"
local lcid = require "tideway.import.lcid"
local variables = require "tideway.import.variables"

local package = {}

---The designer's annotations, by the refId of the container or data flow that each is in.
local function annotations_of(script)
  local found, layout = {}, script.root:first "DesignTimeProperties"
  local function visit(element)
    if element.tag == "AnnotationLayout" and element.attr.Text then
      local owner = element.attr.ParentId or "Package"
      found[owner] = (found[owner] or "") .. element.attr.Text .. "\n"
    end
    for _, child in ipairs(element) do
      visit(child)
    end
  end
  local text = layout and layout.text:match "<Objects.*>"
  if not text then return found end
  local ok, root = pcall(require("tideway.import.xml").parse, text, script.name)
  if ok then
    visit(root)
  else
    script:note "The designer's layout is damaged, so its annotations are left out."
  end
  return found
end

local function set_locale(script)
  script:attempt(
    script.root,
    script.name,
    function()
      script:line("tw.settings { locale = %s }", code.string(lcid.name(script.root.attr.LocaleID) or "en-US"))
    end
  )
end

local function set_system_variables(script)
  local attr, used = script.root.attr, script.system_names
  local function text(value) return code.string(value or "") end
  local known = {
    CreatorComputerName = text(attr.CreatorComputerName),
    CreatorName = text(attr.CreatorName),
    CreationDate = "tw.timestamp " .. variables.literal("7", attr.CreationDate or ""),
    InteractiveMode = "false",
    LocaleID = tonumber(attr.LocaleID or "") or 1033,
    OfflineMode = "false",
    PackageID = text(attr.DTSID),
    PackageName = text(attr.ObjectName),
    ServerExecutionID = 0,
    VersionBuild = tonumber(attr.VersionBuild or "") or 0,
    VersionComments = text(attr.VersionComments),
    VersionGUID = text(attr.VersionGUID),
    VersionMajor = tonumber(attr.VersionMajor or "") or 1,
    VersionMinor = tonumber(attr.VersionMinor or "") or 0,
  }
  local entries = {}
  for _, name in ipairs(require("tideway.names").sorted_keys(used)) do
    entries[#entries + 1] = code.entry(name, known[name])
  end
  if entries[1] then script:line("ssis.system %s", code.table(entries)) end
end

local function note_configurations(script)
  if script.root.attr.EnableConfig ~= "True" then return end
  for _, configuration in ipairs(script.root:all "Configurations/Configuration") do
    local name = configuration.attr.ObjectName or ""
    script:note(("The configuration %s is not read: the values saved in the package hold."):format(name))
  end
end

---Whether the script's code, as against its texts and comments, indexes this name.
local function uses(script, name)
  local source, at = table.concat(script.lines, "\n") .. "\n", 1
  while true do
    local start, _, word = source:find("([%w_.]*)[%-\"'%[.]", at)
    if not start then return false end
    at = start + #word
    local mark, level = source:sub(at, at), source:match("^%[(=*)%[", at)
    if word:match "^[^.]*" == name then return true end
    if level then
      at = select(2, source:find("]" .. level .. "]", at, true))
    elseif source:find("^%-%-", at) then
      at = assert(source:find("\n", at, true))
    elseif mark == '"' or mark == "'" then
      repeat
        at = assert(source:find("[\\" .. mark .. "]", at + (source:sub(at, at) == "\\" and 2 or 1)))
      until source:sub(at, at) == mark
    end
    at = at + 1
  end
end

---@param script tideway.ImportedScript
function package.convert(script)
  local root, parameters = script.root, {}
  script.annotations, script.system_names = annotations_of(script), control.system_names(root)
  for _, parameter in ipairs(root:all "PackageParameters/PackageParameter") do
    script:attempt(
      parameter,
      parameter.attr.ObjectName,
      function() parameters[#parameters + 1] = variables.parameter(parameter) end
    )
  end
  set_locale(script)
  note_configurations(script)
  set_system_variables(script)
  variables.declare(script, root)
  control.package(script)
  for _, entry in ipairs(variables.stand_ins(script)) do
    parameters[#parameters + 1] = entry
  end

  -- The heading comes last, since it depends on what the rest uses.
  local body, uses_ssis, uses_params = script.lines, uses(script, "ssis"), uses(script, "params")
  script.lines = {}
  script:comment(("%s, imported from SSIS."):format(script.name))
  script:comment(root.attr.Description or "")
  script:comment(script.annotations[root.attr.refId or "Package"] or "")
  script:line 'local tw = require "tideway"'
  if uses_ssis then script:line 'local ssis = require "tideway.ssis"' end
  script:line ""
  if parameters[1] or uses_params then
    script:line("%stw.params %s", uses_params and "local params = " or "", code.table(parameters))
  end
  for _, line in ipairs(body) do
    script.lines[#script.lines + 1] = line
  end
end

return package
