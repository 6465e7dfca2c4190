/* Private to the sorter: merges sorted runs from a temporary file. Of records with equal keys, the earlier run's come
 * first. One thread at a time. */
#ifndef TW_MERGER_H
#define TW_MERGER_H

#include "core/io/temp_file.h"
#include "core/store/record.h"

typedef struct {
  uint64_t offset, size;
} tw_extent;

/* Records in order, in stretches that lie anywhere in the file. */
typedef struct {
  tw_extent *extents;
  size_t count;
} tw_sorted_run;

typedef struct tw_merger tw_merger;

/* It lives in the arena, with a buffer for each run. `buffer_size` must hold the largest record. */
tw_merger *tw_merger_new(tw_arena *arena, const tw_temp_file *file, const tw_sorted_run *runs, uint32_t count,
                         size_t buffer_size, tw_error *error);
/* Copies the next records into the arena: at least one, and no more than fit in `size` bytes. None at the end. */
bool tw_merger_take(tw_merger *merger, tw_arena *arena, size_t size, tw_records *taken, tw_error *error);

#endif
