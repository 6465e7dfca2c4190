-- A Data Flow task: its components in the order of their paths, and then one run.
local Component = require "tideway.import.component"
local Rows = require "tideway.import.rows"
local Script = require "tideway.import.script"
local classes = require "tideway.import.classes"
local code = require "tideway.import.code"
local types = require "tideway.import.types"

local flow = {}

local function paths_of(pipeline)
  local paths = { start_of = {}, is_read = {}, owner_of = {}, rows = {} }
  for _, path in ipairs(pipeline:all "paths/path") do
    paths.start_of[path.attr.endId], paths.is_read[path.attr.startId] = path.attr.startId, true
  end
  for _, output in ipairs(pipeline:all "components/component/outputs/output") do
    paths.owner_of[output.attr.refId] = output.parent.parent
  end
  return paths
end

---Each component after those that feed it. A branch is followed to its end before the next begins.
local function in_order(components, paths)
  local ordered, waits_for, feeds = {}, {}, {}
  for _, component in ipairs(components) do
    waits_for[component], feeds[component] = 0, {}
  end
  for _, component in ipairs(components) do
    for _, input in ipairs(component:all "inputs/input") do
      local feeder = paths.owner_of[paths.start_of[input.attr.refId]]
      if feeder then
        table.insert(feeds[feeder], component)
        waits_for[component] = waits_for[component] + 1
      end
    end
  end
  local function place(component)
    ordered[#ordered + 1], waits_for[component] = component, -1
    for _, fed in ipairs(feeds[component]) do
      waits_for[fed] = waits_for[fed] - 1
      if waits_for[fed] == 0 then place(fed) end
    end
  end
  for _, component in ipairs(components) do
    if waits_for[component] == 0 then place(component) end
  end
  return #ordered == #components and ordered or Script.give_up "its paths form a circle"
end

local function is_cut_off(component, paths)
  for _, input in ipairs(component.inputs) do
    if not paths.rows[paths.start_of[input.attr.refId]] then return true end
  end
  return false
end

-- What follows a component that was left out is still converted, for the person who fills the gap.
local function stand_in(component, paths)
  for i = 1, is_cut_off(component, paths) and 0 or #component.inputs do
    component.script:line("%s:discard()", component:input(i).code)
  end
  for _, output in ipairs(component.element:all "outputs/output") do
    if component:is_read(output) then
      local is_synchronous = output.attr.synchronousInputId and not is_cut_off(component, paths) and component.inputs[1]
      local rows = Rows.new('tw.rows("", {})', is_synchronous and component:input().columns or {})
      for _, column in ipairs(output:all "outputColumns/outputColumn") do
        rows:add(column)
      end
      local phrases = {}
      for i, column in ipairs(rows.columns) do
        local type = column.element and types.of(column.element) or "string"
        phrases[i] = code.column(column.name) .. " " .. type
      end
      rows.code = ("tw.rows(%s, {})"):format(code.strings(phrases))
      component:give(output, rows)
    end
  end
end

local function expressions_in(element, found)
  if element.attr.name == "Expression" then found[#found + 1] = element.text end
  for _, child in ipairs(element) do
    expressions_in(child, found)
  end
  return found
end

---@param script tideway.ImportedScript
---@param task tideway.Element
function flow.convert(script, task)
  local pipeline = task:first "ObjectData/pipeline" or task
  local paths = paths_of(pipeline)
  require("tideway.import.variables").refresh(script, table.concat(expressions_in(pipeline, {}), " "))
  for _, element in ipairs(in_order(pipeline:all "components/component", paths)) do
    local class, reason = classes.of(element)
    local component = Component.new { script = script, task = task, element = element, flow = paths }
    local converted = element.is_absorbed -- by a converter that does the work of several components
      or script:attempt(element, component.name, function()
        if not class then return Script.give_up("%s", reason) end
        component.title = class.title
        require("tideway.import.components." .. class.file)(component)
      end)
    if converted then
      script:count(class and class.title or "Other")
    else
      stand_in(component, paths)
    end
  end
  script:line "tw.run()"
end

return flow
