-- Row Sampling and Percentage Sampling.
local code = require "tideway.import.code"

---@param c tideway.ImportedComponent
return function(c)
  local seed = c:number_code "SamplingSeed" or "0"
  local given = code.table {
    code.entry(c.title == "Row Sampling" and "rows" or "percent", c:number_code "SamplingValue"),
    code.entry("seed", seed == "0" and "os.time()" or seed:gsub("^-", "")), -- 0 means the clock
  }
  local sample = c:keep(c:input():after(":sample(%s):named(%s)", given, code.string(c.name)))
  for i, output in ipairs(c.outputs) do
    local is_selected = (output:property "Selected" or tostring(i == 1)):lower() == "true"
    c:give(output, is_selected and sample or sample:after ".rest")
  end
end
