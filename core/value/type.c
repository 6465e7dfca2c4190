/* Spells types for messages and for stream:columns(). */
#include "core/value/type.h"

#include <stdio.h>

tw_type_name tw_name_of_type(tw_type type) {
  static const char *const kinds[] = {"string", "bytes", "bool", "int",       "bigint",      "decimal",
                                      "double", "date",  "time", "timestamp", "timestamptz", "guid"};
  tw_type_name name;
  if (type.kind == TW_DECIMAL)
    snprintf(name.text, sizeof name.text, "decimal(%u,%u)", type.precision, type.scale);
  else if (type.kind == TW_STRING && type.length)
    snprintf(name.text, sizeof name.text, "string(%u)", type.length);
  else
    snprintf(name.text, sizeof name.text, "%s", kinds[type.kind]);
  return name;
}
