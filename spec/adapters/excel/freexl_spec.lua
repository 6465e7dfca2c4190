-- freexl is the reference for what it reads well: numbers, short text, and dates before 2100.
local support = require "spec.support"
local xls = require "spec.support.xls"

local cell, record, u16, u32 = xls.cell, xls.record, xls.u16, xls.u32
local random = math.random

local WIDTH, STRINGS, DATE_STYLE = 5, 40, 1

---BIFF8 text in Latin-1, or Cyrillic in UTF-16.
local function text()
  local is_wide, letters = random(2) == 1, {}
  for i = 1, random(30) do
    letters[i] = is_wide and u16(random(0x410, 0x44F)) or string.char(random(2) == 1 and random(97, 122) or 0xE9)
  end
  return u16(#letters) .. (is_wide and "\1" or "\0") .. table.concat(letters)
end

---A whole number or a number of hundredths, packed into four bytes.
local function packed() return u32(random(-1e6, 1e6) * 4 % 2 ^ 32 + random(2, 3)) end

local CELLS = {
  function(row, column) return xls.number(row, column, random(-1e9, 1e9) / 1000) end,
  function(row, column) return xls.number(row, column, random(61, 70000), DATE_STYLE) end,
  function(row, column) return cell(0x27E, row, column, 0, packed()) end,
  function(row, column) return cell(0x204, row, column, 0, text()) end,
  function(row, column) return cell(0xFD, row, column, 0, u32(random(0, STRINGS - 1))) end,
  function() return "" end,
}

local function sheet(height)
  local records = { record(0x200, u32(0, height), u16(0, WIDTH, 0)) }
  for row = 0, height - 1 do
    records[#records + 1] = record(0xBD, u16(row, 0, 0), packed(), u16(0), packed(), u16(1))
    for column = 2, WIDTH - 1 do
      records[#records + 1] = CELLS[random(#CELLS)](row, column)
    end
  end
  return records
end

describe("read_excel on a sound .xls", function()
  local folder = support.folder(before_each, after_each)

  for seed = 1, 6 do
    it("agrees with freexl, seed " .. seed, function()
      math.randomseed(seed)
      local strings = {}
      for i = 1, STRINGS do
        strings[i] = text()
      end
      local globals = {
        record(0x42, u16(1200)),
        record(0x22, u16(seed % 2)),
        xls.style(14),
        record(0xFC, u32(STRINGS, STRINGS), table.concat(strings)),
      }
      folder:write("in.xls", xls.file { globals = globals, sheet(3 ^ seed), sheet(random(5)) })

      local reference = folder:shell(support.quote(support.build .. "/spec/freexl_cells") .. " in.xls")
      assert.equal(0, reference.status)
      local read = folder:csv [[tw.read_excel("in.xls", { sheet = "*", header = false,
        columns = { "A string", "B string", "C string", "D string", "E string" } })]]
      support.same_text("A,B,C,D,E\n" .. reference.stdout, read, "cells")
    end)
  end
end)
