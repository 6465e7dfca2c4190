-- Cache Transform.
local code = require "tideway.import.code"
local sql = require "tideway.import.sql"

---@param c tideway.ImportedComponent
return function(c)
  local input, picks = c:input(), {}
  for i, column in ipairs(c.inputs[1]:all "inputColumns/inputColumn") do
    picks[i] = sql.renaming(column:property "CacheColumnName" or sql.external_name(column), input:find(column).name)
  end
  c.script:line("ssis.fill_cache(%s, %s:select(%s))", code.string(c:connection().name), input.code, code.strings(picks))
  if c:is_read(c.outputs[1]) then c:give(c.outputs[1], input) end
end
