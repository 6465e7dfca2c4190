/* Packs and unpacks records.
 *
 *   record   u32 size, u32 size of the key, the key, the position, the values
 *   value    a tag, then tag - 1 bytes. The tag of a NULL is 0. An 8-byte value keeps only the low bytes that it needs,
 *            which spares most of them: touching new memory costs more than packing. A text of 254 bytes or more has
 * the tag 255 and a u32 size
 *
 * Packing goes row by row, so that each store may overshoot into bytes that are yet to be written. Unpacking goes
 * column by column, so that the loads for many rows are in flight at once. Neither branches on a value's size or on
 * NULL. */
#include "core/store/record.h"

enum { LONG_TEXT = 255, WIDEST_TAG = 5 };

typedef enum { NARROW, WIDE, TEXT } shape;

typedef struct {
  shape shape;
  tw_vector vector; /* always with `nulls` */
} field;

static shape shape_of(tw_type type) { return tw_is_text(type) ? TEXT : tw_width(type) == 16 ? WIDE : NARROW; }

/* `present` is all ones for a value and 0 for a NULL. */
TW_INLINE char *put_narrow(char *out, int64_t value, size_t present) {
  size_t size = (size_t)(71 - __builtin_clrsbll(value)) / 8;
  *out = (char)((size + 1) & present);
  tw_store64(out + 1, (uint64_t)value);
  return out + 1 + (size & present);
}

TW_INLINE char *put_text(char *out, tw_text text, size_t present) {
  size_t size = text.size & present;
  static const char nothing[TW_SLACK];
  const char *bytes = present ? text.bytes : nothing;
  *out++ = (char)((size + 1) & present);
  if (TW_UNLIKELY(size + 1 >= LONG_TEXT)) {
    out[-1] = (char)LONG_TEXT;
    tw_store32(out, (uint32_t)size);
    out += 4;
  }
  return tw_copy_loosely(out, bytes, size);
}

TW_INLINE char *put_wide(char *out, const tw_guid *value, size_t present) {
  *out = (char)((sizeof *value + 1) & present);
  memcpy(out + 1, value, sizeof *value);
  return out + 1 + (sizeof *value & present);
}

static size_t text_size(const tw_vector *column, tw_rows rows) {
  size_t size = 0;
  TW_EACH_ROW (row, rows) size += column->texts[row].size & ((size_t)column->nulls[row] - 1);
  return size;
}

bool tw_records_pack(tw_arena *arena, const tw_schema *schema, const tw_batch *batch, const tw_text *keys, size_t gap,
                     tw_records *packed) {
  tw_rows rows = batch->rows;
  field *fields = TW_TAKE_ARRAY(arena, field, schema->count), *end = fields;
  uint8_t *no_nulls = tw_arena_zeroed(arena, batch->capacity);
  if (!fields || !no_nulls) return false;
  size_t most = TW_SLACK + rows.count * (gap + TW_RECORD_HEADER + 9);
  for (uint32_t c = 0; c < schema->count; c++) {
    if (!schema->wanted[c]) continue;
    *end = (field){shape_of(schema->columns[c].type), batch->columns[c]};
    if (!end->vector.nulls) end->vector.nulls = no_nulls;
    most += end->shape == TEXT ? (size_t)rows.count * WIDEST_TAG + text_size(&end->vector, rows)
                               : rows.count * (tw_width(schema->columns[c].type) + 1);
    end++;
  }
  if (keys)
    TW_EACH_ROW (row, rows) most += keys[row].size;
  char *start = tw_arena_take(arena, most), *out = start;
  if (!start) return false;
  const uint64_t *positions = batch->positions;
  TW_EACH_ROW (row, rows) {
    char *record = out + gap;
    out = record + TW_RECORD_HEADER;
    tw_store32(record + 4, keys ? (uint32_t)keys[row].size : 0);
    if (keys) out = tw_copy_loosely(out, keys[row].bytes, keys[row].size);
    out = put_narrow(out, (int64_t)positions[row], SIZE_MAX);
    for (const field *each = fields; each < end; each++) {
      size_t present = (size_t)each->vector.nulls[row] - 1;
      if (each->shape == TEXT)
        out = put_text(out, each->vector.texts[row], present);
      else if (each->shape == NARROW)
        out = put_narrow(out, each->vector.integers[row], present);
      else
        out = put_wide(out, &each->vector.guids[row], present);
    }
    tw_store32(record, (uint32_t)(out - record));
  }
  tw_arena_shrink(arena, out);
  *packed = (tw_records){start, (size_t)(out - start), rows.count};
  return true;
}

