-- What an imported Execute Process task does.
local errors = require "tideway.errors"
local session = require "tideway.session"
local tw = require "tideway"

local process = {}

---A command line's words, by the rules of Windows: only double quotes group, and a backslash escapes only them.
local function split(line)
  local words, word, is_quoted, at = {}, nil, false, 1
  while at <= #line do
    local slashes, character, after = line:match("^(\\*)(.?)()", at)
    if character == '"' then
      local is_doubled = is_quoted and #slashes % 2 == 0 and line:sub(after, after) == '"'
      local is_literal = is_doubled or #slashes % 2 == 1
      word = (word or "") .. slashes:sub(1, math.floor(#slashes / 2)) .. (is_literal and '"' or "")
      is_quoted, after = is_quoted == is_literal, after + (is_doubled and 1 or 0)
    elseif character:find "%s" and not is_quoted then
      words[#words + 1], word = slashes ~= "" and (word or "") .. slashes or word, nil
    else
      word = (word or "") .. slashes .. character
    end
    at = after
  end
  words[#words + 1] = word
  return words
end

---@param program string a Windows path stands for the program of that name on the PATH, less .exe
---@param line string its arguments
---@param given? { folder: string?, timeout: number?, capture: boolean?, success: integer|"any"? }
---@return tideway.ExecResult
function process.execute_process(program, line, given)
  given = given or {}
  local command, success = split(line), given.success or 0
  table.insert(command, 1, (program:gsub('^"(.*)"$', "%1"):match("[^\\]*$"):gsub("%.[Ee][Xx][Ee]$", "")))
  local result = tw.exec(command, {
    folder = given.folder,
    timeout = given.timeout ~= 0 and given.timeout or nil,
    capture = given.capture,
    allow = success == "any" or { success },
  })
  if success ~= "any" and result.status ~= success and not session.rehearsal then
    errors.raise("%s ended with status %d, but %d means success", command[1], result.status, success)
  end
  return result
end

return process
