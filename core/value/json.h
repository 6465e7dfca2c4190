/* Prints rows as JSON objects. Numbers and Booleans are bare, NULL is null, and all else is a string in its written
 * form. */
#ifndef TW_JSON_H
#define TW_JSON_H

#include "core/value/vector.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

TW_FFI_BEGIN
/* A place for a value in a record. */
typedef struct {
  uint32_t column;
  tw_text before; /* the punctuation and key since the last value; it has slack */
} tw_json_slot;
TW_FFI_END

/* Gives each row an object of its own. */
bool tw_json_objects(tw_work *work, const tw_column *columns, uint32_t count, const tw_vector *vectors, tw_rows rows,
                     tw_vector *objects);
/* Prints the rows end to end. There are `count` slots, and `ending`, which has slack, follows the last. */
bool tw_json_print(tw_work *work, const tw_column *columns, uint32_t count, const tw_vector *vectors, tw_rows rows,
                   const tw_json_slot *slots, tw_text ending, tw_text *printed);

enum { TW_JSON_STRIDE = 16 };

/* How many of the next TW_JSON_STRIDE bytes come before a quote, a backslash or a control character. */
TW_INLINE size_t tw_json_plain_size(const char *text) {
  typedef unsigned char stride __attribute__((vector_size(TW_JSON_STRIDE)));
  stride bytes;
  memcpy(&bytes, text, sizeof bytes);
  stride special = (stride)((bytes == '"') | (bytes == '\\') | (bytes < ' '));
#ifdef __SSE2__
  return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)special) | 1U << TW_JSON_STRIDE);
#else
  uint64_t low = tw_load64(&special), high = tw_load64((const char *)&special + 8);
  return low ? (size_t)__builtin_ctzll(low) / 8 : high ? 8 + (size_t)__builtin_ctzll(high) / 8 : TW_JSON_STRIDE;
#endif
}

#endif
