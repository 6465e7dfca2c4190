/* Keys as bytes. Several columns of any types become one run of bytes, such that equal keys have equal bytes and memcmp
 * gives their order, with NULL lowest. No key is a prefix of another. So whatever hashes, sorts or partitions rows
 * needs to know nothing about types. */
#ifndef TW_KEY_H
#define TW_KEY_H

#include "core/value/locale.h"
#include "core/value/vector.h"

TW_FFI_BEGIN
typedef struct {
  uint32_t column;
  tw_type type;
  tw_type as; /* the same, or for numbers the double or the decimal's scale that both sides of a match can share */
  bool descending, ignore_case, trim;
  const tw_locale *locale; /* orders strings, and has no say in which are equal; NULL for code point order */
} tw_key_part;

typedef struct {
  const tw_key_part *parts;
  uint32_t count;
} tw_key;

/* The keys, by row. NULL when memory runs out. */
tw_text *tw_key_encode(const tw_key *key, tw_work *work, const tw_vector *columns, tw_rows rows);
TW_FFI_END

/* Narrows `rows` to those with no NULL in their key. */
bool tw_key_without_nulls(const tw_key *key, tw_work *work, const tw_vector *columns, tw_rows *rows);
/* A row's key as its columns show it, for messages. `bytes` is NULL for a lone NULL, and when memory runs out. */
tw_text tw_key_as_text(const tw_key *key, tw_arena *arena, const tw_vector *columns, uint32_t row);
/* The same from the bytes of an ascending key, where the columns are gone. */
tw_text tw_key_decode_as_text(const tw_key *key, tw_arena *arena, tw_text encoded);

#endif
