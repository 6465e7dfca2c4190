/* SQLite takes any words as a column's type, so the usual ones are looked for, in this order. */
#include <stdlib.h>

#include "adapters/sqlite/sqlite.h"

tw_type tw_sqlite_type(const char *declared) {
  static const struct {
    const char *word;
    tw_kind kind;
  } words[] = {
      {"DECIMAL", TW_DECIMAL},
      {"NUMERIC", TW_DECIMAL},
      {"BOOL", TW_BOOL},
      {"INT4", TW_INT},
      {"POINT", TW_STRING},
      {"INTERVAL", TW_STRING},
      {"INT", TW_BIGINT},
      {"CHAR", TW_STRING},
      {"BLOB", TW_BYTES},
      {"BINARY", TW_BYTES},
      {"REAL", TW_DOUBLE},
      {"FLOA", TW_DOUBLE},
      {"DOUB", TW_DOUBLE},
      {"TIMESTAMPTZ", TW_TIMESTAMPTZ},
      {"WITH TIME ZONE", TW_TIMESTAMPTZ},
      {"DATETIMEOFFSET", TW_TIMESTAMPTZ},
      {"TIMESTAMP", TW_TIMESTAMP},
      {"DATETIME", TW_TIMESTAMP},
      {"DATE", TW_DATE},
      {"TIME", TW_TIME},
      {"UUID", TW_GUID},
      {"GUID", TW_GUID},
      {"UNIQUEIDENTIFIER", TW_GUID},
  };
  size_t found = 0;
  while (found < TW_COUNT(words) && !strcasestr(declared, words[found].word)) found++;
  if (found == TW_COUNT(words)) return (tw_type){.kind = TW_STRING};
  tw_type type = {.kind = words[found].kind};
  const char *size_at = strchr(declared, '('), *scale_at = strchr(declared, ',');
  long size = size_at ? strtol(size_at + 1, NULL, 10) : 0, scale = scale_at ? strtol(scale_at + 1, NULL, 10) : 0;
  if (type.kind == TW_STRING && size > 0 && size <= INT32_MAX) type.length = (uint32_t)size;
  if (type.kind != TW_DECIMAL) return type;
  if (size < 1 || size > TW_MOST_DIGITS || scale < 0 || scale > size) return (tw_type){.kind = TW_STRING};
  return (tw_type){.kind = TW_DECIMAL, .precision = (uint8_t)size, .scale = (uint8_t)scale};
}

bool tw_sqlite_keeps_number(const char *declared) {
  bool has_no_type = !*declared || strncasecmp(declared, " COLLATE", 8) == 0;
  bool is_text = strcasestr(declared, "CHAR") || strcasestr(declared, "CLOB") || strcasestr(declared, "TEXT");
  return !has_no_type && !is_text && tw_sqlite_type(declared).kind == TW_STRING;
}
