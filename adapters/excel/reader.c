/* The Excel source. Its claim, work and turn take, scan and place a piece of the sheet; after its turn it deals the
 * cells out to the fields, as text, and types them. */
#include <stdatomic.h>

#include "adapters/excel/excel.h"

typedef struct {
  tw_excel_reading options;
  uint32_t last_row; /* that had cells */
  atomic_bool has_ended;
} reader;

typedef struct {
  tw_excel_piece piece;
  uint32_t row_before; /* the last that had cells, in the pieces before */
} portion;

static bool counts(const tw_excel_area *area, const tw_excel_cell *cell) {
  return tw_excel_area_has(area, cell) && (cell->kind != TW_EXCEL_TEXT || cell->text.size);
}

/* A format's reasons do not name the file. */
static bool name_file(const reader *self, tw_error *error) {
  const tw_error cause = *error;
  return tw_fail(error, "%s: %s", self->options.name, cause.reason);
}

static tw_flow claim(tw_step *step, tw_call *call) {
  reader *self = step->state;
  tw_workbook *book = self->options.book;
  if (self->has_ended) return TW_END;
  portion *taken = call->state = TW_NEW(call->work.arena, portion);
  if (!taken) return TW_FAILED;
  if (!book->format->take(book, call->work.arena, &taken->piece, call->error))
    return tw_done_if(name_file(self, call->error));
  if (taken->piece.is_last) self->has_ended = true;
  call->fraction = taken->piece.fraction;
  return TW_DONE;
}

static tw_flow scan(tw_step *step, tw_call *call) {
  const reader *self = step->state;
  const tw_workbook *book = self->options.book;
  tw_excel_piece *piece = &((portion *)call->state)->piece;
  return tw_done_if(!book->format->scan || book->format->scan(book, call->work.arena, piece, call->error) ||
                    name_file(self, call->error));
}

static tw_flow place(tw_step *step, tw_call *call) {
  reader *self = step->state;
  tw_workbook *book = self->options.book;
  portion *taken = call->state;
  if (book->format->place && !book->format->place(book, &taken->piece, call->error))
    return tw_done_if(name_file(self, call->error));
  const tw_excel_cell *cells = taken->piece.cells;
  uint32_t count = taken->piece.count;
  if (count && cells[count - 1].row > self->options.area.last_row) self->has_ended = true;
  while (count && !counts(&self->options.area, &cells[count - 1])) count--;
  taken->piece.count = count;
  taken->row_before = self->last_row;
  if (count) self->last_row = cells[count - 1].row;
  return TW_DONE;
}

/* As A, B, ... AA. */
static const char *column_letters(char letters[static 4], uint32_t column) {
  char *at = letters + 3;
  *at = '\0';
  for (uint32_t left = column + 1; left; left = (left - 1) / 26) *--at = (char)('A' + (left - 1) % 26);
  return at;
}

static bool fault_cell(const tw_excel_reading *options, tw_call *call, uint32_t row, const tw_excel_cell *cell) {
  char letters[4];
  uint32_t field = cell->column - options->first_field;
  bool is_outside = field >= options->intake->field_count;
  tw_text text = is_outside ? tw_excel_cell_text(options->book, call->work.arena, cell, false) : (tw_text){"", 0};
  if (!text.bytes) return false;
  if (cell->kind == TW_EXCEL_TEXT && !tw_text_trimmed(text).size) return true; /* a stray space holds nothing */
  const char *name = column_letters(letters, cell->column);
  const char *reason = /* the side output has no column for a surplus, so the reason keeps it */
      is_outside
          ? tw_arena_format(call->work.arena,
                            "cell %s%u is outside the table's columns (range chooses what is read); it holds: %.*s",
                            name, cell->row, (int)text.size, text.bytes)
          : tw_arena_format(call->work.arena,
                            "the formula in %s%u has no stored result; open the workbook in Excel and save it", name,
                            cell->row);
  call->work.column = tw_intake_name(options->intake, call->step, field);
  return reason && tw_work_fault(&call->work, row, reason, (tw_text){0});
}

