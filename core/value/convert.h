/* Conversions between column types: the one door to the parsers (string to anything) and the printers (anything to
 * string). Readers, writers, the convert step, casts and scripts all come through it.
 *
 * No value changes unasked: cutting text, dropping decimals or a time of day, and overflow are faults. A conversion is
 * compiled once into an arena, never changes afterwards, and may be used by any number of threads. */
#ifndef TW_CONVERT_H
#define TW_CONVERT_H

#include "core/base/error.h"
#include "core/value/locale.h"
#include "core/value/vector.h"

TW_FFI_BEGIN
typedef struct tw_conversion tw_conversion;

typedef struct {
  tw_type from, to;
  const char *pattern;     /* a .NET pattern for the side that is text; may be NULL */
  bool not_null;           /* a NULL is a fault */
  const tw_locale *locale; /* of the side that is text; NULL for none */
  bool verbatim;           /* the pattern prints as in .NET, even where that looks like a slip */
} tw_conversion_options;

/* NULL, with the reason, if the pattern is bad or no value of one type could ever be one of the other. */
const tw_conversion *tw_conversion_new(tw_arena *arena, const tw_conversion_options *options, tw_error *error);
bool tw_conversion_can_fail(const tw_conversion *conversion);

/* A row that does not convert is NULL in `result` and has a fault, whose value is the input as text. `result` may share
 * arrays and text with `input`. */
bool tw_convert(const tw_conversion *conversion, tw_work *work, const tw_vector *input, tw_rows rows,
                tw_vector *result);

/* Judges the opening values of an undeclared column. */
tw_looks tw_looks_of(const tw_vector *texts, tw_rows rows);
TW_FFI_END

/* One value in its written form, for messages. `bytes` is NULL for a NULL, and when memory runs out. */
tw_text tw_value_as_text(tw_arena *arena, tw_type type, const tw_vector *vector, uint32_t row);

#endif
