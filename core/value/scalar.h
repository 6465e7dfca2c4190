/* One value outside a vector, and the ways in which making one can go wrong. */
#ifndef TW_SCALAR_H
#define TW_SCALAR_H

#include "core/value/locale.h"
#include "core/value/vector.h"

/* Its first tw_width(type) bytes are a vector's slot. */
typedef union {
  int64_t integer;
  double real;
  tw_int128 wide;
  tw_zoned zoned;
  tw_guid guid;
  tw_text text;
} tw_scalar;

typedef enum {
  TW_FITS,
  TW_BLANK, /* no value: NULL, or text of nothing but spaces */
  TW_UNREADABLE,
  TW_OUT_OF_RANGE,
  TW_LOSES_DECIMALS,
  TW_LOSES_TIME,
  TW_LOSES_DATE,
  TW_LOSES_OFFSET,
  TW_NO_SUCH_MOMENT, /* 30 February, 25:00 */
  TW_NEEDS_ORDER,    /* 01/05/2018 */
  TW_NEEDS_CENTURY,  /* 1 May 18 */
  TW_NEEDS_MARKS,    /* 1,234 */
  TW_NEEDS_LOCALE,   /* $5.00 */
  TW_VERDICTS
} tw_verdict;

extern const uint64_t tw_tens[20]; /* the powers of ten */

/* Ten to a power of at most 38. */
static inline tw_int128 tw_wide_ten(uint32_t power) {
  return (tw_int128)(power < 20 ? tw_tens[power] : (tw_uint128)tw_tens[19] * tw_tens[power - 19]);
}

static inline tw_scalar tw_scalar_at(tw_type type, const tw_vector *vector, uint32_t row) {
  tw_scalar value = {.wide = 0};
  if (tw_width(type) == 8)
    memcpy(&value, vector->integers + row, 8);
  else
    memcpy(&value, vector->guids + row, 16);
  return value;
}

static inline void tw_scalar_put(tw_type type, tw_vector *vector, uint32_t row, const tw_scalar *value) {
  if (tw_width(type) == 8)
    memcpy(vector->integers + row, value, 8);
  else
    memcpy(vector->guids + row, value, 16);
}

/* Exact types (bool, int, bigint and decimal) hold a whole number of units of 10^-scale. */
static inline uint32_t tw_scale_of(tw_type type) { return type.kind == TW_DECIMAL ? type.scale : 0; }
/* The most units that an exact type holds. */
tw_int128 tw_most_units(tw_type type);
/* Makes a value of an exact type from units × 10^power of that type's own units. */
tw_verdict tw_scalar_from_units(tw_type type, tw_int128 units, int64_t power, tw_scalar *value);

/* What the four date and time types have in common: the day and the time on the local clock. */
typedef struct {
  int64_t days, ticks;
  int32_t offset_minutes;
  bool has_date, has_offset;
} tw_moment;

static inline bool tw_is_moment(tw_type type) { return type.kind >= TW_DATE && type.kind <= TW_TIMESTAMPTZ; }
tw_moment tw_moment_of(tw_type type, const tw_scalar *value);
/* A moment without an offset is in UTC, so an offset of zero is no loss. */
tw_verdict tw_scalar_from_moment(tw_type type, const tw_moment *moment, tw_scalar *value);

#endif
