local support = require "spec.support"

describe("reading a URL", function()
  local folder = support.folder(before_each, after_each)
  local home, server, here, other, secure

  setup(function()
    local mktemp = assert(io.popen "mktemp -d -t tideway-http.XXXXXX")
    home = mktemp:read "*l"
    mktemp:close()
    server = assert(
      io.popen(
        ("H=%s; "):format(support.quote(home))
          .. [[
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=spec -days 2 \
        -addext subjectAltName=IP:127.0.0.1 -keyout "$H/key" -out "$H/cert" 2>"$H/errors"
      exec python3 spec/support/http_server.py "$H/log" "$H/cert" "$H/key" >"$H/ports" 2>>"$H/errors"]],
        "w"
      )
    )
    for _ = 1, 400 do
      here, other, secure = (support.read(home .. "/ports") or ""):match "(%d+) (%d+) (%d+)\n"
      if here then break end
      os.execute "sleep 0.05"
    end
    assert(here, support.read(home .. "/errors"))
    here, other, secure =
      "http://127.0.0.1:" .. here, "http://127.0.0.1:" .. other, "https://127.0.0.1:" .. secure
  end)
  teardown(function()
    server:close()
    os.execute("rm -rf " .. support.quote(home))
  end)
  before_each(function() os.remove(home .. "/log") end)

  local function url(site, query)
    local parts = {}
    for name, value in pairs(query or {}) do
      parts[#parts + 1] = name
        .. "="
        .. tostring(value):gsub("%W", function(c) return ("%%%02X"):format(c:byte()) end)
    end
    return site .. "/data?" .. table.concat(parts, "&")
  end
  local function reader(name, address, options)
    return ("tw.%s(%q, { %s })"):format(name, address, options or "")
  end
  local function read(...) return folder:csv(reader("read_csv", ...)) end
  local function fails(address, options, ...)
    return folder:fails(reader("read_csv", address, options) .. ':write_csv "out.csv"; tw.run()', ...)
  end
  local function requests() return support.read(home .. "/log") end
  local function count() return select(2, requests():gsub("\n", "")) end
  local function with_login(site) return (site:gsub("//", "//ann:pa%%40ss@")) end
  local function trusting() return ("ca_file = %q"):format(home .. "/cert") end
  local ONE, KEY = "a\n1\n", 'headers = { ["X-Key"] = "sesame" }'
  local TRUSTED, BARE = "GET Basic YW5uOnBhQHNz sesame - -\n", "GET - - - -\n"

  it("asks once, whether the body is plain, chunked or compressed", function()
    assert.equal(ONE, read(here .. "/a file é.csv"))
    assert.equal(ONE, read(url(here, { chunks = "whole" })))
    support.same_text(ONE .. ("1234567\n"):rep(500000), read(url(here, { gzip = 1, rows = 500000 })), "gzip")
    assert.equal(3, count())
  end)

  it("does not send loopback through a proxy", function()
    folder:script(reader("read_csv", url(here)) .. ':write_csv "-"; tw.run()')
    assert.equal(
      ONE,
      folder:shell(
        ("no_proxy= NO_PROXY= http_proxy=%s tideway run job.lua"):format((secure:gsub("https", "http")))
      ).stdout
    )
  end)

  it("sends a body, and refuses a header with a line break", function()
    read(url(here), "body = { n = 1 }")
    read(url(here), 'method = "post", body = "x", headers = { ["content-type"] = "text/plain" }')
    assert.is_nil(fails(url(here), 'headers = { A = "sesame\\r\\nB: 1" }', "line break"):find "sesame")
    assert.equal('POST - - application/json {"n": 1}\nPOST - - text/plain x\n', requests())
  end)

  it("fails on a response that is cut off, and publishes nothing", function()
    for _, query in ipairs { { short = 5 }, { chunks = "cut" }, { chunks = "bad" }, { gzip = "cut" } } do
      query.rows = 500000
      fails(url(here, query), "", here .. "/data")
      assert.is_nil(folder:read "out.csv")
    end
    assert.equal(4, count())
  end)

  it("gives an error's status and words, without secrets", function()
    local address = url(with_login(here), { status = 403, token = "t0ken" })
      .. "&body=%6Eo:%73esame,%70a@ss,%740ken"
    local message = fails(address, KEY, "status 403: ")
    for _, secret in ipairs { "sesame", "pa@ss", "pa%40ss", "t0ken" } do
      assert.is_nil(message:find(secret, 1, true), message)
    end
    fails(url(here, { status = 404 }), "", "status 404: a 1")
    assert.equal(2, count())
  end)

  it("tries again after failures that may pass", function()
    for _, status in ipairs { 408, 429, 500, 503 } do
      assert.equal(ONE, read(url(here, { status = status, times = 2, ["Retry-After"] = 0 })))
    end
    assert.equal(ONE, read(url(here, { drop = 1, times = 1 })))
    assert.equal(14, count())
    fails(url(here, { status = 502, ["Retry-After"] = 0 }), "retries = 1", "status 502", "tried 2 times")
  end)

  it("repeats a POST only when the server has turned it away", function()
    fails(url(here, { status = 500 }), 'body = "x"', "status 500")
    fails(url(here, { drop = 1 }), 'body = "x"', "cannot read")
    assert.equal(ONE, read(url(here, { status = 429, times = 1, ["Retry-After"] = 0, post = 1 }), 'body = "x"'))
    assert.equal(4, count())
  end)

  it("reads Retry-After as seconds or a date, up to a limit", function()
    fails(url(here, { status = 429, ["Retry-After"] = 301 }), "", "wait of 301 s", "300 s")
    fails(url(here, { status = 503, ["Retry-After"] = "Fri, 01 Jan 2100 00:00:00 GMT" }), "", "300 s")
    assert.equal(
      ONE,
      read(url(here, { status = 503, times = 1, ["Retry-After"] = "Sat, 01 Jan 2000 00:00:00 GMT" }))
    )
  end)

  it("times out on a stalled server, but not on a slow script", function()
    fails(url(here, { short = 5, stall = 60 }), "timeout = 0.2", "sent nothing for 0.2 s")
    folder:succeeds(reader("read_csv", url(here, { rows = 2000000 }), "timeout = 1") .. [[:discard()
      os.execute "sleep 1.2"; tw.run()]])
  end)

  it("heeds Ctrl-C while it waits in a run", function()
    folder:script(
      reader("read_csv", url(here, { rows = 2000000, short = 5, stall = 200 }), "timeout = 200")
        .. ':write_csv "out.csv"; tw.run()'
    )
    assert.equal(130, folder:shell("timeout --preserve-status -s INT 1 tideway run job.lua").status)
    assert.is_nil(folder:read "out.csv")
  end)

  it("verifies TLS, and does not leave it", function()
    fails(url(secure), "", "cannot trust", "ca_file")
    assert.equal(ONE, read(url(secure), trusting()))
    fails(url(secure, { status = 302, Location = url(here) }), trusting(), "not https")
    assert.equal(2, count())
  end)

  it("keeps credentials from another host on a redirect", function()
    read(
      url(with_login(here), { status = 302, Location = url(here, { status = 307, Location = url(other) }) }),
      KEY
    )
    assert.equal(TRUSTED .. TRUSTED .. BARE, requests())
    fails(url(here, { status = 307, Location = url(other) }), 'body = "x"', "body is not sent")
  end)

  it("refuses other schemes and endless redirects", function()
    fails(url(here, { status = 302, Location = "file://" .. home .. "/ports" }), "", "only http and https")
    fails(url(here, { status = 302, Location = "#again" }), "", "more than 10 times")
  end)

  it("follows Link headers, and keeps credentials from another host's page", function()
    local third = url(other, { body = '[{"a":3}]' })
    local second = url("", { body = '[{"a":2}]', gzip = 1, Link = ("<%s>; rel=next"):format(third) })
    local links = ('</x,y>; title="a\\"; rel=next, b"; rel="prev", <%s>; REL="last next"'):format(second)
    local first = url(with_login(here), { body = '\239\187\191[{"a":1}]', Link = links })
    assert.equal("a\n1\n2\n3\n", folder:csv(reader("read_json", first, 'next_page = "link", ' .. KEY)))
    assert.equal(TRUSTED .. TRUSTED .. BARE, requests())
  end)

  it("resolves references", function()
    local resolve = require("tideway.adapters.http.input").resolve
    assert.equal(here .. "/a/c?p=2", resolve(here .. "/a/b/x?p=1", "../c?p=2"))
    assert.equal(here .. "/a/b?p=2", resolve(here .. "/a/b?p=1", "?p=2"))
  end)
end)
