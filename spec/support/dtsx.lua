-- Builds SSIS packages for specs. Every function gives a node; `dtsx.package` gives the XML text.
--
--   dtsx.run(folder, dtsx.package {
--     dtsx.flat_file("In", "in.csv", { "Id i4", "Name wstr(20)" }),
--     dtsx.flow("Load", {
--       dtsx.component("Read", "FlatFileSource", { connection = "In", dtsx.output("Out", { "Id i4" }) }),
--       dtsx.component("Sort", "Sort", { dtsx.input("In", "Read.Out", { { "Id", properties = { ... } } }), ... }),
--     }),
--   })
--
-- In a body, list items are children, `properties` is a table of values by name, and other keys are attributes.
-- An output's refId is "Component.Output" and a column's lineageId is "Component.Output.Column". An input column
-- finds the nearest column of its name upstream, and so does "#{Name}" in a property or attribute of a component.
local assert = require "luassert"

local dtsx = {}

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    if type(key) == "string" then keys[#keys + 1] = key end
  end
  table.sort(keys)
  return keys
end

local function escape(value)
  return (tostring(value):gsub('[<>&"\r\n\t]', function(character) return "&#" .. character:byte() .. ";" end))
end

---Any element. The parts are merged; their list items are nodes or text.
function dtsx.node(tag, ...)
  local node = { tag = tag, attr = {} }
  for _, part in pairs { ... } do
    for _, key in ipairs(sorted_keys(part)) do
      if key ~= "properties" then node.attr[key] = part[key] end
    end
    for _, child in ipairs(part) do node[#node + 1] = child end
    local properties = part.properties and { tag = "properties", attr = {} }
    for i, name in ipairs(sorted_keys(part.properties or {})) do
      properties[i] = { tag = "property", attr = { name = name }, tostring(part.properties[name]) }
    end
    node[#node + 1] = properties
  end
  return node
end
local node = dtsx.node

-- The element in which SSIS keeps each kind of child.
local HOLDERS = { Executable = "Executables", Variable = "Variables", PackageParameter = "PackageParameters",
  PrecedenceConstraint = "PrecedenceConstraints", EventHandler = "EventHandlers", component = "components",
  path = "paths", input = "inputs", output = "outputs", inputColumn = "inputColumns", outputColumn = "outputColumns",
  externalMetadataColumn = "externalMetadataColumns", connection = "connections", FlatFileColumn = "FlatFileColumns",
  ConnectionManager = "ConnectionManagers" }

function dtsx.text(element)
  if type(element) ~= "table" then return escape(element) end
  local attributes, children, held = {}, {}, {}
  for i, key in ipairs(sorted_keys(element.attr)) do
    attributes[i] = (' %s="%s"'):format(key, escape(element.attr[key]))
  end
  for _, child in ipairs(element) do
    local holder = type(child) == "table" and HOLDERS[child.tag]
    if holder and holder ~= element.tag and element.tag ~= "ObjectData" then
      held[holder] = (held[holder] or "") .. dtsx.text(child)
    else
      children[#children + 1] = dtsx.text(child)
    end
  end
  for _, holder in ipairs(sorted_keys(held)) do
    children[#children + 1] = ("<%s>%s</%s>"):format(holder, held[holder], holder)
  end
  return ("<%s%s>%s</%s>"):format(element.tag, table.concat(attributes), table.concat(children), element.tag)
end

function dtsx.package(body)
  local attributes = { ObjectName = "Package", refId = "Package", ExecutableType = "Microsoft.Package" }
  return dtsx.text(node("Executable", attributes, body, { node("Property", { Name = "PackageFormatVersion", "8" }) }))
end

---Its name serves as its refId and DTSID. `inner` is the body of ObjectData/ConnectionManager.
function dtsx.connection(name, kind, inner, body)
  local data = node("ObjectData", { node("ConnectionManager", inner) })
  return node("ConnectionManager", { ObjectName = name, refId = name, DTSID = name, CreationName = kind, data }, body)
end

---`dtsx.run` points a database of this name at db.sqlite.
function dtsx.database(name) return dtsx.connection(name, "OLEDB", { ConnectionString = "Data Source=.;" }) end

local TYPE_CODES = { i2 = 2, i4 = 3, r8 = 5, cy = 6, date = 7, bool = 11, i8 = 20, str = 129, wstr = 130,
  numeric = 131, dbDate = 133, dbTimeStamp = 135 }

---A column is "Name", "Name i4", "Name wstr(20)" or "Name numeric(9,2)", or a body that starts with one of those.
local function column_of(given)
  local phrase, body = given[1] or given, {}
  for key, value in pairs(given[1] and given or {}) do body[key] = value end
  table.remove(body, 1)
  local name, kind, size, scale = phrase:match "^(.-) (%l%w*)%(?(%d*),?(%d*)%)?$"
  local attributes = { name = name or phrase, dataType = kind or "wstr", scale = tonumber(scale or "") }
  attributes[kind == "numeric" and "precision" or "length"] = tonumber(size or "50")
  return attributes, body
end

---A comma-separated UTF-8 file with a header and LF line ends, unless `inner` says otherwise.
function dtsx.flat_file(name, path, columns, inner, body)
  local file = { Format = "Delimited", ColumnNamesInFirstDataRow = "True", CodePage = 65001, ConnectionString = path,
    HeaderRowDelimiter = "_x000A_", TextQualifier = "_x0022_" }
  for key, value in pairs(inner or {}) do file[key] = value end
  for i, given in ipairs(columns) do
    local column, rest = column_of(given)
    file[i] = node("FlatFileColumn", { ObjectName = column.name, ColumnType = "Delimited", TextQualified = "True",
      ColumnDelimiter = i == #columns and "_x000A_" or "_x002C_", DataType = TYPE_CODES[column.dataType],
      MaximumWidth = column.length, DataPrecision = column.precision, DataScale = column.scale }, rest)
  end
  return dtsx.connection(name, "FLATFILE", file, body)
end

---A User variable: text, a whole number, or with no value an Object.
function dtsx.variable(name, value, body)
  local data = node("VariableValue", { DataType = ({ string = 8, number = 3 })[type(value)] or 13, value })
  return node("Variable", { ObjectName = name, Namespace = "User", DTSID = "{" .. name .. "}", data }, body)
end

---A parameter of the package: text or a whole number.
function dtsx.parameter(name, value)
  local kind = type(value) == "number" and 3 or 8
  local data = node("Property", { Name = "ParameterValue", DataType = kind, value })
  return node("PackageParameter", { ObjectName = name, DataType = kind, data })
end

function dtsx.property_expression(name, text) return node("PropertyExpression", { Name = name, text }) end

---A task or container, whose name serves as its refId. `data` is the node inside its ObjectData.
function dtsx.executable(name, kind, data, body)
  local attributes = { ObjectName = name, refId = name, ExecutableType = kind, CreationName = kind }
  return node("Executable", attributes, { data and node("ObjectData", { data }) }, body)
end

function dtsx.constraint(from, to, body) return node("PrecedenceConstraint", { From = from, To = to }, body) end

local function port(tag, name, columns, body)
  local element = node(tag, { name = name }, body)
  for _, given in ipairs(columns or {}) do
    local column, rest = column_of(given)
    element[#element + 1] = node(tag .. "Column", tag == "input" and { cachedName = column.name } or column, rest)
  end
  return element
end

---`from` is "Component.Output", or "Component" for its first output.
function dtsx.input(name, from, columns, body)
  local input = port("input", name, columns, body)
  input.from = from
  return input
end

---With `synchronousInputId = true` in the body, it is tied to the component's first input.
function dtsx.output(name, columns, body) return port("output", name, columns, body) end

---A column of the file or table, for the body of an input or output. The column there of the same name maps to it,
---as does one whose `externalMetadataColumnId` is its name.
function dtsx.external(given)
  local column, rest = column_of(given)
  return node("externalMetadataColumn", column, { refId = column.name }, rest)
end

---`class` is such as "DerivedColumn"; `connection` in the body is a connection's name.
function dtsx.component(name, class, body)
  local component = node("component", { name = name, refId = name, componentClassID = "Microsoft." .. class }, body)
  local id = body.connection
  component[#component + 1] = id and node("connection", { connectionManagerID = id, connectionManagerRefId = id })
  return component
end

local function link_references(element, lineage_of)
  local function link(text) return (text:gsub("#{(.-)}", function(name) return "#{" .. lineage_of(name) .. "}" end)) end
  for key, value in pairs(element.attr) do element.attr[key] = link(tostring(value)) end
  for i, child in ipairs(element) do
    element[i] = type(child) == "table" and link_references(child, lineage_of) or link(tostring(child))
  end
  return element
end

---A Data Flow task. Components come after those that feed them.
function dtsx.flow(name, components, body)
  local pipeline, outputs = node("pipeline", components), {}
  for _, component in ipairs(components) do
    local owner, upstream, first_input = component.attr.name, {}, nil
    for _, side in ipairs(component) do
      local id, visible = owner .. "." .. tostring(side.attr.name), {}
      if side.tag == "input" then
        local source = assert(outputs[side.from], "no such output: " .. side.from)
        pipeline[#pipeline + 1] = node("path", { startId = source.id, endId = id })
        side.attr.refId, first_input, visible = id, first_input or id, source.visible
        for column, lineage in pairs(visible) do upstream[column] = upstream[column] or lineage end
      elseif side.tag == "output" then
        side.attr.refId, side.attr.synchronousInputId = id, side.attr.synchronousInputId and first_input
        for column, lineage in pairs(upstream) do visible[column] = lineage end
        outputs[id] = { id = id, visible = visible }
        outputs[owner] = outputs[owner] or outputs[id]
      end
      for _, column in ipairs(side) do
        local attr = column.attr
        local title = attr.cachedName or attr.name
        if column.tag == "outputColumn" then visible[title] = id .. "." .. title end
        if column.tag == side.tag .. "Column" then
          attr.refId, attr.lineageId = id .. "." .. title, attr.lineageId or visible[title]
          attr.externalMetadataColumnId = attr.externalMetadataColumnId or title
        end
      end
    end
    link_references(component, function(column) return upstream[column] or column end)
  end
  return dtsx.executable(name, "Microsoft.Pipeline", pipeline, body)
end

---Saves the package as NAME.dtsx (Package by default) and imports all that are in the folder into out/.
function dtsx.import(folder, package, name)
  folder:write((name or "Package") .. ".dtsx", package)
  return folder:shell "tideway import *.dtsx -o out --data ."
end

---Imports and runs a package, with every database at db.sqlite. Both must end with the status given, 0 by default.
function dtsx.run(folder, package, import_status, run_status)
  local imported = dtsx.import(folder, package)
  local script = folder:read "out/Package.lua" or ""
  assert(imported.status == (import_status or 0), imported.stdout .. imported.stderr .. script, 2)
  local environment = ""
  for name in (folder:read "out/tideway.project.lua" or ""):gmatch 'env = "([%w_]+)"' do
    environment = environment .. name .. "=sqlite:db.sqlite "
  end
  local result = folder:shell(environment .. "tideway run out/Package.lua --quiet")
  assert(result.status == (run_status or 0), result.stderr .. script, 2)
  assert(not result.stderr:find "never reaches a destination", result.stderr .. script, 2)
  return result
end

return dtsx
