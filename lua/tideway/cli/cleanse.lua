-- tideway cleanse: checks a file against a rule file, with no script.
local errors = require "tideway.errors"
local input = require "tideway.cli.input"
local names = require "tideway.names"
local readable = require "tideway.readable"
local script = require "tideway.cli.script"

local cleanse = {}

---@class tideway.CleanseCommandOptions: tideway.FileArguments
---@field rules string
---@field output? string
---@field column string[]
---@field reject? string
---@field rejects? string

local STATUSES = { "Correct", "Corrected", "Unknown", "Suggested", "Invalid" }

---@param command table
function cleanse.declare(command)
  command:summary "Check and correct a file by a rule file."
  command:description "Writes the file as CSV with clean values and their statuses, and counts the statuses."
  command:epilog 'Example: tideway cleanse countries.lua orders.csv --column "ShipTo = Country" -o clean.csv'
  command:argument("rules", "The rule file."):convert(script.check_readable)
  command:option("-o --output", "The CSV file to write (default: standard output)."):argname "F"
  local columns = 'What to check: "Country" or "ShipTo = Country" (default: each column named like a domain).'
  input.list_option(command, "--column", columns, "PHRASE")
  command:option("--reject", "Leave out rows of this status or a worse one."):choices { unpack(STATUSES, 2) }
  command:option("--rejects", "Write the rows left out to this CSV file (implies --reject Invalid)."):argname "F"
  input.declare(command)
end

local function named_like_domains(stream, kb)
  local domains, is_domain, columns, found = kb:domain_names(), {}, names.of(stream:columns()), {}
  for _, domain in ipairs(domains) do
    is_domain[names.fold(domain)] = not kb:domain(domain).members
  end
  for _, column in ipairs(columns) do
    if is_domain[names.fold(column)] then found[#found + 1] = "[" .. column .. "]" end
  end
  if found[1] then return found end
  return errors.raise(
    'cleanse: no column is named like a domain. Pair them with --column "COLUMN = DOMAIN".\nColumns: %s\nDomains: %s',
    readable.escape(table.concat(columns, ", ")),
    readable.escape(table.concat(domains, ", "))
  )
end

local function counts_table(groups, rejected)
  local counts, rows = {}, { { "Status", "Rows" } }
  for _, group in ipairs(groups) do
    counts[group.Record_Status] = group.Rows
  end
  for i, status in ipairs(STATUSES) do
    rows[i + 1] = { status, readable.count(counts[status] or 0) }
  end
  rows[#rows + 1] = rejected and { "Rejected", readable.count(rejected) }
  return readable.grid(rows, { false, true })
end

---@param options tideway.CleanseCommandOptions
---@return integer status
function cleanse.execute(options)
  return input.protect(function()
    local tw = require "tideway"
    local kb, stream = tw.knowledge_base(options.rules), input.open(options)
    local columns = options.column[1] and options.column or named_like_domains(stream, kb)
    local reject = options.reject or options.rejects and "Invalid"
    local cleansed = stream:cleanse(kb, columns, { reject = reject })
    cleansed:write_csv(options.output or "-")
    if options.rejects then
      cleansed.errors:count("Rejected"):write_csv(options.rejects)
    elseif reject then
      cleansed.errors:count("Rejected"):discard()
    end
    local groups = cleansed:aggregate({ by = "Record_Status", "Rows = COUNT(*)" }):collect()
    io.stderr:write(counts_table(groups, reject and tw.vars.Rejected))
  end)
end

return cleanse
