-- A rule file: its text, the environment that it runs in, and the lines that its mistakes are on.
local C = require "tideway.c"
local conditions = require "tideway.knowledge.conditions"
local errors = require "tideway.errors"
local ffi = require "ffi"
local names = require "tideway.names"
local options = require "tideway.options"

ffi.cdef "char *realpath(const char *path, char *resolved);"

---@class tideway.RuleFile
---@field name string
---@field source string
---@field identity? string the same for all paths to one file
local RuleFile = {}
RuleFile.__index = RuleFile

local VERSION, PATH_ROOM = 1, 4096
local FUNCTIONS = "assert error ipairs next pairs pcall select tostring type unpack"
local CONSTRUCTORS = { date = "moment", time = "moment", timestamp = "moment", decimal = "decimal" }

---@param source string
---@return tideway.RuleFile
function RuleFile.inline(source) return setmetatable({ name = "rules", source = source }, RuleFile) end

---@param path string
---@return tideway.RuleFile
function RuleFile.read(path)
  local file, problem = io.open(options.value("the rule file", "path", path), "rb")
  if not file then return errors.raise("cannot read the rule file %s", problem) end
  local source, reason = file:read "*a"
  file:close()
  if not source then errors.raise("cannot read the rule file %s: %s", path, reason) end
  local resolved = ffi.new("char[?]", PATH_ROOM)
  local identity = ffi.C.realpath(path, resolved) ~= nil and ffi.string(resolved) or path
  return setmetatable({ name = path, source = source, identity = identity }, RuleFile)
end

---@param path string
---@return string
function RuleFile:beside(path) return (path:find "^/" and "" or self.name:match "^.*/" or "./") .. path end

local function line_at(source, at) return select(2, source:sub(1, at):gsub("\n", "")) + 1 end

---The first line that holds a value or key, from the running definition on; or else that definition's line.
---@param wanted? string
---@return string?
function RuleFile:where_is(wanted)
  local where, line = errors.where(), 0
  local first = tonumber((where or ""):match ":(%d+)$")
  if not (wanted and first) then return where end
  local literal = wanted:gsub("%p", "%%%0")
  for written in self.source:gmatch "([^\n]*)\n?" do
    line = line + 1
    if line > first and written:find "^%s*domain%s*[\"'(]" then break end
    if
      line >= first and (written:find("[\"']" .. literal .. "[\"']") or written:find("%f[%w_]" .. literal .. "%s*="))
    then
      return self.name .. ":" .. line
    end
  end
  return where
end

---Like options.check, but a mistake is on the line of its option.
---@param what string
---@param kinds tideway.OptionKinds
---@param given any
---@return table
function RuleFile:options(what, kinds, given)
  local ok, checked = pcall(options.check, what, kinds, given)
  if ok then return checked end
  local option = tostring(checked):match 'no option "(.-)"' or tostring(checked):match ": ([%w_]+) must be"
  return errors.at(self:where_is(option), options.check, what, kinds, given)
end

local function version(number)
  if options.value("version", "positive", number) > VERSION then
    errors.raise("the rule file is of version %d, and this Tideway reads version %d; upgrade it", number, VERSION)
  end
end

local function environment_with(words)
  local environment = { version = version } ---@type table<string, any>
  for name in FUNCTIONS:gmatch "%S+" do
    environment[name] = _G[name]
  end
  environment.tonumber = require "tideway.value.tonumber"
  for name, library in pairs { string = string, table = table, math = math } do
    environment[name] = {}
    for key, member in pairs(library) do
      environment[name][key] = member
    end
  end
  for name, module in pairs(CONSTRUCTORS) do
    environment[name] = function(...) return require("tideway.value." .. module)[name](...) end
  end
  for _, set in ipairs { conditions.words, words } do
    for name, word in pairs(set) do
      environment[name] = word
    end
  end
  return setmetatable(environment, {
    __index = function(_, name)
      local advice = names.advice(name, names.sorted_keys(environment), "names")
      if _G[name] ~= nil then advice = "A rule file cannot reach outside itself." end
      errors.raise("unknown name %s. %s", errors.quote(name), advice)
    end,
  })
end

---Runs the file, with `words` among its globals.
---@param words table<string, function>
function RuleFile:run(words)
  local valid = tonumber(C.tw_utf8_valid_size(self.source, #self.source))
  if valid < #self.source then
    errors.throw {
      where = self.name .. ":" .. line_at(self.source, valid),
      message = "not UTF-8; save the file as UTF-8",
    }
  end
  local chunk, problem = load(self.source, "@" .. self.name, "t", environment_with(words))
  local ok = false
  if chunk then
    ok, problem = pcall(chunk)
  end
  if ok then return end
  if errors.is(problem) then error(problem) end
  local line, cause = tostring(problem):match "^.-:(%d+): (.*)$"
  errors.throw { where = self.name .. (line and ":" .. line or ""), message = cause or tostring(problem) }
end

return RuleFile
