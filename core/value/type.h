/* Column types, and how their values are held.
 *
 * Every value takes 8 bytes or 16, so code that only moves values has two cases, not twelve:
 *
 *   bool                  int64_t    0 or 1
 *   int, bigint           int64_t    an int stays within 32 bits
 *   double                double     always finite
 *   decimal, p <= 18      int64_t    scaled by 10^scale
 *   date                  int64_t    days since 1970-01-01, in the years 1 to 9999
 *   time                  int64_t    ticks of 100 ns since midnight
 *   timestamp             int64_t    ticks since 1970-01-01
 *   decimal, p > 18       tw_int128
 *   timestamptz           tw_zoned
 *   guid                  tw_guid
 *   string, bytes         tw_text    a string is valid UTF-8 */
#ifndef TW_TYPE_H
#define TW_TYPE_H

#include "core/base/base.h"

TW_FFI_BEGIN
typedef enum {
  TW_STRING,
  TW_BYTES,
  TW_BOOL,
  TW_INT,
  TW_BIGINT,
  TW_DECIMAL,
  TW_DOUBLE,
  TW_DATE,
  TW_TIME,
  TW_TIMESTAMP,
  TW_TIMESTAMPTZ,
  TW_GUID,
} tw_kind;

enum { TW_NARROW_DIGITS = 18, TW_MOST_DIGITS = 38 };

typedef struct {
  uint8_t kind;
  uint8_t precision, scale; /* of a decimal */
  uint32_t length;          /* the most characters in a string; 0 for any number */
} tw_type;

typedef struct {
  int64_t utc;            /* ticks since 1970-01-01 in UTC; equality and order go by this alone */
  int64_t offset_minutes; /* east of UTC */
} tw_zoned;

typedef struct {
  uint8_t bytes[16]; /* in the order in which they are written */
} tw_guid;

/* What the opening values of an undeclared text column all look like. Ordering or adding such a column is refused. */
typedef enum { TW_LOOKS_LIKE_TEXT, TW_LOOKS_LIKE_NUMBERS, TW_LOOKS_LIKE_DATES } tw_looks;

typedef struct {
  const char *name;
  tw_type type;
  uint8_t looks;
} tw_column;

/* The type as a script spells it, such as "decimal(9,2)". */
typedef struct {
  char text[24];
} tw_type_name;

tw_type_name tw_name_of_type(tw_type type);
TW_FFI_END

static inline bool tw_is_text(tw_type type) { return type.kind == TW_STRING || type.kind == TW_BYTES; }
static inline bool tw_is_number(tw_type type) { return type.kind >= TW_INT && type.kind <= TW_DOUBLE; }
static inline bool tw_is_wide_decimal(tw_type type) {
  return type.kind == TW_DECIMAL && type.precision > TW_NARROW_DIGITS;
}

static inline size_t tw_width(tw_type type) {
  return tw_is_text(type) || tw_is_wide_decimal(type) || type.kind == TW_TIMESTAMPTZ || type.kind == TW_GUID ? 16 : 8;
}

#endif
