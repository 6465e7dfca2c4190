/* A hash table of records that is filled first and searched afterwards. If it outgrows the run's budget it moves to a
 * file, and gives the same answers from there.
 *
 * Call order: tw_table_start; for each batch tw_table_pack on any thread, then tw_table_reserve in input order and at
 * once tw_table_fill, which needs no turn; tw_table_index; searches on any thread; tw_table_free. */
#ifndef TW_TABLE_H
#define TW_TABLE_H

#include "core/store/spool.h"
#include "core/store/table_file.h"

typedef struct {
  tw_repeats repeats;
  bool stays_readable; /* `blocks` is kept even when the table moves to a file */
  tw_spool blocks;     /* the records in input order, each after TW_TABLE_GAP */
  atomic_uint unfilled;
  uint64_t count;
  uint64_t *slots;
  unsigned slot_bits;
  uint64_t part_mask;
  bool has_rings;
  tw_table_file *file;
  tw_repeat repeat; /* with TW_REPEATS_FAIL */
} tw_table;

/* One batch's records, on their way in. */
typedef struct {
  tw_records packed;
  char *room;
} tw_table_addition;

void tw_table_start(tw_table *table, const tw_run *run, tw_repeats repeats, bool stays_readable);
bool tw_table_pack(tw_arena *arena, const tw_schema *schema, const tw_batch *batch, const tw_text *keys,
                   tw_table_addition *addition);
bool tw_table_reserve(tw_table *table, tw_table_addition *addition, tw_error *error);
void tw_table_fill(tw_table *table, const tw_table_addition *addition);
bool tw_table_index(tw_table *table, tw_error *error);
void tw_table_free(tw_table *table);

/* The search for one batch's keys. */
typedef struct {
  const tw_table *table;
  tw_arena *arena; /* takes the records that are read from the file */
  tw_error *error;
  bool failed;
  const tw_text *keys; /* by row */
  const char **found;  /* by row: the last record of its key. In a file, not NULL if the row has a key */
  const char *latest, *last;
  tw_file_cursor cursor;
} tw_search;

/* `keys` is by row. The work's other rows find nothing. False when memory runs out. */
bool tw_search_start(tw_search *search, const tw_table *table, tw_work *work, const tw_text *keys, tw_rows rows,
                     tw_error *error);
const char *tw_search_first_of_many(tw_search *search, uint32_t row); /* private to tw_search_first */
const char *tw_search_next_of_many(tw_search *search);                /* private to tw_search_next */

/* The records of a row's key, in input order. NULL after the last, and when the search has failed. */
static inline const char *tw_search_first(tw_search *search, uint32_t row) {
  return search->table->has_rings || search->table->file ? tw_search_first_of_many(search, row) : search->found[row];
}
static inline const char *tw_search_next(tw_search *search) {
  return search->latest != search->last ? tw_search_next_of_many(search) : NULL;
}

/* Each key has a mark, which any thread may set, given the key's first record. */
void tw_table_mark(const tw_table *table, const char *first);
bool tw_table_is_marked(const tw_table *table, const char *first);

#endif
