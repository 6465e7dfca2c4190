/* The CSV source. Files and pipes take the same path:
 *
 *   claim     reads a block and cuts it after its last line end, guessing that this ends a record
 *   work      scans the block as if the guess before it was right
 *   in_turn   learns whether it was. If the block before ended inside quotes, its unfinished record is put in front and
 *             the block is scanned again. Line numbers are settled here too
 *   after     cuts out the columns that are wanted, and types them
 *
 * So a wrong guess costs one more scan of one block, and nothing leaves a block before its start is confirmed. */
#include "adapters/csv/csv.h"
#include "core/base/memory.h"
#include "core/base/utf8.h"

enum { FIELDS_PER_BLOCK_SIZE = 64 }; /* wider files get larger blocks, so that a vector still has many rows */

typedef struct {
  tw_csv_reading options;
  size_t block_size;
  bool *needed; /* by field */

  tw_buffer tail; /* the claim's: what followed the last cut */
  bool ended;

  tw_buffer unfinished; /* the turn's: a record whose quote is still open */
  size_t unfinished_scanned;
  uint64_t next_line;
} reader;

typedef struct {
  tw_text text;
  bool is_last, is_overlong;
  tw_csv_block block;
  uint64_t first_line;
} piece;

/* The size up to the last line end. A final CR does not count, as its LF may be yet to come. */
static size_t whole_lines(const char *bytes, size_t size) {
  size_t at = size - (size && bytes[size - 1] == '\r');
  while (at && bytes[at - 1] != '\n' && bytes[at - 1] != '\r') at--;
  return at;
}

static tw_flow claim(tw_step *step, tw_call *call) {
  reader *self = step->state;
  if (self->ended) return TW_END;
  piece *taken = call->state = TW_NEW(call->work.arena, piece);
  if (!taken) return TW_FAILED;
  tw_text text = {self->tail.bytes, self->tail.size};
  size_t cut = 0;
  while (!cut && !self->ended) {
    size_t wanted = TW_MAX(self->block_size, text.size), got;
    char *bytes = tw_arena_take(call->work.arena, text.size + wanted + 1);
    if (!bytes) return TW_FAILED;
    if (text.size) memcpy(bytes, text.bytes, text.size);
    if (!tw_input_read(self->options.input, bytes + text.size, wanted, &got, call->error)) return TW_FAILED;
    text = (tw_text){bytes, text.size + got};
    if (got < wanted && text.size && bytes[text.size - 1] != '\n') bytes[text.size++] = '\n';
    cut = whole_lines(bytes, text.size);
    taken->is_overlong = !cut && text.size > TW_CSV_LONGEST_RECORD;
    self->ended = taken->is_last = got < wanted || taken->is_overlong;
  }
  self->tail.size = 0;
  if (!self->ended && !tw_buffer_append(&self->tail, text.bytes + cut, text.size - cut)) return TW_FAILED;
  taken->text = (tw_text){text.bytes, cut};
  call->fraction = tw_input_fraction(self->options.input);
  return TW_DONE;
}

static tw_flow scan(tw_step *step, tw_call *call) {
  piece *taken = call->state;
  tw_csv_dialect dialect = ((const reader *)step->state)->options.dialect;
  return tw_done_if(tw_csv_scan(call->work.arena, dialect, taken->text.bytes, taken->text.size, &taken->block));
}

static tw_flow confirm(tw_step *step, tw_call *call) {
  reader *self = step->state;
  piece *taken = call->state;
  tw_buffer *unfinished = &self->unfinished;
  if (unfinished->size) {
    if (!tw_buffer_append(unfinished, taken->text.bytes, taken->text.size)) return TW_FAILED;
    /* A huge record is tried again only when it has doubled, or the time would grow with its square. */
    if (!taken->is_last && unfinished->size < TW_MIN(2 * self->unfinished_scanned, TW_CSV_LONGEST_RECORD)) {
      *taken = (piece){0};
      return TW_DONE;
    }
    taken->text = (tw_text){tw_arena_copy(call->work.arena, unfinished->bytes, unfinished->size), unfinished->size};
    if (!taken->text.bytes || !scan(step, call)) return TW_FAILED;
  }
  taken->first_line = self->next_line;
  self->next_line += taken->block.line_count;
  size_t left_over = self->unfinished_scanned = taken->text.size - taken->block.size;
  taken->is_overlong |= left_over >= TW_CSV_LONGEST_RECORD;
  unfinished->size = 0;
  if (left_over && !taken->is_last && !taken->is_overlong)
    return tw_done_if(tw_buffer_append(unfinished, taken->text.bytes + taken->block.size, left_over));
  return TW_DONE;
}

