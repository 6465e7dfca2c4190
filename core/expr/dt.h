/* SSIS's data types. An expression keeps them throughout, since they decide overflow, scale and written forms; each is
 * held in vectors as one of the column types. */
#ifndef TW_DT_H
#define TW_DT_H

#include "core/value/type.h"

/* Integers of one sign are in order of size. */
typedef enum {
  DT_NONE,
  DT_BOOL,
  DT_I1,
  DT_I2,
  DT_I4,
  DT_I8,
  DT_UI1,
  DT_UI2,
  DT_UI4,
  DT_UI8,
  DT_R4,
  DT_R8,
  DT_CY,
  DT_DECIMAL,
  DT_NUMERIC,
  DT_STR,
  DT_WSTR,
  DT_TEXT,
  DT_NTEXT,
  DT_BYTES,
  DT_IMAGE,
  DT_GUID,
  DT_DBDATE,
  DT_DATE,
  DT_FILETIME,
  DT_DBTIMESTAMP,
  DT_DBTIMESTAMP2,
  DT_DBTIMESTAMPOFFSET,
  DT_DBTIME,
  DT_DBTIME2,
  DT_COUNT
} tw_dt_id;

/* Each type is in one family. They are bits, so that a set of them is a number. */
enum {
  TW_BOOLS = 1,
  TW_SIGNED = 2,
  TW_UNSIGNED = 4,
  TW_DECIMALS = 8,
  TW_FLOATS = 16,
  TW_TEXTS = 32,
  TW_BINARIES = 64,
  TW_GUIDS = 128,
  TW_DATES = 256,
  TW_TIMES = 512,
  TW_INTEGERS = TW_SIGNED | TW_UNSIGNED,
  TW_EXACTS = TW_INTEGERS | TW_DECIMALS,
  TW_NUMBERS = TW_EXACTS | TW_FLOATS,
  TW_ANYTHING = 1023,
};

enum { TW_TICK_DIGITS = 7 };

typedef struct {
  uint8_t id;
  uint8_t precision; /* of every exact number, integers too */
  uint8_t scale;     /* digits after the point, of a number or of seconds */
  uint32_t length;   /* only a cast gives one; 0 for any */
  uint32_t code_page;
} tw_dt;

typedef struct {
  const char *name;
  const char *parameters; /* a letter for each: length, code page, precision, scale */
  const char *example;    /* of those parameters */
  uint16_t family;
  uint8_t kind; /* the column type that holds it */
  uint8_t precision, scale;
  uint16_t most; /* the greatest length or scale */
} tw_dt_facts;

extern const tw_dt_facts tw_dts[DT_COUNT];

typedef struct {
  tw_int128 least, most;
} tw_range;

typedef struct {
  char text[56];
} tw_dt_name;

static inline bool tw_dt_is(tw_dt type, unsigned families) { return tw_dts[type.id].family & families; }

static inline bool tw_dt_is_large(tw_dt type) {
  return type.id == DT_TEXT || type.id == DT_NTEXT || type.id == DT_IMAGE;
}

/* The type without parameters. Text is of any length. */
tw_dt tw_dt_plain(tw_dt_id id);
tw_dt tw_dt_numeric(int precision, int scale);
tw_dt tw_dt_of_column(tw_type type);
tw_type tw_dt_held_as(tw_dt type);
/* The units that an exact number type can hold. */
tw_range tw_dt_range(tw_dt type);
/* The type that values of both are brought to, or DT_NONE. It holds them all unless that takes over 38 digits. */
tw_dt tw_dt_common(tw_dt a, tw_dt b);
/* Both spellings, as in "int (DT_I4)". */
tw_dt_name tw_dt_name_of(tw_dt type);

#endif
