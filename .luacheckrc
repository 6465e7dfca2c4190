std = "luajit"
max_line_length = 120
self = false

files["spec"] = { std = "+busted" }
files["**/*.rules.lua"] = { read_globals = { "domain", "rule", "length_at_least", "does_not_contain" } }
