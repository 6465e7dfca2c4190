/* A hash table of records that is filled first and searched afterwards.
 *
 * Call order: zero it; for each batch tw_table_pack on any thread, tw_table_reserve in input order and tw_table_fill on
 * any thread; tw_table_index; tw_table_find on any thread; tw_table_free. */
#ifndef TW_TABLE_H
#define TW_TABLE_H

#include "core/engine/run.h"
#include "core/store/record.h"

TW_FFI_BEGIN
/* Which record stands for a key that several have. */
typedef enum { TW_REPEATS_FAIL, TW_REPEATS_FIRST, TW_REPEATS_LAST } tw_repeats;
TW_FFI_END

typedef struct tw_table_block {
  struct tw_table_block *next;
  tw_records records;
} tw_table_block;

typedef struct {
  tw_arena arena;
  tw_table_block *first, *last;
  uint64_t count;
  uint64_t *slots;
  unsigned slot_bits;
  uint64_t part_mask;
  const char *repeat, *original; /* with TW_REPEATS_FAIL: the first record whose key came before, and where it did */
} tw_table;

bool tw_table_pack(tw_arena *arena, const tw_schema *schema, const tw_batch *batch, const tw_text *keys,
                   tw_records *packed);
tw_table_block *tw_table_reserve(tw_table *table, const tw_records *packed);
void tw_table_fill(tw_table_block *block, const tw_records *packed);
bool tw_table_index(tw_table *table, const tw_run *run, tw_repeats repeats, tw_error *error);
/* The record for each row's key, or NULL, by row. The list itself is NULL when memory runs out. */
const char **tw_table_find(const tw_table *table, tw_work *work, const tw_text *keys, tw_rows rows);
void tw_table_free(tw_table *table);

#endif
