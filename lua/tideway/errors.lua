-- Tideway's error value, and the wording that all errors share.
local errors = {}

---@class tideway.Error
---@field message string the whole text, starting with the script line
---@field where? string script file and line
---@field step? string
---@field source? string
---@field line? integer
---@field column? string
---@field value? string
---@field reason? string
---@field report? tideway.Report
---@field wrong_call? boolean the command line is at fault, not the run
local Error = {}

-- Scripts treat what pcall gives them as text, so an error joins and matches like its message.
function Error.__tostring(self) return self.message end
function Error.__concat(a, b) return tostring(a) .. tostring(b) end
function Error.__index(_, name)
  local method = string[name]
  return method and function(self, ...) return method(self.message, ...) end
end

local OWN_FOLDER = debug.getinfo(1, "S").source:match "^(.*/)"
local TRACEBACK_DEPTH, DEEPEST_SEARCH = 20, 200

---@type fun()[]
local observers = {}

---Calls `observer` whenever an error is raised.
---@param observer fun()
function errors.observe(observer) observers[#observers + 1] = observer end

---The innermost function on the stack that is the user's.
---@return debuginfo?
function errors.caller()
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sl")
    if not frame then return nil end
    if frame.currentline > 0 and frame.source:sub(1, #OWN_FOLDER) ~= OWN_FOLDER and frame.source ~= "=tideway" then
      return frame
    end
  end
end

---The calls that are under way in the user's own files, innermost first.
---@return string
function errors.traceback()
  local lines = {}
  for level = 2, DEEPEST_SEARCH do
    local frame = debug.getinfo(level, "Sln")
    if not frame or #lines == TRACEBACK_DEPTH then break end
    if frame.source:find "^@" and frame.source:sub(1, #OWN_FOLDER) ~= OWN_FOLDER then
      -- Lua knows a function by its caller's name for it, and ours would mean nothing to the user.
      local caller = debug.getinfo(level + 1, "S")
      local name = caller and caller.source:sub(1, #OWN_FOLDER) ~= OWN_FOLDER and frame.name
      local place = frame.what == "main" and "the script" or name and "function " .. name or "a function"
      lines[#lines + 1] = ("\n  %s:%d: in %s"):format(frame.source:sub(2), frame.currentline, place)
    end
  end
  return #lines > 0 and "\nstack traceback:" .. table.concat(lines) or ""
end

---For xpcall: adds the traceback to a plain Lua error, once.
---@param problem any
---@return any
function errors.with_traceback(problem)
  if type(problem) ~= "string" or problem:find("\nstack traceback:", 1, true) then return problem end
  return problem .. errors.traceback()
end

---@type string?
local pinned

---Calls `action`, whose mistakes belong to the script line `where` and not to the one that is running.
---@param where string?
---@param action function
---@param ... any
---@return any
function errors.at(where, action, ...)
  local outer = pinned
  pinned = where
  local ok, result = pcall(action, ...)
  pinned = outer
  if not ok then error(result, 0) end
  return result
end

---The user's file and line, as "job.lua:12".
---@return string?
function errors.where()
  if pinned then return pinned end
  local frame = errors.caller()
  return frame and (frame.source:match "^@(.*)" or frame.short_src) .. ":" .. frame.currentline
end

---@param value any
---@return boolean
function errors.is(value) return getmetatable(value) == Error end

---Raises an error from its fields. `where` goes in front of the message.
---@param fields tideway.Error
---@return any # never
function errors.throw(fields)
  if fields.where then fields.message = fields.where .. ": " .. fields.message end
  for _, observer in ipairs(observers) do
    observer()
  end
  error(setmetatable(fields, Error))
end

---Raises a mistake in the script, at the script line that is running.
---@param format string
---@param ... any
---@return any # never
function errors.raise(format, ...)
  return errors.throw { where = errors.where(), message = select("#", ...) > 0 and format:format(...) or format }
end

---Text in double quotes, with line breaks and other control characters made visible.
---@param text string
---@return string
function errors.quote(text)
  local escapes = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }
  return '"' .. text:gsub("%c", function(c) return escapes[c] or ("\\x%02X"):format(c:byte()) end) .. '"'
end

return errors
