/* Values one at a time, for the decimals and dates of scripts: their text, and the calendar.
 *
 * A tw_single starts zeroed. Each call through it replaces what the last one gave, and tw_arena_free ends its life. No
 * struct goes by value, so that LuaJIT compiles the calls. */
#ifndef TW_SINGLE_H
#define TW_SINGLE_H

#include "core/value/convert.h"

TW_FFI_BEGIN
typedef struct {
  tw_arena arena;
  tw_vector result; /* of one row */
} tw_single;

/* These return NULL, or the reason why there is no result. */
const char *tw_single_parse(tw_single *single, const tw_conversion *conversion, const char *text, size_t size);
/* `slot` has 16 bytes, whatever the type. */
const char *tw_single_print(tw_single *single, const tw_conversion *conversion, const void *slot);

/* A day since 1970 as yyyymmdd. */
int32_t tw_single_civil(int32_t days);
/* The reverse, for a month in the years 1 to 9999. A day past the month's end counts as its last. */
int32_t tw_single_days(uint32_t year, uint32_t month, uint32_t day);
TW_FFI_END

#endif
