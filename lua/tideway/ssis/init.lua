-- What imported packages need as they run. Each function is loaded on first use, from the file named here.
local FILES = {
  apart = "variables",
  define = "variables",
  eval = "variables",
  refresh = "variables",
  scope = "variables",
  system = "variables",
  force_success = "control",
  in_locale = "control",
  pass = "control",
  steps = "control",
  task = "control",
  files = "enumerate",
  child_script = "child",
  copy_folder = "folders",
  create_folder = "folders",
  delete_file = "folders",
  empty_folder = "folders",
  move_folder = "folders",
  execute_process = "process",
  execute_sql = "sql",
  output_parameters = "sql",
  result_set = "sql",
  single_row = "sql",
  sql_file = "sql",
  path = "path",
  sheet = "sheet",
  workbook = "path",
}

return setmetatable({}, {
  __index = function(_, name) return FILES[name] and require("tideway.ssis." .. FILES[name])[name] end,
})
