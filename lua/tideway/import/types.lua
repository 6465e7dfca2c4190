-- SSIS's data types as Tideway's.
local types = {}

local PLAIN = {
  bool = "bool",
  i1 = "int",
  i2 = "int",
  i4 = "int",
  ui1 = "int",
  ui2 = "int",
  ui4 = "bigint",
  i8 = "bigint",
  ui8 = "decimal(20,0)",
  r4 = "double",
  r8 = "double",
  cy = "decimal(19,4)",
  dbdate = "date",
  dbtime = "time",
  dbtime2 = "time",
  date = "timestamp",
  filetime = "timestamp",
  dbtimestamp = "timestamp",
  dbtimestamp2 = "timestamp",
  dbtimestampoffset = "timestamptz",
  guid = "guid",
  bytes = "bytes",
  image = "bytes",
}

local function described(column)
  local attr = column.attr
  local kind, length = (attr.dataType or attr.cachedDataType or ""):lower(), tonumber(attr.length or attr.cachedLength)
  local precision, scale = tonumber(attr.precision or attr.cachedPrecision), tonumber(attr.scale or attr.cachedScale)
  return kind, length, precision, scale
end

---@param column tideway.Element one with dataType, length, precision and scale, or their cached forms
---@return string # as in a columns list
function types.of(column)
  local kind, length, precision, scale = described(column)
  if kind == "numeric" then return ("decimal(%d,%d)"):format(precision or 38, scale or 0) end
  if kind == "decimal" then return ("decimal(29,%d)"):format(scale or 0) end
  return PLAIN[kind] or kind:find "str$" and (length or 0) > 0 and ("string(%d)"):format(length) or "string"
end

---@param column tideway.Element
---@return string # the expression language's cast to its type
function types.cast(column)
  local kind, length, precision, scale = described(column)
  local code_page = tonumber(column.attr.codePage or column.attr.cachedCodepage) or 1252
  local arguments = {
    wstr = { length or 4000 },
    str = { length or 8000, code_page },
    text = { code_page },
    bytes = { length or 8000 },
    numeric = { precision or 38, scale or 0 },
    decimal = { scale or 0 },
    dbtime2 = { scale or 0 },
    dbtimestamp2 = { scale or 0 },
    dbtimestampoffset = { scale or 0 },
  }
  return "(" .. table.concat({ "DT_" .. kind:upper(), unpack(arguments[kind] or {}) }, ",") .. ")"
end

return types
