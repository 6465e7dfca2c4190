-- Flattens a file in which each manager's line is followed by the lines of their employees.
local tw = require "tideway"

local staff = tw.source {
  columns = { "Manager string", "Department string", "EmployeeId int", "Employee string", "Hired date" },
  rows = function(out)
    local manager, department
    for fields in tw.records "staff.csv" do
      if fields[1] == "Manager" then
        manager, department = fields[2], fields[3]
      else
        local row = out:add()
        row:fill { manager or "", department or "", fields[2], fields[3], fields[4] }
        if fields[1] ~= "Employee" or not manager then row:reject "not an employee under a manager" end
      end
    end
  end,
}

staff:write_csv "out/employees.csv"
tw.run()
