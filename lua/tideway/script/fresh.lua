-- A copy of a function with bytecode of its own. LuaJIT specialises a trace to the functions that it calls and to their
-- constant upvalues, but only while few closures share that bytecode. With a copy for each script and column, twenty
-- scripts compile as well as one.

---@generic F: function
---@param original F it must have no upvalues
---@return F
return function(original) return assert(loadstring(string.dump(original))) end
