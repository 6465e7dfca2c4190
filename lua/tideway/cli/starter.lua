-- tideway init: starts a project that runs.
local errors = require "tideway.errors"
local script = require "tideway.cli.script"

local starter = {}

local PROJECT = [[
-- Parameters and connections that every script in this folder, or below it, shares.
return {
  params = { max_rejects = 100 },
  connections = {
    warehouse = { env = "WAREHOUSE_URL", default = "sqlite:warehouse.db" },
  },
}
]]

local LOAD = [[
-- Loads sales.csv into the warehouse, and sets bad rows aside. Try: tideway run load.lua --report run.html
local tw = require "tideway"

local params = tw.params { input = tw.here "sales.csv" }

tw.read_csv(params.input, { columns = { "Date date", "Qty int", "Price decimal(9,2)" } })
  :derive("Total = Qty * Price")
  :write_table(tw.connection "warehouse", "sales", { mode = "replace", create = true })

tw.rejects({ limit = params.max_rejects }):write_csv(tw.here "rejects.csv")
tw.run()
]]

local SALES = [[
Date,Product,Qty,Price
2026-01-05,Rope,3,12.50
2026-01-05,Anchor,1,149.00
2026-01-06,Lantern,two,24.90
2026-01-07,Rope,10,12.50
]]

---Settings that show lua-language-server where this installation keeps its annotations.
---@return string
local function editor_settings()
  local annotations = assert(package.searchpath("tideway.errors", package.path)):match "^(.*/)" .. "annotations"
  local quoted = annotations:gsub('[%c"\\]', function(byte) return ("\\u%04x"):format(byte:byte()) end)
  return ('{\n  "runtime.version": "LuaJIT",\n  "workspace.library": ["%s"]\n}\n'):format(quoted)
end

local function create(path, text)
  local only_if_new = "wx" ---@type any
  local file, problem = io.open(path, only_if_new)
  if not file then errors.throw { message = "cannot write " .. problem } end
  ---@cast file -nil
  local written, reason = file:write(text) ---@type any, string?
  if written then
    written, reason = file:close()
  end
  if written then return end
  os.remove(path)
  errors.throw { message = ("cannot write %s: %s"):format(path, reason) }
end

---@param command table
function starter.declare(command)
  command:summary "Start a project that runs."
  command:description "Writes a project file, a script and sample data into a folder. It overwrites nothing."
  command:epilog "Example: tideway init sales"
  command:argument("dir", "The folder, which is made if need be."):default "."
end

---@param options { dir: string }
---@return integer status
function starter.execute(options)
  return script.protect(function()
    local folder = options.dir:gsub("([^/])$", "%1/")
    local files = { ["tideway.project.lua"] = PROJECT, ["load.lua"] = LOAD, ["sales.csv"] = SALES }
    local names = require("tideway.names").sorted_keys(files)
    for _, name in ipairs(names) do
      if script.check_readable(folder .. name) then
        errors.throw { message = folder .. name .. " is already there, so nothing was written; name another folder" }
      end
    end
    require("tideway").fs.mkdir(options.dir)
    for _, name in ipairs(names) do
      create(folder .. name, files[name])
    end
    if not script.check_readable(folder .. ".luarc.json") then create(folder .. ".luarc.json", editor_settings()) end
    io.stdout:write(("Started a project in %s. Run it there with: tideway run load.lua\n"):format(folder))
  end)
end

return starter
