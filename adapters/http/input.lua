-- Opens a URL as an input: follows redirects, tries again, and decides who sees the credentials.
local ffi = require "ffi"
local C = require "tideway.c"
local H = require "tideway.plugin" "http"
local errors = require "tideway.errors"
local Request = require "tideway.adapters.http.request"
local Url = require "tideway.adapters.http.url"

local http = {}

local MOST_REDIRECTS, FIRST_WAIT, LONGEST_BACKOFF, LONGEST_WAIT = 10, 0.5, 30, 300
local BODY_SEARCHED, BODY_SHOWN = 16384, 300
local REDIRECTS = { [301] = true, [302] = true, [303] = true, [307] = true, [308] = true }
local REPEATABLE = { GET = true, PUT = true, DELETE = true, OPTIONS = true }

-- Where each input came from and what it links to, by the input's address, until next_link is asked.
local responses = {}

local function address(input) return tonumber(ffi.cast("uintptr_t", input)) or 0 end

local function fail(step, problem) errors.raise("%s: %s", step, ffi.string(problem.reason)) end
local function close(exchange) H.tw_http_close(ffi.gc(exchange, nil)) end

local function parse(step, what, reference, base)
  local url, fault = Url.parse(reference, base)
  return url or errors.raise("%s: cannot use %s: %s", step, what, fault)
end

