local keywords = require "tideway.adapters.odbc.keywords"

describe("an ODBC connection string", function()
  local function added(text) return assert(keywords.complete(text)):sub(#text + 2) end

  it("may be the name of a DSN", function() assert.equal("DSN=sales", (keywords.complete "sales")) end)

  it("asks for verified TLS to a remote server", function()
    assert.equal(
      "Encrypt=yes;TrustServerCertificate=no",
      added "Driver={ODBC Driver 18 for SQL Server};Server=tcp:db.invalid,1433"
    )
    assert.matches("SSLmode=verify-full", added "Driver=PostgreSQL Unicode;Server=localhost,db.invalid", 1, true)
    assert.matches("SSLVERIFY=1", added "Driver=MariaDB Unicode;Server=db.invalid")
    assert.equal("ClientCharset=UTF-8;Encryption=require", added "Driver=FreeTDS;Servername=warehouse")
  end)

  it("leaves loopback and the user's own choices alone", function()
    assert.equal("", added "Driver=ODBC Driver 18 for SQL Server;Server=tcp:127.0.0.1\\dw,1433")
    assert.equal("", added "Driver=ODBC Driver 18 for SQL Server;Server=db.invalid; encrypt = no")
    assert.equal("", added "Driver=FreeTDS;Server=db.invalid;Encryption=off;ClientCharset=CP1252")
  end)

  it("is refused where FreeTDS could not check the certificate", function()
    local complete, reason = keywords.complete "Driver=FreeTDS;Server=db.invalid"
    assert.is_nil(complete)
    assert.matches("ca file", reason)
  end)

  it("finds no keyword inside braces", function()
    local complete, secrets = keywords.complete "Driver=msodbcsql18;Server=db.invalid;PWD={a}};Encrypt=no}"
    assert.matches(";Encrypt=yes", complete)
    assert.same({ "a};Encrypt=no" }, secrets)
  end)

  it("is refused without being shown when it is malformed", function()
    for _, text in ipairs { "Pwd={hush", "Pwd=a;hush", "" } do
      local complete, reason = keywords.complete(text)
      assert.is_nil(complete)
      assert.not_matches("hush", reason)
    end
  end)
end)
