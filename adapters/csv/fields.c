/* Turns a scanned block into vectors, or into one list of fields.
 * A field is a view into the block; only one with doubled quotes is copied. */
#include "adapters/csv/scan.h"

bool tw_csv_next_mark(const tw_csv_block *block, tw_csv_mark_cursor *cursor) {
  if (cursor->next == block->mark_count) return false;
  uint32_t entry = block->marks[cursor->next++], field = entry / TW_CSV_MARK_KINDS;
  while (block->firsts[cursor->record + 1] <= field) cursor->record++;
  cursor->field = field - block->firsts[cursor->record];
  cursor->mark = entry % TW_CSV_MARK_KINDS;
  return true;
}

void tw_csv_number_lines(const tw_csv_block *block, uint64_t first_line, uint64_t *lines) {
  uint32_t count = block->record_count, break_count = block->line_count - count;
  for (uint32_t record = 0; record <= count; record++) lines[record] = first_line + record;
  if (!break_count) return;
  /* A record with breaks sets the line of the next, and the others follow from that. */
  for (uint32_t i = 0; i < break_count; i++) lines[block->breaks[i] + 1] = first_line + block->breaks[i] + 2 + i;
  for (uint32_t record = 1; record <= count; record++) lines[record] = TW_MAX(lines[record], lines[record - 1] + 1);
}

bool tw_csv_is_blank(const tw_csv_block *block, uint32_t record) {
  if (tw_csv_field_count(block, record) == 1 && tw_csv_is_end_mark(tw_csv_raw(block, record, 0, 0))) return true;
  for (uint32_t field = 0; field < tw_csv_field_count(block, record); field++)
    if (tw_text_trimmed(tw_csv_raw(block, record, field, field)).size) return false;
  return true;
}

static inline int quote_of(tw_csv_dialect dialect) { return dialect.has_quotes ? dialect.quote : INT32_MAX; }

static inline tw_text unquoted(tw_text text, int quote) {
  size_t quoted = text.bytes[0] == quote;
  return (tw_text){text.bytes + quoted, text.size - 2 * quoted};
}

/* Returns whether there was a NULL. */
TW_INLINE bool cut(const tw_csv_block *from, uint32_t field, bool all_have_it, tw_vector column) {
  const tw_csv_block block = *from;
  int quote = quote_of(block.dialect);
  bool any_null = false;
  for (uint32_t record = 0; record < block.record_count; record++) {
    tw_text text = {"", 0};
    if (all_have_it || field < tw_csv_field_count(&block, record)) text = tw_csv_raw(&block, record, field, field);
    column.texts[record] = unquoted(text, quote);
    column.nulls[record] = !text.size;
    any_null |= !text.size;
  }
  return any_null;
}

bool tw_csv_cut_column(const tw_csv_block *block, tw_work *work, uint32_t field, bool all_have_it, tw_vector *column) {
  if (!tw_vector_new(work, (tw_type){.kind = TW_STRING}, column)) return false;
  if (!(column->nulls = tw_arena_take(work->arena, work->capacity))) return false;
  bool any_null = !all_have_it ? cut(block, field, false, *column)
                  : field == 0 ? cut(block, 0, true, *column)
                               : cut(block, field, true, *column);
  if (!any_null) column->nulls = NULL;
  return true;
}

static bool undouble(tw_arena *arena, char quote, tw_text *text) {
  char *copy = tw_arena_take(arena, text->size + TW_SLACK), *out = copy;
  if (!copy) return false;
  for (const char *in = text->bytes, *end = in + text->size; in < end;) {
    const char *first = memchr(in, quote, (size_t)(end - in));
    size_t size = (size_t)((first ? first + 1 : end) - in);
    out = tw_copy_loosely(out, in, size);
    in += size + 1;
  }
  tw_arena_shrink(arena, out);
  *text = (tw_text){copy, (size_t)(out - copy)};
  return true;
}

/* A field may have many marks; `undoubled` is the last one whose quotes were halved. */
static bool mend(const tw_csv_block *block, tw_arena *arena, const tw_csv_mark_cursor *at, tw_text *text,
                 const tw_text **undoubled) {
  if (at->mark == TW_CSV_TEXT_AFTER_QUOTE) *text = tw_csv_raw(block, at->record, at->field, at->field);
  if (at->mark != TW_CSV_DOUBLED_QUOTE || text == *undoubled) return true;
  *undoubled = text;
  return undouble(arena, block->dialect.quote, text);
}

bool tw_csv_mend_columns(const tw_csv_block *block, tw_arena *arena, tw_vector *columns, uint32_t count) {
  const tw_text *undoubled = NULL;
  for (tw_csv_mark_cursor cursor = {0}; tw_csv_next_mark(block, &cursor);) {
    if (cursor.field >= count || !columns[cursor.field].values) continue;
    if (!mend(block, arena, &cursor, &columns[cursor.field].texts[cursor.record], &undoubled)) return false;
  }
  return true;
}

tw_text *tw_csv_cut_fields(const tw_csv_block *block, tw_arena *arena) {
  tw_text *fields = TW_TAKE_ARRAY(arena, tw_text, block->firsts[block->record_count]);
  if (!fields) return NULL;
  int quote = quote_of(block->dialect);
  for (uint32_t record = 0, field = 0; record < block->record_count; record++) {
    for (uint32_t start = block->starts[record]; field < block->firsts[record + 1];
         start = block->ends[field++] + block->dialect.delimiter_size)
      fields[field] = unquoted((tw_text){block->bytes + start, block->ends[field] - start}, quote);
  }
  const tw_text *undoubled = NULL;
  for (tw_csv_mark_cursor cursor = {0}; tw_csv_next_mark(block, &cursor);)
    if (!mend(block, arena, &cursor, &fields[block->firsts[cursor.record] + cursor.field], &undoubled)) return NULL;
  return fields;
}
