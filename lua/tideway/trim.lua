-- Text without its outer spaces. The usual pattern, "^%s*(.-)%s*$", takes quadratic time over spaces in the middle.

---@param text string
---@return string
return function(text) return text:match(".*%S", text:find "%S" or #text + 1) or "" end
