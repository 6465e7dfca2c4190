-- What an imported Execute Package task needs when its child is known only at run time.
local child = {}

---@param package string its name or path
---@return string # the name of the script that it was imported as
function child.child_script(package) return package:match("[^\\/]*$"):gsub("%.[Dd][Tt][Ss][Xx]$", "") .. ".lua" end

return child