const char **tw_records_list(tw_arena *arena, const tw_records *packed) {
  const char **records = TW_TAKE_ARRAY(arena, const char *, packed->count), *record = packed->bytes;
  for (uint32_t i = 0; records && i < packed->count; i++, record += tw_record_size(record)) {
    __builtin_prefetch(record + 2048);
    __builtin_prefetch(record + 2048 + 64);
    records[i] = record;
  }
  return records;
}

TW_INLINE int64_t narrow_at(const char *bytes, size_t size) {
  unsigned spare = (64 - 8 * (unsigned)size) & 63;
  return (int64_t)(tw_load64(bytes) << spare) >> spare;
}

static const char *position_in(const char *record) { return record + TW_RECORD_HEADER + tw_record_key(record).size; }

uint64_t tw_record_position(const char *record) {
  const char *at = position_in(record);
  return (uint64_t)narrow_at(at + 1, (size_t)*at - 1);
}

/* Returns whether there was a NULL. */
TW_INLINE bool take_column(shape how, const char **cursors, tw_rows rows, tw_vector column) {
  bool any_null = false;
  TW_EACH_ROW (row, rows) {
    const char *at = cursors[row];
    size_t tag = (uint8_t)*at++, size = tag - !!tag;
    if (how == TEXT && TW_UNLIKELY(tag == LONG_TEXT)) {
      size = tw_load32(at);
      at += 4;
    }
    if (how == TEXT) column.texts[row] = (tw_text){at, size};
    if (how == NARROW) column.integers[row] = narrow_at(at, size);
    if (how == WIDE) memcpy(&column.guids[row], at, sizeof(tw_guid));
    cursors[row] = at + size;
    column.nulls[row] = !tag;
    any_null |= !tag;
  }
  return any_null;
}

bool tw_records_unpack(tw_work *work, const tw_schema *schema, const char **records, tw_rows rows, bool others_are_null,
                       tw_vector *columns, uint64_t *positions) {
  TW_EACH_ROW (row, rows) {
    const char *at = position_in(records[row]);
    if (positions) positions[row] = (uint64_t)narrow_at(at + 1, (size_t)*at - 1);
    records[row] = at + *at;
  }
  for (uint32_t c = 0; c < schema->count; c++) {
    if (!schema->wanted[c]) continue;
    tw_vector *column = &columns[c];
    if (!tw_vector_new(work, schema->columns[c].type, column)) return false;
    if (!(column->nulls = tw_arena_take(work->arena, work->capacity))) return false;
    memset(column->nulls, others_are_null, work->capacity);
    shape how = shape_of(schema->columns[c].type);
    bool any_null = how == TEXT     ? take_column(TEXT, records, rows, *column)
                    : how == NARROW ? take_column(NARROW, records, rows, *column)
                                    : take_column(WIDE, records, rows, *column);
    if (!any_null && !others_are_null) column->nulls = NULL;
  }
  return true;
}

bool tw_records_to_batch(tw_work *work, const tw_schema *schema, const char **records, uint32_t count,
                         tw_batch *batch) {
  return tw_batch_new(work, schema->count, count, batch) &&
         tw_records_unpack(work, schema, records, batch->rows, false, batch->columns, batch->positions);
}
