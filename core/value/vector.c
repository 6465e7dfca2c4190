/* Makes vectors and selections, and records faults. All memory is the arena's. */
#include "core/value/vector.h"

bool tw_vector_new(tw_work *work, tw_type type, tw_vector *vector) {
  *vector = (tw_vector){.values = tw_arena_take(work->arena, tw_width(type) * work->capacity)};
  return vector->values != NULL;
}

tw_rows tw_all_rows(tw_arena *arena, uint32_t count) {
  uint32_t *index = TW_TAKE_ARRAY(arena, uint32_t, count);
  for (uint32_t row = 0; index && row < count; row++) index[row] = row;
  return (tw_rows){index, count};
}

bool tw_vector_own_nulls(tw_work *work, tw_vector *vector, const tw_vector *from) {
  vector->nulls = from && from->nulls ? (uint8_t *)tw_arena_copy(work->arena, from->nulls, work->capacity)
                                      : tw_arena_zeroed(work->arena, work->capacity);
  return vector->nulls != NULL;
}

bool tw_vector_constant(tw_work *work, tw_type type, const void *value, tw_vector *vector) {
  if (!tw_vector_new(work, type, vector)) return false;
  uint32_t count = work->capacity;
  if (!value) {
    vector->nulls = tw_arena_take(work->arena, count);
    return vector->nulls && memset(vector->nulls, 1, count);
  }
  char *slots = vector->values, pattern[16];
  memcpy(pattern, value, tw_width(type));
  if (tw_width(type) == 8)
    for (size_t row = 0; row < count; row++) memcpy(slots + 8 * row, pattern, 8);
  else
    for (size_t row = 0; row < count; row++) memcpy(slots + 16 * row, pattern, 16);
  return true;
}

bool tw_rows_without_nulls(tw_work *work, const tw_vector *vector, tw_rows *rows) {
  const uint8_t *nulls = vector->nulls;
  if (!nulls) return true;
  tw_rows all = *rows;
  uint32_t *index = TW_TAKE_ARRAY(work->arena, uint32_t, all.count), count = 0;
  if (!index) return false;
  TW_EACH_ROW (row, all) {
    index[count] = row;
    count += !nulls[row];
  }
  *rows = (tw_rows){index, count};
  return true;
}

bool tw_work_fault(tw_work *work, uint32_t row, const char *reason, tw_text value) {
  if (!work->faults) work->faults = TW_NEW_ARRAY(work->arena, tw_fault, work->capacity);
  if (!work->faults) return false;
  if (!work->faults[row].reason) work->faults[row] = (tw_fault){reason, work->column, value};
  return true;
}

bool tw_work_fail_row(tw_work *work, tw_vector *result, uint32_t row, const char *reason, tw_text value) {
  if (!result->nulls && !tw_vector_own_nulls(work, result, NULL)) return false;
  result->nulls[row] = 1;
  return tw_work_fault(work, row, reason, value);
}