local function header(exchange, name)
  local values = {}
  while true do
    local value = H.tw_http_header(exchange, name, #values)
    if value == nil then return values[1] and table.concat(values, ", "), values[1] end
    values[#values + 1] = ffi.string(value)
  end
end

local function new_exchange(call, problem)
  local request, url = call.request, call.url
  local login = url.login or call.is_trusted and call.first.login
  local exchange = H.tw_http_new(
    ffi.new("tw_http_request", {
      name = url.name,
      url = url.url,
      method = request.method,
      login = login and Url.unescape(login) or nil,
      ca_file = request.ca_file,
      body = request.body,
      body_size = #(request.body or ""),
      timeout = request.timeout,
      avoids_proxy = url.is_loopback,
    }),
    problem
  )
  if exchange == nil then fail(call.step, problem) end
  ffi.gc(exchange --[[@as ffi.cdata*]], H.tw_http_close)
  for _, line in ipairs(Request.header_lines(request, call.is_trusted)) do
    if not H.tw_http_add_header(exchange, line, problem) then fail(call.step, problem) end
  end
  return exchange
end

-- Takes the exchange over. A gzip file may have been gzipped again for the journey.
local function body_of(exchange, problem)
  return C.tw_input_gunzip(C.tw_input_gunzip(H.tw_http_body(ffi.gc(exchange, nil), problem), problem), problem)
end

local function refusal(call, exchange, status)
  local problem, opening = ffi.new "tw_error", ffi.new "tw_text" --[[@as table]]
  local input, text = body_of(exchange, problem), ""
  if input ~= nil then
    if C.tw_input_peek(input, BODY_SEARCHED, opening, problem) then text = ffi.string(opening.bytes, opening.size) end
    C.tw_input_close(input)
  end
  text = Request.redact(text, call.request, { call.first, call.url }):gsub("[%s%c]+", " "):match "^ ?(.-) ?$"
  if #text > BODY_SHOWN then text = text:sub(1, BODY_SHOWN):gsub("[\192-\255][\128-\191]*$", "") .. "..." end
  local message = ("%s answered with status %d%s"):format(call.url.name, status, text ~= "" and ": " .. text or "")
  if call.is_trusted or (status ~= 401 and status ~= 403) then return message end
  return ("%s\nHeaders and credentials are sent only to %s."):format(message, call.first.origin)
end

local function asked_wait(exchange)
  local _, value = header(exchange, "Retry-After")
  if not value or value:find "^[%d.]+$" then return tonumber(value) end
  -- The server's own clock, where it shows it, is the one that the date refers to.
  local date, now = H.tw_http_date(value), H.tw_http_date(header(exchange, "Date") or "")
  return date >= 0 and math.max(date - (now >= 0 and now or os.time()), 0) or nil
end

local function may_pass(method, outcome, status)
  if outcome == H.TW_HTTP_FAILED then return false end
  if status == 429 or status == 503 then return true end
  return REPEATABLE[method] and (status == 408 or status >= 500 or status < 300 and outcome ~= H.TW_HTTP_ANSWERED)
end

-- Asks until the answer is a success or a redirect.
local function ask(call)
  local problem = ffi.new "tw_error"
  for try = 1, math.huge do
    local exchange = new_exchange(call, problem)
    local outcome, status = H.tw_http_send(exchange, problem), H.tw_http_status(exchange)
    local is_success = outcome == H.TW_HTTP_ANSWERED and status >= 200 and status < 300
    if is_success or REDIRECTS[status] and header(exchange, "Location") then return exchange, status end
    local wait = asked_wait(exchange) or math.min(FIRST_WAIT * 2 ^ (try - 1), LONGEST_BACKOFF)
    local is_retried = try <= call.request.retries and may_pass(call.request.method, outcome, status)
    if not is_retried or wait > LONGEST_WAIT then
      if status < 300 then close(exchange) end
      local message = status < 300 and ffi.string(problem.reason) or refusal(call, exchange, status)
      local note = is_retried and ("\nIt asks for a wait of %.0f s, and the limit is %d s."):format(wait, LONGEST_WAIT)
        or try > 1 and ("\nIt was tried %d times; `retries` allows more."):format(try)
      errors.raise("%s: %s%s", call.step, message, note or "")
    end
    close(exchange)
    if not H.tw_http_sleep(wait, problem) then fail(call.step, problem) end
  end
end

-- Moves on to a URL that a server has named.
local function move(call, url)
  if call.url.is_secure and not url.is_secure then
    errors.raise("%s: %s leads to %s, which is not https", call.step, call.url.name, url.name)
  end
  call.is_trusted = call.is_trusted and url.origin == call.first.origin
  if not call.is_trusted and (call.request.body or "") ~= "" then
    errors.raise("%s: %s leads to %s, and the body is not sent to another host", call.step, call.url.name, url.name)
  end
  call.url = url
end

local function accept(call, exchange, checked, is_later_page)
  local encoding = (header(exchange, "Content-Encoding") or ""):lower()
  if encoding:find "deflate" or encoding:find "%f[%a]br%f[%A]" or encoding:find "zstd" or encoding:find "compress" then
    close(exchange)
    errors.raise(
      "%s: %s is compressed with %s, and only gzip is read",
      call.step,
      call.url.name,
      errors.quote(encoding)
    )
  end
  local response = { step = call.step, url = call.url, links = header(exchange, "Link") }
  local problem = ffi.new "tw_error"
  local input = body_of(exchange, problem)
  -- Input.open applies `encoding` to a first page. Otherwise it is left nothing to do, and so returns this same input.
  if is_later_page or not checked.encoding then
    local name = checked.encoding and require("tideway.encoding").name(call.step, checked.encoding)
    input = C.tw_input_decode(input, name ~= "UTF-8" and name or nil, problem)
  end
  if input == nil then fail(call.step, problem) end
  responses[address(input)] = response
  return ffi.gc(input, C.tw_input_close)
end

---@param step string the call that reads it, for errors
---@param url string
---@param checked table<string, any> the call's options
---@param first_url? string the user's own URL, when `url` is a later page
---@return any tw_input closed when it is collected
function http.open(step, url, checked, first_url)
  local first = parse(step, "the URL", first_url or url)
  local request = Request.new(step, checked)
  if checked.next_page == "link" and (checked.encoding or checked.skip_last) then
    errors.raise('%s: next_page = "link" cannot be used with encoding or skip_last', step)
  end
  local call = { step = step, request = request, first = first, url = first, is_trusted = true }
  if first_url then move(call, parse(step, "the next page's URL", url)) end
  for _ = 0, MOST_REDIRECTS do
    local exchange, status = ask(call)
    if not REDIRECTS[status] then return accept(call, exchange, checked, first_url ~= nil) end
    local _, location = header(exchange, "Location")
    close(exchange)
    if status == 303 or status < 303 and request.method == "POST" then
      request.method, request.body = "GET", nil
    end
    move(call, parse(step, "the redirect from " .. call.url.name, location, call.url))
  end
  return errors.raise("%s: %s redirects more than %d times", step, first.name, MOST_REDIRECTS)
end

---The URL that the response's Link header gives as next.
---@param input any tw_input, as `open` returned it
---@return string?
function http.next_link(input)
  local response = responses[address(input)]
  responses[address(input)] = nil
  local link = response.links and Url.next_in(response.links)
  return link and parse(response.step, "the next link of " .. response.url.name, link, response.url).url
end

---A reference made absolute, without user and password.
---@param base string
---@param relative string
---@return string
function http.resolve(base, relative) return parse("HTTP", "the link", relative, parse("HTTP", "the URL", base)).url end

return http
