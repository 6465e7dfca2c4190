/* The CSV source. Its claim, work and turn read, scan and confirm a piece (see pieces.h); after its turn it cuts out
 * the columns that are wanted, and types them. */
#include "adapters/csv/pieces.h"

enum { FIELDS_PER_BLOCK_SIZE = 64 }; /* wider files get larger blocks, so that a vector still has many rows */

typedef struct {
  tw_csv_reading options;
  tw_csv_pieces pieces;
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
  return tw_intake_name(((const reader *)step->state)->options.intake, step, field);
}

static bool judge_field_count(const tw_csv_reading *options, tw_call *call, const tw_csv_block *block,
                              uint32_t record) {
  uint32_t expected = options->intake->field_count, found = tw_csv_field_count(block, record);
  if (found == expected || (found < expected && options->intake->ragged)) return true;
  tw_text surplus = found > expected ? tw_csv_raw(block, record, expected, found - 1) : (tw_text){0};
  if (found > expected && found - expected <= options->unnamed) {
    uint32_t field = expected;
    while (field < found && !tw_csv_raw(block, record, field, field).size) field++;
    if (field == found) return true;
  }
  return tw_intake_fault_count(options->intake, call, record, found, tw_csv_raw(block, record, 0, found - 1), surplus);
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
  uint32_t *index = (uint32_t *)rows->index, count = 0, expected = options->intake->field_count;
  *all_full = true;
  for (uint32_t record = 0; record < rows->count; record++) {
    uint32_t found = tw_csv_field_count(block, record);
    if (TW_UNLIKELY(found == 1) && tw_csv_is_end_mark(tw_csv_raw(block, record, 0, 0))) {
      *all_full &= found >= expected;
      continue;
    }
    bool blank = tw_csv_record_is_blank(block, record);
    if (TW_UNLIKELY(found != expected || blank)) {
      *all_full &= found >= expected;
      if ((expected > 1 || found > 1) && tw_csv_is_blank(block, record)) continue;
      if (!judge_field_count(options, call, block, record)) return false;
    }
    index[count++] = record;
  }
  call->tallies[TW_TALLY_BLANK] += rows->count - count;
  rows->count = count;
  return true;
}

static const uint8_t *mark_quoted(const tw_csv_block *block, tw_work *work, uint32_t field, const tw_vector *texts,
                                  tw_rows rows) {
  uint8_t *marks = tw_arena_zeroed(work->arena, work->capacity);
  if (!marks) return NULL;
  TW_EACH_ROW (row, rows) {
    if (!tw_is_null(texts, row) && tw_csv_raw(block, row, field, field).size != texts->texts[row].size)
      marks[row] = TW_CELL_QUOTED;
  }
  return marks;
}

static const tw_field *cut_fields(const tw_intake *intake, tw_work *work, const tw_csv_block *block, bool all_full,
                                  tw_rows rows) {
  tw_vector *vectors = TW_NEW_ARRAY(work->arena, tw_vector, intake->field_count);
  tw_field *fields = TW_NEW_ARRAY(work->arena, tw_field, intake->field_count);
  if (!vectors || !fields) return NULL;
  for (uint32_t f = 0; f < intake->field_count; f++)
    if (intake->needed[f] && !tw_csv_cut_column(block, work, f, all_full, &vectors[f])) return NULL;
  if (!tw_csv_mend_columns(block, work->arena, vectors, intake->field_count)) return NULL;
  for (uint32_t f = 0; f < intake->field_count; f++) {
    fields[f].texts = vectors[f];
    if (intake->needed[f] && intake->null_word_count &&
        !(fields[f].marks = mark_quoted(block, work, f, &vectors[f], rows)))
      return NULL;
  }
  return fields;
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
  tw_csv_number_lines(block, tw_position(self->options.intake->origin, taken->first_line), raw.positions);
  find_fatal_record(step, call, taken, raw.positions);
  raw.rows.count = call->fails_at ? call->fails_at - 1 : block->record_count;
  if (!judge_records(step, call, block, &raw.rows, &all_full)) return TW_FAILED;
  const tw_field *fields = cut_fields(self->options.intake, &call->work, block, all_full && !call->fails_at, raw.rows);
  return tw_done_if(fields && tw_intake_deliver(self->options.intake, call, fields, &raw));
}

static void release(void *state) { tw_csv_pieces_free(&((reader *)state)->pieces); }

bool tw_csv_reader_init(tw_step *step, const tw_csv_reading *options, tw_error *error) {
  static const tw_source source = {claim, {scan, confirm, make_rows, false}};
  reader *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  self->options = *options;
  size_t block_size =
      (size_t)step->run->block_size * TW_MIN(1 + options->intake->field_count / FIELDS_PER_BLOCK_SIZE, 16);
  self->pieces = (tw_csv_pieces){
      .input = options->input, .dialect = options->dialect, .block_size = block_size, .next_line = options->first_line};
  step->source = &source;
  return true;
}
