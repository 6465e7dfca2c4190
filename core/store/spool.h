/* A list of blocks of records, in the order in which they came. They stay in memory while the run's budget allows, and
 * go to a temporary file after that.
 *
 * Call order: tw_spool_start; tw_spool_add, one thread at a time; then walk the blocks as often as needed, and load
 * them on any thread; tw_spool_free. */
#ifndef TW_SPOOL_H
#define TW_SPOOL_H

#include "core/engine/run.h"
#include "core/io/temp_file.h"
#include "core/store/record.h"

typedef struct tw_spool_block {
  struct tw_spool_block *next;
  tw_records records; /* `bytes` is NULL if they are in the file */
  uint64_t offset;
} tw_spool_block;

typedef struct {
  const tw_run *run;
  tw_arena arena;
  tw_temp_file file;
  tw_spool_block *first, *last;
} tw_spool;

void tw_spool_start(tw_spool *spool, const tw_run *run);
bool tw_spool_add(tw_spool *spool, const tw_records *packed, tw_error *error);
/* Gives a block's records, in the arena if they must be read. */
bool tw_spool_load(const tw_spool *spool, const tw_spool_block *block, tw_arena *arena, tw_records *packed,
                   tw_error *error);
void tw_spool_free(tw_spool *spool);

#endif
