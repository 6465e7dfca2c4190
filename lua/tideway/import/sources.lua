-- The files that an import reads: packages, .conmgr files and Project.params, from files, folders and .ispac archives.
local errors = require "tideway.errors"
local ffi = require "ffi"
local glob = require "tideway.glob"

ffi.cdef [[
void *zip_open(const char *path, int flags, int *error);
int64_t zip_get_num_entries(void *archive, uint32_t flags);
const char *zip_get_name(void *archive, uint64_t index, uint32_t flags);
void *zip_fopen_index(void *archive, uint64_t index, uint32_t flags);
int64_t zip_fread(void *file, void *bytes, uint64_t size);
int zip_fclose(void *file);
void zip_discard(void *archive);
]]

local sources = {}

local MOST_MEGABYTES, DEEPEST, CHUNK, READ_ONLY = 128, 12, 65536, 16
local KINDS = { dtsx = true, conmgr = true, params = true }

---@class tideway.ImportSource
---@field path string for messages
---@field folder string files of one folder belong together
---@field name string less its extension
---@field kind "dtsx"|"conmgr"|"params"
---@field read fun(): string

local function fail(path, reason) errors.throw { message = ("%s: %s"):format(path, reason) } end

local function gather(path, next_piece)
  local pieces = {}
  for piece in next_piece do
    pieces[#pieces + 1] = piece
    if #pieces * CHUNK > MOST_MEGABYTES * 2 ^ 20 then fail(path, ("it is over %d MB"):format(MOST_MEGABYTES)) end
  end
  return table.concat(pieces)
end

local function read_file(path)
  local file, problem = io.open(path, "rb")
  if not file then return errors.throw { message = "cannot read " .. problem } end
  local text = gather(path, function() return file:read(CHUNK) end)
  file:close()
  return text
end

local function add(found, path, read)
  local folder, name, kind = path:match "^(.-)([^/]+)%.(%a+)$"
  if not kind or not KINDS[kind:lower()] then return end
  found[#found + 1] = { path = path, folder = folder, name = name, kind = kind:lower(), read = read }
end

local function add_archive(found, path)
  local zip = require "tideway.plugin" "excel" -- which links libzip
  local archive = zip.zip_open(path, READ_ONLY, nil)
  if archive == nil then fail(path, "it is not an .ispac archive, or is damaged") end
  archive = ffi.gc(archive --[[@as ffi.cdata*]], zip.zip_discard)
  for index = 0, tonumber(zip.zip_get_num_entries(archive, 0)) - 1 do
    local name = zip.zip_get_name(archive, index, 0)
    name = name ~= nil and ffi.string(name) or ""
    local entry = path .. "/" .. name:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end)
    add(found, entry, function()
      local file, bytes = zip.zip_fopen_index(archive, index, 0), ffi.new("char[?]", CHUNK)
      if file == nil then fail(entry, "it is encrypted or damaged") end
      local text = gather(entry, function()
        local size = zip.zip_fread(file, bytes, CHUNK)
        if size < 0 then fail(entry, "it is damaged") end
        return size > 0 and ffi.string(bytes, size) or nil
      end)
      zip.zip_fclose(file)
      return text
    end)
  end
end

local function add_file(found, path)
  add(found, path, function() return read_file(path) end)
end

local function files_of(folder, depth) return glob.files(glob.literal(folder) .. ("*/"):rep(depth) .. "*") end

local function add_folder(found, folder)
  for depth = 0, DEEPEST do
    for _, path in ipairs(files_of(folder, depth)) do
      local below = "/" .. path:sub(#folder + 1)
      if not below:find "/obj/" and not below:find "/bin/" then add_file(found, path) end -- Visual Studio's copies
    end
  end
end

---@param path string a package, a folder or an .ispac
---@return tideway.ImportSource[]
function sources.of(path)
  local found, exists = {}, require("tideway").fs.exists
  if exists(path .. "/.") then
    add_folder(found, (path:gsub("/*$", "/", 1)))
  elseif path:lower():find "%.ispac$" then
    add_archive(found, path)
  else
    for _, beside in ipairs(files_of(path:match "^.*/" or "", 0)) do
      if not beside:lower():find "%.dtsx$" then add_file(found, beside) end
    end
    add_file(found, path)
  end
  return found
end

return sources
