local support = require "spec.support"

local function copy_example(folder, name)
  local source = support.quote(require("lfs").currentdir() .. "/examples/" .. name)
  assert.equal(0, folder:shell("cp -R " .. source .. "/. . && rm -rf out && mkdir out").status)
end

describe("the example", function()
  local folder = support.folder(before_each, after_each)

  for _, name in ipairs(support.list "examples") do
    it(name .. " writes what it is expected to", function()
      copy_example(folder, name)
      local result = folder:shell "tideway run pipeline.lua && diff -r expected out"
      assert.equal(0, result.status, result.stderr .. result.stdout)
    end)
  end
end)

local function table_as_csv(markdown)
  local lines = {}
  for line in markdown:gmatch "|([^\n]*)\n" do
    local cells = {}
    for cell in line:gmatch " *(.-) *|" do
      cells[#cells + 1] = cell:find '[,"]' and '"' .. cell:gsub('"', '""') .. '"' or cell
    end
    if not line:find "^[-:| ]+$" then lines[#lines + 1] = table.concat(cells, ",") .. "\n" end
  end
  return table.concat(lines)
end

-- A Lua block that requires tideway is a whole script, and runs among the files of the sales example. A table right
-- below it is what it writes to standard output.
describe("the script in", function()
  local folder = support.folder(before_each, after_each)

  local pages = { "README.md" }
  for _, name in ipairs(support.list "docs") do pages[#pages + 1] = name:find "%.md$" and "docs/" .. name or nil end

  for _, page in ipairs(pages) do
    local text = support.read(page) .. "\n"
    for start, source, after in text:gmatch "()```lua\n(.-)```\n()" do
      if source:find 'require "tideway"' then
        local line = select(2, text:sub(1, start):gsub("\n", "")) + 1
        it(("%s, line %d, runs"):format(page, line), function()
          copy_example(folder, "sales")
          local output, shown = folder:succeeds(source), text:match("^\n(|.-\n)\n", after)
          if shown then assert.equal(table_as_csv(shown), output) end
        end)
      end
    end
  end
end)
