-- XML as a tree of elements. Prefixes are dropped from all names: DTS:ObjectName is ObjectName.
local errors = require "tideway.errors"

local xml = {}

local DEEPEST = 200

---Its child elements are its list part.
---@class tideway.Element
---@field tag string
---@field attr table<string, string>
---@field text string
---@field parent? tideway.Element
---@field has_several_locales? boolean of a data flow, as far as it has been converted
---@field [integer] tideway.Element
local Element = {}
Element.__index = Element

---All elements at a path below this one, such as "inputs/input".
---@param path string
---@return tideway.Element[]
function Element:all(path)
  local found = { self }
  for tag in path:gmatch "[^/]+" do
    local parents = found
    found = {}
    for _, parent in ipairs(parents) do
      for _, child in ipairs(parent) do
        found[#found + 1] = child.tag == tag and child or nil
      end
    end
  end
  return found
end

---@param path string
---@return tideway.Element?
function Element:first(path) return self:all(path)[1] end

---A property of the data flow (properties/property) or of the control flow (Property), in any letter case.
---@param name string
---@return tideway.Element?
function Element:property_element(name)
  for _, path in ipairs { "properties/property", "Property" } do
    for _, property in ipairs(self:all(path)) do
      if (property.attr.name or property.attr.Name or ""):lower() == name:lower() then return property end
    end
  end
end

---A property's text, or nil if it is absent or empty.
---@param name string
---@return string?
function Element:property(name)
  local property = self:property_element(name)
  return property and property.text ~= "" and property.text or nil
end

local function utf8_of(hex)
  local point = tonumber(hex, 16)
  if point < 0x80 then return string.char(point) end
  local last, rest = 0x80 + point % 64, math.floor(point / 64)
  if point < 0x800 then return string.char(0xC0 + rest, last) end
  return string.char(0xE0 + math.floor(rest / 64), 0x80 + rest % 64, last)
end

---Some properties spell a comma _x002C_.
---@param text string
---@return string
function xml.unescape(text) return (text:gsub("_x(%x%x%x%x)_", utf8_of)) end

local function without_prefix(name) return name:match "[^:]*$" end

---@param text string
---@param file string for messages
---@return tideway.Element root
function xml.parse(text, file)
  local current, depth, pieces, refusal = setmetatable({}, Element), 0, {}, nil
  local function refuse(parser, reason)
    refusal = refusal or reason
    parser:stop()
  end
  local parser = require("lxp").new {
    StartElement = function(parser, tag, given)
      local element = setmetatable({ tag = without_prefix(tag), attr = {}, parent = current }, Element)
      for _, name in ipairs(given) do
        element.attr[without_prefix(name)] = given[name]
      end
      current[#current + 1], current, depth = element, element, depth + 1
      pieces[depth] = {}
      if depth > DEEPEST then refuse(parser, ("elements are nested more than %d deep"):format(DEEPEST)) end
    end,
    EndElement = function()
      current.text, current, depth = table.concat(pieces[depth]), current.parent, depth - 1
    end,
    CharacterData = function(_, piece) table.insert(pieces[depth], piece) end,
    StartDoctypeDecl = function(parser) refuse(parser, "it has a DOCTYPE, which SSIS never writes") end,
  }
  local ok, reason, line, column = parser:parse(text)
  if ok then
    ok, reason, line, column = parser:parse()
  end
  if not ok then
    errors.throw { message = ("%s, line %d, column %d: %s"):format(file, line, column, refusal or reason) }
  end
  current[1].parent = nil
  return current[1]
end

return xml
