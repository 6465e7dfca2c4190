-- What imported packages need as they run. Each function is loaded on first use, from the file named here.
local FILES = {
  path = "path",
  workbook = "path",
}

return setmetatable({}, {
  __index = function(_, name) return FILES[name] and require("tideway.ssis." .. FILES[name])[name] end,
})
