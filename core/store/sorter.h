/* The external sorter: puts any number of records in the order of their keys, within the run's budget. Records with
 * equal keys keep the order in which they were added. No key may be a prefix of another, which key.h ensures.
 *
 * Call order: tw_sorter_new; tw_sorter_add, one thread at a time; tw_sorter_finish; tw_sorter_claim, one thread at a
 * time, until it gives an empty piece, and tw_sorter_order on each piece, on any thread; tw_sorter_free. The claim and
 * the order fit a source's `claim` and `work`. Adding and finishing may put all of the run's threads to work. */
#ifndef TW_SORTER_H
#define TW_SORTER_H

#include "core/engine/run.h"
#include "core/store/record.h"

typedef struct tw_sorter tw_sorter;

/* The next records, about a batch of them, perhaps not yet in order among themselves. */
typedef struct {
  struct tw_sort_entry *entries;
  char *merged; /* or the records themselves, in order */
  uint32_t count;
  double fraction; /* of all the records, up to its end */
} tw_sorter_piece;

/* NULL when memory runs out. */
tw_sorter *tw_sorter_new(const tw_run *run);
/* Copies records that were packed with no gap. */
bool tw_sorter_add(tw_sorter *sorter, const tw_records *packed, tw_error *error);
bool tw_sorter_finish(tw_sorter *sorter, tw_error *error);
/* The records last as long as both the arena and the sorter. */
bool tw_sorter_claim(tw_sorter *sorter, tw_arena *arena, tw_sorter_piece *piece, tw_error *error);
/* The piece's records in order. NULL when memory runs out. */
const char **tw_sorter_order(tw_arena *arena, tw_sorter_piece piece);
/* Takes NULL too. */
void tw_sorter_free(tw_sorter *sorter);

#endif
