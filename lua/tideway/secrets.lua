-- Text that must appear in no message, log or report.
local secrets = {}

---@type string[] the longest first, as one may hold another
local patterns = {}

---@param secret string?
function secrets.add(secret)
  if not secret or secret == "" then return end
  patterns[#patterns + 1] = secret:gsub("%p", "%%%0")
  table.sort(patterns, function(a, b) return #a > #b end)
end

---@param text string
---@return string
function secrets.hide(text)
  for _, pattern in ipairs(patterns) do
    text = text:gsub(pattern, "***")
  end
  return text
end

return secrets
