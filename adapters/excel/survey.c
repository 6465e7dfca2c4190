/* Looks at a sheet ahead of the run. The opening rows show where the table is; only its footer or its width, when
 * they are asked for, take a pass through all of it. */
#include "adapters/excel/excel.h"
#include "core/base/memory.h"

enum { SAMPLE_ROWS = 100, SAMPLE_CELLS = 1 << 16 };

typedef struct {
  uint32_t row, width; /* the width so far */
} filled_row;

typedef struct {
  tw_workbook *book;
  tw_arena *arena;
  tw_excel_survey *survey;
  tw_buffer samples, rows; /* the rows are a ring: the last that is kept, and those after it */
  uint32_t row_count;
  filled_row latest;
  bool has_samples, is_done;
} surveyor;

static bool add_sample(surveyor *self, const tw_excel_cell *cell) {
  tw_text text = tw_excel_cell_text(self->book, self->arena, cell, false);
  if (!text.bytes || !(text.bytes = tw_arena_copy(self->arena, text.bytes, text.size))) return false;
  tw_excel_sample sample = {cell->row, cell->column, text};
  return tw_buffer_append(&self->samples, &sample, sizeof sample);
}

static filled_row *row_in_ring(const surveyor *self, uint32_t index) {
  return (filled_row *)self->rows.bytes + index % ((uint64_t)self->survey->skip_last + 1);
}

static bool look_at(surveyor *self, const tw_excel_cell *cell) {
  const tw_excel_survey *survey = self->survey;
  if (cell->row != self->latest.row) {
    self->has_samples |= self->row_count == SAMPLE_ROWS || self->samples.size > SAMPLE_CELLS * sizeof(tw_excel_sample);
    self->is_done = self->has_samples && !survey->skip_last && !survey->wants_width;
    if (self->row_count++ <= survey->skip_last && !tw_buffer_append(&self->rows, &self->latest, sizeof self->latest))
      return false;
  }
  self->latest = (filled_row){cell->row, TW_MAX(self->latest.width, cell->column + 1U)};
  *row_in_ring(self, self->row_count - 1) = self->latest;
  return self->has_samples || add_sample(self, cell);
}

static bool look_at_piece(surveyor *self, tw_arena *arena, tw_error *error) {
  const tw_excel_format *format = self->book->format;
  tw_excel_piece piece = {0};
  if (!format->take(self->book, arena, &piece, error) ||
      (format->scan && !format->scan(self->book, arena, &piece, error)) ||
      (format->place && !format->place(self->book, &piece, error)))
    return false;
  for (uint32_t i = 0; i < piece.count && !self->is_done; i++) {
    const tw_excel_cell *cell = &piece.cells[i];
    self->is_done = cell->row > self->survey->area.last_row;
    if (!tw_excel_area_has(&self->survey->area, cell) || (cell->kind == TW_EXCEL_TEXT && !cell->text.size)) continue;
    if (!look_at(self, cell)) return tw_fail_memory(error);
  }
  self->is_done |= piece.is_last;
  return true;
}

static bool conclude(const surveyor *self, tw_excel_survey *survey) {
  filled_row last = {0};
  if (self->row_count > survey->skip_last) last = *row_in_ring(self, self->row_count - 1 - survey->skip_last);
  if (survey->skip_last) survey->area.last_row = last.row;
  survey->width = last.width;
  survey->samples =
      (void *)tw_arena_copy(self->arena, self->samples.size ? self->samples.bytes : "", self->samples.size);
  survey->sample_count = (uint32_t)(self->samples.size / sizeof(tw_excel_sample));
  if (!survey->samples) return false;
  while (survey->sample_count && survey->samples[survey->sample_count - 1].row > last.row) survey->sample_count--;
  return true;
}

bool tw_excel_survey_sheet(tw_workbook *book, tw_arena *arena, tw_excel_survey *survey, tw_error *error) {
  surveyor self = {.book = book, .arena = arena, .survey = survey};
  tw_arena scratch = {0};
  bool ok = book->format->start(book, survey->area.sheet, error);
  for (; ok && !self.is_done; tw_arena_rewind(&scratch, (tw_arena_mark){0})) ok = look_at_piece(&self, &scratch, error);
  ok = ok && (conclude(&self, survey) || tw_fail_memory(error));
  tw_arena_free(&scratch);
  tw_buffer_free(&self.samples);
  tw_buffer_free(&self.rows);
  return ok;
}
