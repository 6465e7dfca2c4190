/* Records: rows that outlive their batch. Whatever holds rows (a spool, a hash table, a sort) holds them in this one
 * form, in memory and on disk alike. A record is its key, if it has one, then its position and its wanted columns. It
 * holds no pointers and has no alignment, so it can be copied anywhere. */
#ifndef TW_RECORD_H
#define TW_RECORD_H

#include "core/engine/batch.h"

enum { TW_RECORD_HEADER = 8 };

static inline size_t tw_record_size(const char *record) { return tw_load32(record); }
static inline tw_text tw_record_key(const char *record) {
  return (tw_text){record + TW_RECORD_HEADER, tw_load32(record + 4)};
}
uint64_t tw_record_position(const char *record);

/* Compares the keys of two records that agree before `depth`. */
static inline int tw_record_order(const char *a, const char *b, size_t depth) {
  tw_text x = tw_record_key(a), y = tw_record_key(b);
  size_t shared = TW_MIN(x.size, y.size);
  return shared > depth ? memcmp(x.bytes + depth, y.bytes + depth, shared - depth) : 0;
}

/* Records back to back, each after a gap that is the holder's to use. */
typedef struct {
  char *bytes;
  size_t size;
  uint32_t count;
} tw_records;

/* Packs the batch's rows into the arena. `keys` is by row, and may be NULL. */
bool tw_records_pack(tw_arena *arena, const tw_schema *schema, const tw_batch *batch, const tw_text *keys, size_t gap,
                     tw_records *packed);

/* Where each of the records starts, if they have no gaps. NULL when memory runs out. */
const char **tw_records_list(tw_arena *arena, const tw_records *packed);

/* Fills the wanted vectors of `columns`, and `positions` if given, from one record for each of `rows`. `records` is by
 * row, and is used up. Text points into the records. The work's other rows become NULL if `others_are_null`. */
bool tw_records_unpack(tw_work *work, const tw_schema *schema, const char **records, tw_rows rows, bool others_are_null,
                       tw_vector *columns, uint64_t *positions);

/* Makes a whole batch of `count` records, which are used up likewise. */
bool tw_records_to_batch(tw_work *work, const tw_schema *schema, const char **records, uint32_t count, tw_batch *batch);

#endif
