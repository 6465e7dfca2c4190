-- Where the record that tw.records gave last came from, so that the rows a script source makes of it can name their
-- real file and line. `name` is nil while no file is being read.
---@type { name: string?, line: number? }
return { name = nil, line = nil }
