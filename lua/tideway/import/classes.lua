-- The data flow components that are known: the file in components/ that converts each, its name in the designer, and
-- its class identifiers. Those are in lower case, less any namespace and version; a GUID is given by its first part.
local CLASSES = {
  { "aggregate", "Aggregate", "aggregate 5b201335" },
  { "audit", "Audit", "lineage 4fce8297" },
  { "cache", "Cache Transform", "cache bf818e79" },
  { "character_map", "Character Map", "charactermap c86c867a" },
  { "convert", "Data Conversion", "dataconvert 62b1106c" },
  { "copy", "Copy Column", "copymap" },
  { "count", "Row Count", "rowcount e2697d8c" },
  { "derive", "Derived Column", "derivedcolumn 49928e82" },
  { "dimension", "Slowly Changing Dimension", "scd 25bbb0c5" },
  { "excel_destination", "Excel Destination", "exceldestination 1f5d5712" },
  { "excel_source", "Excel Source", "excelsource 8c084929" },
  { "flat_destination", "Flat File Destination", "flatfiledestination 8da75fed" },
  { "flat_source", "Flat File Source", "flatfilesource d23fd76b" },
  { "fuzzy_group", "Fuzzy Grouping", "fuzzygrouping groupdups 836e0d0b" },
  { "fuzzy_lookup", "Fuzzy Lookup", "fuzzylookup bestmatch e4a5f949" },
  { "lookup", "Lookup", "lookup 671046b0" },
  { "merge", "Merge", "merge 36e0e750" },
  { "merge_join", "Merge Join", "mergejoin" },
  { "multicast", "Multicast", "multicast ec139fbc" },
  { "pivot", "Pivot", "pivot" },
  { "recordset_destination", "Recordset Destination", "recordsetdestination" },
  { "sample", "Percentage Sampling", "pctsampling 05322586" },
  { "sample", "Row Sampling", "rowsampling 284a868a" },
  { "sort", "Sort", "sort 5b1a3ff5" },
  { "split", "Conditional Split", "conditionalsplit 7f88f654" },
  { "sql_command", "OLE DB Command", "oledbcommand 93ffec66" },
  { "sql_destination", "ADO NET Destination", "adonetdestination" },
  { "sql_destination", "ODBC Destination", "ssisodbcdst odbcdestination" },
  { "sql_destination", "OLE DB Destination", "oledbdestination 4ada7eaa" },
  { "sql_source", "ADO NET Source", "datareadersourceadapter" },
  { "sql_source", "ODBC Source", "ssisodbcsrc odbcsource" },
  { "sql_source", "OLE DB Source", "oledbsource 165a526d" },
  { "union", "Union All", "unionall b594e9a8" },
  { "unpivot", "Unpivot", "unpivot" },
}

local REASONS = {
  scriptcomponenthost = "it is a Script Component, whose C# or VB must be rewritten in Lua (see :script)",
  datacorrectioncomponent = "its DQS knowledge base is not in the package; write it as a rule file (see :cleanse)",
}

local by_identifier = {}
for _, class in ipairs(CLASSES) do
  for identifier in class[3]:gmatch "%w+" do
    by_identifier[identifier] = { file = class[1], title = class[2] }
  end
end

local classes = {}

---@param component tideway.Element
---@return { file: string, title: string }? class
---@return string? reason why there is none
function classes.of(component)
  local name = (component:property "UserComponentTypeName" or component.attr.componentClassID or ""):match "^[^,]*"
  local identifier = name:lower():match "^{(%x+)" or name:lower():gsub("%.%d+$", ""):match "[^.]*$"
  local is_microsofts = name:find "^{" or name:find "^Microsoft%." or name:find "^DTS"
  -- The 2012 format has GUIDs that are not listed here, but the designer's description starts with the name.
  local described = name:find "^{" and (component.attr.contactInfo or ""):match "^([^;]*);Microsoft Corporation"
  local class = is_microsofts and by_identifier[identifier]
  for _, known in pairs(not class and described and by_identifier or {}) do
    if known.title:lower() == described:lower():gsub(" transformation$", "") then class = known end
  end
  if class then return class end
  return nil, REASONS[identifier] or ("Tideway has no step for a component of the class " .. name)
end

return classes
