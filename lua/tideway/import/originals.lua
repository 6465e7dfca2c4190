-- What could not be converted, as files to keep beside the script: its XML, and any C# or VB source. No passwords.
local code = require "tideway.import.code"
local names = require "tideway.names"

local originals = {}

local SECRET_WORDS = { "password", "pwd", "passphrase", "secret", "accountkey", "accesskey", "token" }

---@param name string
---@return boolean
function originals.is_secret(name)
  for _, word in ipairs(SECRET_WORDS) do
    if name:lower():find(word .. "$") then return true end
  end
  return false
end

---Text with *** for each password of a connection string, a URL or an assignment.
---@param text string
---@return string
function originals.without_passwords(text)
  local kept, from = {}, 1
  for name, at in text:gmatch "%f[%w_]([%w_]+)[ \t]*=[ \t]*()" do
    if at >= from and originals.is_secret(name) then
      local opening = text:sub(at, at):match "[\"'{]"
      local closing = opening == "{" and "}" or opening
      local stop = closing and at + 1 or text:match("^[^;\r\n]*()", at)
      while closing do -- a doubled quote is part of the value
        stop = text:match("^[^" .. closing .. "\n]*.?()", stop)
        if text:sub(stop, stop) ~= closing then break end
        stop = stop + 1
      end
      kept[#kept + 1], from = text:sub(from, at - 1) .. (stop > at and "***" or ""), stop
    end
  end
  return ((table.concat(kept) .. text:sub(from)):gsub("(://[^/:@%s]*:)[^/%s]*@", "%1***@"))
end

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }
local function escaped(text) return (originals.without_passwords(text):gsub('[&<>"]', ENTITIES)) end

local function write(element, indent, lines)
  local attr, opening = element.attr, { indent .. "<" .. element.tag }
  local is_secret = attr.Sensitive == "1" or attr.Sensitive == "True" or attr.Encrypted == "1"
  if element.tag == "BinaryItem" or is_secret then return end
  for _, name in ipairs(names.sorted_keys(attr)) do
    opening[#opening + 1] = ('%s="%s"'):format(name, originals.is_secret(name) and "***" or escaped(attr[name]))
  end
  if originals.is_secret(attr.name or attr.Name or element.tag) and not element[1] and element.text ~= "" then
    lines[#lines + 1] = ("%s>***</%s>"):format(table.concat(opening, " "), element.tag)
  elseif attr.name == "BinaryCode" or not element[1] then
    local text = element[1] and "" or escaped(element.text)
    lines[#lines + 1] = ("%s>%s</%s>"):format(table.concat(opening, " "), text, element.tag)
  else
    lines[#lines + 1] = table.concat(opening, " ") .. ">"
    for _, child in ipairs(element) do
      write(child, indent .. "  ", lines)
    end
    lines[#lines + 1] = ("%s</%s>"):format(indent, element.tag)
  end
end

---The source files of a Script Task or Script Component.
---@return table<string, string>
local function sources(element)
  local found = {}
  for _, item in ipairs(element:all "ObjectData/ScriptProject/ProjectItem") do
    found[item.attr.Name or ""] = item.text
  end
  local property = element:property_element "SourceCode"
  local items = property and property:all "arrayElements/arrayElement" or {}
  for i = 1, #items - 2, 3 do -- name, encoding, text
    found[items[i].text] = items[i + 2].text
  end
  return found
end

---@param script tideway.ImportedScript
---@param element tideway.Element
---@param name string
---@return table<string, string> files by path from the script's folder
---@return string place
function originals.of(script, element, name)
  local place = script.project:unique(script.name .. ".originals/" .. code.identifier(name))
  local lines = {}
  write(element, "", lines)
  local files = { [place .. ".xml"] = table.concat(lines, "\n") .. "\n" }
  local has_source = false
  for path, text in pairs(sources(element)) do
    if path:find "%.cs$" or path:find "%.vb$" then
      files[place .. "/" .. path:gsub("[^%w._-]", "_"):sub(-100)], has_source = originals.without_passwords(text), true
    end
  end
  return files, place .. (has_source and "/" or ".xml")
end

return originals
