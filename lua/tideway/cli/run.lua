-- tideway run: runs a script, and shows how it goes.
local script = require "tideway.cli.script"
local settings = require "tideway.settings"

local run = {}

---@param text string
---@return number? count
---@return string? problem
local function to_thread_count(text)
  if text:find "^0*[1-9]%d*$" then return tonumber(text) end
  return nil, ("--threads takes a whole number from 1 up, not '%s'"):format(text)
end

---@param command table
function run.declare(command)
  command:summary "Run a pipeline script."
  command:description "Runs a pipeline script."
  command:epilog "Example: tideway run load_sales.lua --threads 4"
  script.declare(command)
  command
    :option("--threads", "How many threads to use (default: one for each core).")
    :argname("N")
    :convert(to_thread_count)
  command
    :option("--memory", "The memory budget, such as 512MB (default: half of the memory).")
    :argname("SIZE")
    :convert(settings.parse_memory)
  command:option("--report", "Write a report, on failure too: run.html or run.json."):argname("FILE"):count "*"
  command:flag("--resume", "Skip the tasks that the last, unfinished run had done.")
  command:option("--log", "text (the default), or json for one object a line."):choices { "text", "json" }
  command:flag("-q --quiet", "Show no progress and no closing table.")
end

---@param options { file: string, threads: integer?, memory: integer?, quiet: boolean?, [string]: any }
---@return integer status
function run.execute(options)
  return script.run(options, function()
    settings.fix { threads = options.threads, memory = options.memory }
    require("tideway.session").resume = options.resume
    for _, path in ipairs(options.report) do
      require("tideway.cli.report").attach(path)
    end
    if options.log == "json" then
      require("tideway.cli.log").attach()
    elseif not options.quiet then
      local display = require "tideway.cli.display"
      require("tideway.run").watch(display.watcher())
      require("tideway.events").on("task_finished", display.task_finished)
      require("tideway.events").on("step_undone", display.step_undone)
    end
  end)
end

return run
