-- The small files that commands write.
local errors = require "tideway.errors"

local text_file = {}

---@param path string
---@param text string
---@param mode "w"|"wx"
function text_file.write(path, text, mode)
  local file, problem = io.open(path, mode --[[@as "w"]])
  if not file then errors.throw { message = "cannot write " .. problem } end
  ---@cast file -nil
  local written, reason = file:write(text) ---@type any, string?
  if written then
    written, reason = file:close()
  end
  if not written then errors.throw { message = ("cannot write %s: %s"):format(path, reason) } end
end

return text_file
