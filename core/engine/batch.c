/* Makes batches. */
#include "core/engine/batch.h"

bool tw_batch_new(tw_work *work, uint32_t column_count, uint32_t capacity, tw_batch *batch) {
  work->capacity = capacity;
  *batch = (tw_batch){
      .columns = TW_NEW_ARRAY(work->arena, tw_vector, column_count),
      .positions = TW_TAKE_ARRAY(work->arena, uint64_t, capacity),
      .rows = tw_all_rows(work->arena, capacity),
      .capacity = capacity,
  };
  return batch->columns && batch->positions && batch->rows.index;
}

bool tw_batch_widen(tw_arena *arena, tw_batch *batch, uint32_t kept_count, uint32_t new_count) {
  tw_vector *columns = TW_NEW_ARRAY(arena, tw_vector, new_count);
  if (!columns) return false;
  if (kept_count) memcpy(columns, batch->columns, sizeof *columns * kept_count);
  batch->columns = columns;
  return true;
}
