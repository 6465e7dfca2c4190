/* The CSV source. Its claim, work and turn read, scan and confirm a piece (see pieces.h); after its turn it cuts out
 * the columns that are wanted, and types them. */
#include "adapters/csv/pieces.h"

enum { FIELDS_PER_BLOCK_SIZE = 64 }; /* wider files get larger blocks, so that a vector still has many rows */

typedef struct {
  tw_csv_reading options;
  tw_csv_pieces pieces;
  bool *needed; /* by field */
} reader;

static tw_flow claim(tw_step *step, tw_call *call) {
  reader *self = step->state;
  if (self->pieces.ended) return TW_END;
  call->state = TW_NEW(call->work.arena, tw_csv_piece);
  if (!call->state || !tw_csv_piece_read(&self->pieces, call->work.arena, call->state, call->error)) return TW_FAILED;
  call->fraction = tw_input_fraction(self->options.input);
  return TW_DONE;
}

static tw_flow scan(tw_step *step, tw_call *call) {
  return tw_done_if(tw_csv_piece_scan(&((const reader *)step->state)->pieces, call->work.arena, call->state));
}

static tw_flow confirm(tw_step *step, tw_call *call) {
  return tw_done_if(tw_csv_piece_confirm(&((reader *)step->state)->pieces, call->work.arena, call->state));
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
    if (!tw_work_fault(&call->work, cursor.record, TW_CSV_TEXT_AFTER_QUOTE_REASON,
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
static void find_fatal_record(const tw_step *step, tw_call *call, const tw_csv_piece *taken,
                              const uint64_t *positions) {
  tw_csv_cell cell;
  if (!tw_csv_piece_find_fatal(taken, &cell, call->error)) return;
  tw_error_set_cell(call->error, name_of_field(step, cell.field), cell.value);
  call->error->position = positions[cell.record];
  call->fails_at = cell.record + 1;
}

static tw_flow make_rows(tw_step *step, tw_call *call) {
  const reader *self = step->state;
  const tw_csv_piece *taken = call->state;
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
                    tw_typing_apply(&self->options.typing, call, &raw, NULL));
}

static void release(void *state) { tw_csv_pieces_free(&((reader *)state)->pieces); }

bool tw_csv_reader_init(tw_step *step, const tw_csv_reading *options, tw_error *error) {
  static const tw_source source = {claim, {scan, confirm, make_rows, false}};
  const tw_schema *rows = &step->outputs[TW_MAIN].schema, *errors = &step->outputs[TW_SIDE].schema;
  reader *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self || !(self->needed = TW_NEW_ARRAY(&step->run->arena, bool, rows->count))) return tw_fail_memory(error);
  for (uint32_t c = 0; c < rows->count; c++) self->needed[c] = rows->wanted[c] || errors->wanted[c];
  for (uint32_t i = 0; i < options->typing.count; i++) self->needed[options->typing.columns[i].column] = true;
  self->options = *options;
  size_t block_size = (size_t)step->run->block_size * TW_MIN(1 + options->field_count / FIELDS_PER_BLOCK_SIZE, 16);
  self->pieces = (tw_csv_pieces){
      .input = options->input, .dialect = options->dialect, .block_size = block_size, .next_line = options->first_line};
  step->source = &source;
  return true;
}
