/* Loads rows by executing a statement for each. An encoded row is, for each value, its size and its written form. */
#include "adapters/database/loader.h"
#include "core/base/memory.h"

#define NULL_SIZE SIZE_MAX

static bool encode(const tw_db_table *table, tw_work *work, const tw_vector *columns, tw_rows rows, tw_text *encoded) {
  tw_text *values = TW_TAKE_ARRAY(work->arena, tw_text, (size_t)rows.count * table->count), *value = values;
  if (!values) return false;
  size_t total = 0;
  TW_EACH_ROW (row, rows) {
    for (uint32_t i = 0; i < table->count; i++, value++) {
      *value = tw_value_as_text(work->arena, table->types[i], &columns[i], row);
      if (!value->bytes && !tw_is_null(&columns[i], row)) return false;
      total += sizeof(size_t) + (value->bytes ? value->size : 0);
    }
  }
  char *next = tw_arena_take(work->arena, total);
  if (!next) return false;
  value = values;
  TW_EACH_ROW (row, rows) {
    const char *start = next;
    for (uint32_t i = 0; i < table->count; i++, value++) {
      size_t size = value->bytes ? value->size : NULL_SIZE;
      next = mempcpy(next, &size, sizeof size);
      if (value->bytes) next = mempcpy(next, value->bytes, size);
    }
    encoded[row] = (tw_text){start, (size_t)(next - start)};
  }
  return true;
}

static void decode(const tw_db_table *table, const char *next, tw_db_value *values) {
  for (uint32_t i = 0; i < table->count; i++) {
    size_t size;
    memcpy(&size, next, sizeof size);
    next += sizeof size;
    values[i] = (tw_db_value){table->types[i], size == NULL_SIZE ? (tw_text){0} : (tw_text){next, size}};
    next += values[i].written.size;
  }
}

static tw_db_outcome load(tw_db *db, const tw_db_table *table, const tw_text *rows, size_t count, tw_error *error) {
  tw_db_value *values = tw_alloc(sizeof *values * table->count);
  if (!values) {
    tw_fail_memory(error);
    return TW_DB_FAILED;
  }
  tw_db_outcome outcome = TW_DB_DONE;
  for (size_t i = 0; i < count && outcome == TW_DB_DONE; i++) {
    uint64_t changed;
    decode(table, rows[i].bytes, values);
    outcome = db->driver->execute(db, &(tw_db_statement){table->name, values, table->count}, &changed, error);
  }
  tw_free(values);
  return outcome;
}

const tw_db_driver tw_row_by_row = {.encode = encode, .load = load};
