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

TW_INLINE void gather(void *to, const void *from, size_t width, const uint32_t *from_rows, uint32_t count) {
  for (size_t row = 0; row < count; row++)
    memcpy((char *)to + width * row, (const char *)from + width * from_rows[row], width);
}

bool tw_batch_gather(tw_work *work, const tw_schema *schema, const tw_batch *from, const uint32_t *from_rows,
                     uint32_t count, tw_batch *to) {
  uint32_t *roots = TW_TAKE_ARRAY(work->arena, uint32_t, count);
  if (!roots || !tw_batch_new(work, schema->count, count, to)) return false;
  for (uint32_t row = 0; row < count; row++) roots[row] = tw_root_of(from, from_rows[row]);
  to->roots = roots;
  gather(to->positions, from->positions, sizeof *to->positions, from_rows, count);
  for (uint32_t c = 0; c < schema->count; c++) {
    if (!schema->wanted[c]) continue;
    tw_vector source = from->columns[c], *copy = &to->columns[c];
    if (!tw_vector_new(work, schema->columns[c].type, copy)) return false;
    if (tw_width(schema->columns[c].type) == 8)
      gather(copy->values, source.values, 8, from_rows, count);
    else
      gather(copy->values, source.values, 16, from_rows, count);
    if (!source.nulls) continue;
    if (!(copy->nulls = tw_arena_take(work->arena, count))) return false;
    gather(copy->nulls, source.nulls, 1, from_rows, count);
  }
  return true;
}
