-- Finds the page after each page of a paged HTTP source.
local errors = require "tideway.errors"
local paths = require "tideway.adapters.json.paths"
local values = require "tideway.adapters.json.values"
local Input = require "tideway.input"

local paging = {}

-- Makes a reference absolute. A bare word is more likely a cursor than a file name.
local function absolute(reference, base)
  if Input.is_url(reference) or reference:find "^[^:]*[/?.]" then
    return require("tideway.adapters.http.input").resolve(base, reference)
  end
end

-- A slip in the path would end the source after one page, unnoticed.
local function check_path(page, next_page)
  local text = page.envelope
  for _, step in ipairs(paths.parse(next_page)) do
    text = text and values.members(text)[step]
  end
  if text then return end
  errors.raise(
    "read_json: next_page: the first page of %s has no %s\nIf a lone page leaves it out, use a function.",
    page.name,
    errors.quote(next_page)
  )
end

local function wanted_after(page, next_page, number)
  if next_page == "link" then return require("tideway.adapters.http.input").next_link(page.input) end
  local value = page.envelope and values.decode(page.envelope)
  if type(next_page) == "function" then return page.has_records and next_page(number, value) end
  for _, step in ipairs(paths.parse(next_page)) do
    if type(value) ~= "table" then return nil end
    value = value[step]
  end
  return value
end

---Returns a function that takes each page, once it has been read, and gives the next one's URL or nil.
---@param first_url string
---@param next_page string|fun(number: integer, response: any): string?
---@return fun(page: table): string?
function paging.follower(first_url, next_page)
  local seen, number, previous = { [first_url] = true }, 0, nil
  return function(page)
    number = number + 1
    if page.has_records and page.opening == previous then
      errors.raise("read_json: page %d of %s repeats the one before; check next_page", number, Input.name(page.url))
    end
    previous = page.opening
    if number == 1 and type(next_page) == "string" and next_page ~= "link" then check_path(page, next_page) end
    local wanted = wanted_after(page, next_page, number)
    if not wanted or wanted == "" then return nil end
    local url = type(wanted) == "string" and absolute(wanted, page.url)
    if not url then
      errors.raise(
        "read_json: after page %d, next_page gives no URL. To build one from a cursor, use a function.",
        number
      )
    elseif seen[url] then
      errors.raise("read_json: after page %d, next_page repeats a page of %s", number, Input.name(url))
    end
    ---@cast url string
    seen[url] = true
    return url
  end
end

return paging
