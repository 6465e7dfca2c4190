/* A tally counts how often each text occurs in each of some lists, exactly and within the run's budget.
 *
 * Call order: tw_tally_start; tw_tally_add, on any number of threads at once; tw_tally_drain; tw_tally_free. */
#ifndef TW_PROFILE_TALLY_H
#define TW_PROFILE_TALLY_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/store/sorter.h"

typedef struct {
  const tw_run *run;
  struct tw_tally_shard *shards;
  uint32_t shard_count, shards_per_list;
  atomic_size_t held;
  pthread_mutex_t spilling;
  tw_sorter *spilled;
} tw_tally;

/* Some of one list's distinct texts. The work's memory lasts for the visit. */
typedef struct {
  uint32_t list;
  tw_work work;
  tw_rows rows;
  tw_text *texts;
  uint64_t *counts;
} tw_tallied;

typedef bool tw_tally_visitor(void *context, tw_tallied *some, tw_error *error);

/* Where these fail and leave the error blank, memory ran out. */
bool tw_tally_start(tw_tally *tally, tw_run *run, uint32_t list_count);
/* `texts` and `counts` are by row. Without `counts`, each row counts once. */
bool tw_tally_add(tw_tally *tally, uint32_t list, tw_work *work, const tw_text *texts, const uint64_t *counts,
                  tw_rows rows, tw_error *error);
/* Shows each distinct text once, in no set order and on many threads. */
bool tw_tally_drain(tw_tally *tally, tw_tally_visitor *visit, void *context, tw_error *error);
void tw_tally_free(tw_tally *tally);

#endif
