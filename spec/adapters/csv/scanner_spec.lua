local support = require "spec.support"

local BLOCK_SIZES = "{ 1, 2, 7, 31, 63, 64, 65, 127, 128, 200, 1000, 4096, 262144 }"
local PIECES =
  { "a", "bc", " ", "1", ",", '"', '""', "\n", "\r\n", "\r", "é", "日本", "\t", ("x"):rep(61), '",', ',"' }

local function random_text()
  local pieces = {}
  for i = 1, math.random(0, math.random(20) == 1 and 60 or 4) do
    pieces[i] = PIECES[math.random(#PIECES)]
  end
  return table.concat(pieces)
end

-- A quote inside an unquoted field is plain text, and is what throws a scanner that only counts quotes.
local function random_field(bare_quotes)
  local text = random_text()
  local needs_quotes = text:find '^"' or text:find "[,\r\n]" or (not bare_quotes and text:find '"')
  if needs_quotes or math.random(4) == 1 then return '"' .. text:gsub('"', '""') .. '"' end
  return text
end

local function random_file(seed)
  math.randomseed(seed)
  local width, bare_quotes = math.random(2, 9), seed % 2 == 0
  local line_ends = ({ { "\n" }, { "\r\n" }, { "\n", "\r\n" } })[seed % 3 + 1]
  local lines, count = {}, math.random(50, 200)
  for line = 0, count do
    local fields = {}
    for i = 1, width do
      fields[i] = line == 0 and "c" .. i or random_field(bare_quotes)
    end
    if line > 0 then fields[math.random(width)] = tostring(line) end
    local is_cut_short = line == count and math.random(2) == 1
    lines[line + 1] = table.concat(fields, ",") .. (is_cut_short and "" or line_ends[math.random(#line_ends)])
  end
  return table.concat(lines)
end

describe("the CSV scanner", function()
  local folder = support.folder(before_each, after_each)

  for seed = 1, 18 do
    it("agrees with libcsv at every block size, seed " .. seed, function()
      folder:write("in.csv", random_file(seed))
      local reference = folder:shell(support.quote(support.build .. "/spec/libcsv_fields") .. " < in.csv")
      assert.equal(0, reference.status, reference.stderr)

      local names = folder:succeeds([[
        local function hex(byte) return ("%02x"):format(byte:byte()) end
        for _, portable in ipairs { false, true } do
          for _, size in ipairs ]] .. BLOCK_SIZES .. [[ do
            tw.settings { block_size = size, portable = portable, threads = 3 }
            local name = (portable and "portable-" or "vector-") .. size
            local file, stream = assert(io.open(name, "w")), tw.read_csv "in.csv"
            local columns = stream:columns()
            for _, row in ipairs(stream:collect()) do
              for _, column in ipairs(columns) do
                local text = row[column.name]
                file:write(text and "[" .. text:gsub(".", hex) .. "]" or "null")
              end
              file:write "\n"
            end
            file:close()
            print(name)
          end
        end]])

      local records = reference.stdout:match "\n(.*)"
      support.contains(names, "vector-1\n", "portable-262144\n")
      for name in names:gmatch "%S+" do
        support.same_text(records, folder:read(name), name)
      end
    end)
  end

  it("counts the line breaks inside fields, wherever the blocks are cut", function()
    local record = '1,"a\n\n""b"",\r\n' .. ("x"):rep(200) .. '\n"\n2,plain\n3,"c\nd"\n' -- eight lines
    folder:write("in.csv", "n,text\n" .. record:rep(50) .. "bad,last\n")
    for _, size in ipairs { 7, 64, 300, 1000, 262144 } do
      local job = 'tw.settings { block_size = %d } tw.read_csv("in.csv", { columns = "n int" }):collect()'
      support.contains(folder:fails(job:format(size)), "line 402")
    end
  end)
end)
