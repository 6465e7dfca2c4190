-- Adds each account's balance after every transaction. The sums are exact decimals.
local tw = require "tideway"

local balances = {}

tw.read_csv("transactions.csv", { columns = { "Date date", "Amount decimal(12,2)" } })
  :sort("Date")
  :script({
    add = "Balance decimal(14,2)",
    row = function(row)
      balances[row.Account] = (balances[row.Account] or 0) + row.Amount
      row.Balance = balances[row.Account]
    end,
  })
  :write_csv "out/balances.csv"
tw.run()