static const char *name_of_field(const tw_step *step, uint32_t field) {
  const reader *self = step->state;
  return field < self->options.field_count ? step->outputs[TW_MAIN].schema.columns[field].name : NULL;
}

static bool fault_field_count(const tw_step *step, tw_call *call, const tw_csv_block *block, uint32_t record) {
  uint32_t expected = ((const reader *)step->state)->options.field_count, found = tw_csv_field_count(block, record);
  const char *reason;
  if (found < expected) {
    reason = tw_arena_format(call->work.arena, "too few fields: %u, not %u (ragged = true pads short rows)", found,
                             expected);
  } else { /* the side output has no column for the surplus */
    tw_text surplus = tw_csv_raw(block, record, expected, found - 1);
    reason = tw_arena_format(call->work.arena, "too many fields: %u, not %u; the surplus is: %.*s", found, expected,
                             (int)surplus.size, surplus.bytes);
  }
  call->work.column = name_of_field(step, found);
  return reason && tw_work_fault(&call->work, record, reason, tw_csv_raw(block, record, 0, found - 1));
}

/* Selects the records that are rows, gives faults to the misshapen ones, and says whether all have every field. */
static bool judge_records(const tw_step *step, tw_call *call, const tw_csv_block *block, tw_rows *rows,
                          bool *all_full) {
  const tw_csv_reading *options = &((const reader *)step->state)->options;
  for (tw_csv_mark_cursor cursor = {0}; tw_csv_next_mark(block, &cursor);) {
    if (cursor.mark != TW_CSV_TEXT_AFTER_QUOTE) continue;
    call->work.column = name_of_field(step, cursor.field);
    if (!tw_work_fault(&call->work, cursor.record,
                       "text after the closing quote (a quote inside quotes must be doubled)",
                       tw_csv_raw(block, cursor.record, cursor.field, cursor.field)))
      return false;
  }
  uint32_t *index = (uint32_t *)rows->index, count = 0, expected = options->field_count;
  *all_full = true;
  for (uint32_t record = 0; record < rows->count; record++) {
    uint32_t found = tw_csv_field_count(block, record);
    bool blank = tw_csv_record_is_blank(block, record);
    if (TW_UNLIKELY(found != expected || blank)) {
      *all_full &= found >= expected;
      if (blank && (expected > 1 || found > 1)) continue;
      if (found > expected || (found < expected && !options->ragged))
        if (!fault_field_count(step, call, block, record)) return false;
    }
    index[count++] = record;
  }
  call->tallies[TW_CSV_TALLY_BLANK] += rows->count - count;
  rows->count = count;
  return true;
}

/* In a text column only a bare word is NULL, so that quotes can keep it as text. */
static bool apply_null_words(const tw_step *step, tw_work *work, const tw_csv_block *block, uint32_t field,
                             tw_batch *raw) {
  const tw_csv_reading *options = &((const reader *)step->state)->options;
  bool is_text = step->outputs[TW_MAIN].schema.columns[field].type.kind == TW_STRING;
  tw_vector *column = &raw->columns[field];
  if (!column->nulls && !tw_vector_own_nulls(work, column, NULL)) return false;
  for (const tw_text *word = options->null_words; word < options->null_words + options->null_word_count; word++) {
    TW_EACH_ROW (row, raw->rows) {
      if (!column->nulls[row] && tw_text_equal(column->texts[row], *word))
        column->nulls[row] = !is_text || tw_csv_raw(block, row, field, field).size == word->size;
    }
  }
  return true;
}

static bool cut_columns(const tw_step *step, tw_call *call, const tw_csv_block *block, bool all_full, tw_batch *raw) {
  const reader *self = step->state;
  uint32_t fields = self->options.field_count;
  for (uint32_t c = 0; c < step->outputs[TW_MAIN].schema.count; c++) {
    if (!self->needed[c]) continue;
    if (c < fields ? !tw_csv_cut_column(block, &call->work, c, all_full, &raw->columns[c])
                   : !tw_vector_constant(&call->work, (tw_type){.kind = TW_STRING}, NULL, &raw->columns[c]))
      return false;
  }
  if (!tw_csv_mend_columns(block, call->work.arena, raw->columns, fields)) return false;
  for (uint32_t c = 0; self->options.null_word_count && c < fields; c++)
    if (self->needed[c] && !apply_null_words(step, &call->work, block, c, raw)) return false;
  return true;
}

