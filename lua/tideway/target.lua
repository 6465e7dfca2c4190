-- The options that all writers of text files share.
local plan = require "tideway.plan"

local target = {}

---@class tideway.TargetOptions
---@field encoding? string|integer
---@field bom? boolean
---@field append? boolean

---@type tideway.OptionKinds
target.OPTIONS = { encoding = "any", bom = "boolean", append = "boolean" }

---@class tideway.Target
---@field file? string for the node's `file`
---@field build fun(builder: tideway.Builder): table the fields of tw_target_options

---@param _step string
---@param path string
---@param checked table<string, any> the call's options
---@return tideway.Target
function target.declare(_step, path, checked)
  return {
    file = plan.file_of(path),
    build = function(builder)
      return { path = builder:string(path), bom = checked.bom == true, append = checked.append == true }
    end,
  }
end

return target