/* Every field starts as all NULLs. */
static tw_field *new_fields(const tw_intake *intake, tw_work *work) {
  tw_field *fields = TW_NEW_ARRAY(work->arena, tw_field, intake->field_count);
  for (uint32_t f = 0; fields && f < intake->field_count; f++) {
    tw_vector *texts = &fields[f].texts;
    if (!intake->needed[f]) continue;
    texts->nulls = tw_arena_take(work->arena, work->capacity);
    texts->texts = TW_NEW_ARRAY(work->arena, tw_text, work->capacity);
    fields[f].marks = tw_arena_zeroed(work->arena, work->capacity);
    if (!texts->nulls || !texts->texts || !fields[f].marks) return NULL;
    memset(texts->nulls, 1, work->capacity);
  }
  return fields;
}

TW_INLINE bool put_cell(const tw_excel_reading *options, tw_call *call, tw_field *fields, uint32_t row,
                        const tw_excel_cell *cell) {
  const tw_intake *intake = options->intake;
  uint32_t f = cell->column - options->first_field;
  if (TW_UNLIKELY(f >= intake->field_count || cell->kind == TW_EXCEL_UNCALCULATED))
    return fault_cell(options, call, row, cell);
  if (!intake->needed[f]) return true;
  tw_text *text = &fields[f].texts.texts[row];
  fields[f].texts.nulls[row] = 0;
  ((uint8_t *)fields[f].marks)[row] = cell->kind == TW_EXCEL_TEXT ? TW_CELL_PLAIN : TW_CELL_EXACT;
  if (cell->kind > TW_EXCEL_BOOLEAN) return *text = cell->text, true;
  tw_kind kind = call->step->outputs[TW_MAIN].schema.columns[intake->columns[f]].type.kind;
  *text = tw_excel_cell_text(options->book, call->work.arena, cell, kind >= TW_TIME && kind <= TW_TIMESTAMPTZ);
  return text->bytes != NULL;
}

/* Empty rows are skipped, except that in a table of one column they are NULLs. */
static tw_flow make_rows(tw_step *step, tw_call *call) {
  const tw_excel_reading *options = &((const reader *)step->state)->options;
  const tw_intake *intake = options->intake;
  const portion *taken = call->state;
  if (!taken->piece.count) return TW_DONE;
  const tw_excel_cell *first = taken->piece.cells, *end = first + taken->piece.count;
  uint32_t line = taken->row_before, spanned = end[-1].row - line, count = 0, capacity = spanned;
  bool keeps_blanks = intake->field_count == 1;
  if (!keeps_blanks) capacity = TW_MIN(TW_MIN(spanned, end[-1].row - first->row + 1), taken->piece.count);
  tw_batch raw;
  if (!tw_batch_new(&call->work, step->outputs[TW_MAIN].schema.count, capacity, &raw)) return TW_FAILED;
  tw_field *fields = new_fields(intake, &call->work);
  if (!fields) return TW_FAILED;
  for (const tw_excel_cell *cell = first; cell < end; cell++) {
    if (!counts(&options->area, cell)) continue;
    while (line < cell->row) {
      line = keeps_blanks ? line + 1 : cell->row;
      raw.positions[count++] = tw_position(intake->origin, line);
    }
    if (!put_cell(options, call, fields, count - 1, cell)) return TW_FAILED;
  }
  raw.rows.count = count;
  call->tallies[TW_TALLY_BLANK] += spanned - count;
  return tw_done_if(tw_intake_deliver(intake, call, fields, &raw));
}

bool tw_excel_reader_init(tw_step *step, const tw_excel_reading *options, tw_error *error) {
  static const tw_source source = {claim, {scan, place, make_rows, false}};
  reader *self = tw_step_new_state(step, sizeof *self, NULL, error);
  if (!self) return false;
  self->options = *options;
  self->last_row = options->area.first_row - 1;
  step->source = &source;
  return options->book->format->start(options->book, options->area.sheet, error) || name_file(self, error);
}