/* Finds the first record that no option can turn into a row or a reject, and fails the run there. */
static void find_fatal_record(const tw_step *step, tw_call *call, const piece *taken, const uint64_t *positions) {
  const tw_csv_block *block = &taken->block;
  size_t valid = tw_utf8_valid_size(block->bytes, block->size);
  uint32_t record = block->record_count, field = block->open_field;
  tw_text rest = {taken->text.bytes + block->size, taken->text.size - block->size};
  if (valid < block->size) {
    while (block->starts[record] > valid) record--;
    for (field = 0; block->ends[block->firsts[record] + field] < valid;) field++;
    tw_fail(call->error,
            "the byte 0x%02X is not valid UTF-8\nName the file's encoding, such as encoding = \"windows-1252\".",
            (uint8_t)block->bytes[valid]);
    rest = (tw_text){0};
  } else if (taken->is_overlong || (taken->is_last && rest.size)) {
    if (!rest.size)
      tw_fail(call->error, "the line is longer than %d MB", TW_CSV_LONGEST_RECORD >> 20);
    else
      tw_fail(call->error,
              "an unclosed quote: it is still open %s\nClose it, or set quote = false if quotes are plain text in this "
              "file.",
              taken->is_overlong ? "after the 64 MB that a record may have" : "at the end of the file");
    size_t start = field ? block->ends[block->firsts[record] + field - 1] + 1 : block->size;
    rest = (tw_text){rest.size ? block->bytes + start : NULL, 0};
    while (rest.bytes && rest.bytes[rest.size] != '\n' && rest.bytes[rest.size] != '\r') rest.size++;
    rest.size = tw_utf8_valid_size(rest.bytes, rest.size);
  } else {
    return;
  }
  tw_error_set_cell(call->error, name_of_field(step, field), rest);
  call->error->position = positions[record];
  call->fails_at = record + 1;
}

static tw_flow make_rows(tw_step *step, tw_call *call) {
  const reader *self = step->state;
  const piece *taken = call->state;
  const tw_csv_block *block = &taken->block;
  if (!taken->text.bytes) return TW_DONE;
  tw_batch raw;
  bool all_full;
  if (!tw_batch_new(&call->work, step->outputs[TW_MAIN].schema.count, block->record_count + 1, &raw)) return TW_FAILED;
  tw_csv_number_lines(block, tw_position(self->options.origin, taken->first_line), raw.positions);
  find_fatal_record(step, call, taken, raw.positions);
  raw.rows.count = call->fails_at ? call->fails_at - 1 : block->record_count;
  if (!judge_records(step, call, block, &raw.rows, &all_full)) return TW_FAILED;
  return tw_done_if(cut_columns(step, call, block, all_full && !call->fails_at, &raw) &&
                    tw_typing_apply(&self->options.typing, call, &raw));
}

static void release(void *state) {
  reader *self = state;
  tw_buffer_free(&self->tail);
  tw_buffer_free(&self->unfinished);
}

bool tw_csv_reader_init(tw_step *step, const tw_csv_reading *options, tw_error *error) {
  static const tw_source source = {claim, {scan, confirm, make_rows, false}};
  const tw_schema *rows = &step->outputs[TW_MAIN].schema, *errors = &step->outputs[TW_SIDE].schema;
  reader *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self || !(self->needed = TW_NEW_ARRAY(&step->run->arena, bool, rows->count))) return tw_fail_memory(error);
  for (uint32_t c = 0; c < rows->count; c++) self->needed[c] = rows->wanted[c] || errors->wanted[c];
  for (uint32_t i = 0; i < options->typing.count; i++) self->needed[options->typing.columns[i].column] = true;
  self->options = *options;
  self->block_size = (size_t)step->run->block_size * TW_MIN(1 + options->field_count / FIELDS_PER_BLOCK_SIZE, 16);
  self->next_line = options->first_line;
  step->source = &source;
  return true;
}
