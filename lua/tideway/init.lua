-- Tideway: `local tw = require "tideway"`.
local catalog = require "tideway.catalog"
local errors = require "tideway.errors"
local names = require "tideway.names"

---@class tideway
local tw = {
  vars = require("tideway.variables").user,
  run = require("tideway.run").waiting,
  settings = require("tideway.settings").set,
}

---A path beside the calling script.
---@param path string
---@return string
function tw.here(path)
  require("tideway.options").value("here: the name", "path", path)
  local frame = errors.caller()
  return (path:sub(1, 1) ~= "/" and frame and frame.source:match "^@(.*/)" or "") .. path
end

return setmetatable(tw, {
  __index = function(_, name)
    if catalog.functions[name] then
      tw[name] = require(catalog.functions[name])[name]
      return tw[name]
    end
    if type(name) ~= "string" or name:find "^_" then return nil end
    local known = names.sorted_keys(catalog.functions)
    for own in pairs(tw) do
      known[#known + 1] = not catalog.functions[own] and own or nil
    end
    table.sort(known)
    errors.raise("there is no tw.%s. %s", name, names.advice(name, known, "functions"))
  end,
})
