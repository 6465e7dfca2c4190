local pipeline = require "spec.support.random_pipeline"
local support = require "spec.support"

local FIRST, LAST = (os.getenv "SEEDS" or "1-8"):match "^(%d+)-(%d+)$"

local SETTINGS = {
  "threads = 8, block_size = 500",
  "threads = 1, block_size = 3000, memory = '64KB'",
  "threads = 3, block_size = 9000, memory = '300KB'",
}

describe("a random pipeline", function()
  local folder = support.folder(before_each, after_each)

  for seed = tonumber(FIRST), tonumber(LAST) do
    it("has counts that add up, and one output whatever the settings: seed " .. seed, function()
      pipeline.write_inputs(folder, support.lines)
      folder:shell "mkdir out"
      local script = pipeline.script(seed)
      local function outcome(settings)
        local counts = folder:succeeds(("tw.settings { %s }; %s"):format(settings, script))
        return counts .. folder:shell("tail -n +1 out/* && rm out/*").stdout
      end

      local expected = outcome "threads = 1"
      for _, settings in ipairs(SETTINGS) do
        support.same_text(expected, outcome(settings), settings)
      end
      folder:succeeds("tw.vars.audit = true; " .. script)
    end)
  end
end)
