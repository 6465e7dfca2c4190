local paging = require "tideway.adapters.json.paging"
local support = require "spec.support"

describe("next_page", function()
  local FIRST = "https://shop.test/v1/orders?page=1"
  local function page(envelope, opening)
    return { url = FIRST, name = "orders", envelope = envelope, opening = opening or "{}", has_records = opening ~= "" }
  end
  local function after(next_page, ...) return paging.follower(FIRST, next_page)(page(...)) end
  local function refuses(part, ...) support.contains(tostring(select(2, pcall(...))), part) end

  it("follows a path to a whole or a relative URL", function()
    for given, url in pairs {
      ["https:\\/\\/b.test/2"] = "https://b.test/2",
      ["//b.test/2"] = "https://b.test/2",
      ["/2"] = "https://shop.test/2",
      ["?page=2"] = "https://shop.test/v1/orders?page=2",
      ["orders?page=2"] = "https://shop.test/v1/orders?page=2",
    } do
      assert.equal(url, after("links.next", ('{"links":{"next":"%s"}}'):format(given)))
    end
    assert.is_nil(after("next", '{"next":null}'))
  end)

  it("gives a function the response, until a page is empty", function()
    local function build(number, response) return ("?n=%d&after=%s"):format(number, response.last) end
    assert.equal(
      "https://shop.test/v1/orders?n=1&after=12345678901234567891",
      after(build, '{"last":12345678901234567891}')
    )
    assert.is_nil(after(build, '{"last":1}', ""))
  end)

  it("refuses a wrong path, a cursor and a repeat", function()
    refuses('has no "nxt"', after, "nxt", '{"next":"/2"}')
    refuses("cursor", after, "next", '{"next":"abc"}')
    refuses("repeats a page", after, "next", '{"next":"?page=1"}')
    local follow = paging.follower(FIRST, "next")
    follow(page '{"next":"/2"}')
    refuses("repeats the one before", follow, page '{"next":"/3"}')
  end)
end)
