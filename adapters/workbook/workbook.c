/* Any thread lays a batch out as XML, with a gap wherever the row's number belongs. The turn, which knows the numbers,
 * fills them in as it copies the XML into the zip. A sheet's opening holds the widths of its columns, so it comes last.
 */
#include "adapters/workbook/workbook.h"

#include "adapters/workbook/cells.h"
#include "adapters/workbook/zip.h"

enum { LEAST_WIDTH = 8, MOST_WIDTH = 60, PADDING = 2, LABEL_ROOM = 16 };

_Static_assert(TW_EXCEL_CHARACTERS *TW_CELL_GROWTH + 2 * TW_CELL_ROOM < TW_ZIP_CHUNK, "a cell fits in a zip's room");

struct tw_workbook_writer {
  tw_zip zip;
  tw_target *target;
  uint32_t unsynced_sheets;
  bool is_published;
};

typedef struct {
  char bytes[LABEL_ROOM - 1];
  uint8_t size;
} label;

typedef struct {
  tw_worksheet_options options;
  tw_workbook_writer *book;
  tw_zip_entry *entry;
  label *letters; /* by column */
  uint32_t *widths, row_count;
} worksheet;

typedef struct {
  char *xml;
  uint32_t row_count;
  uint32_t *gap_counts; /* by row */
  uint32_t *spans;      /* the bytes that follow each gap */
  uint32_t *widths;     /* by column */
} draft;

static label letters_of(uint32_t column) {
  label letters = {.size = 1 + (column >= 26) + (column >= 26 * 27)};
  for (uint32_t i = letters.size; i-- > 0; column = column / 26 - 1) letters.bytes[i] = (char)('A' + column % 26);
  return letters;
}

static char *put_label(char *out, const label *text) { return (char *)memcpy(out, text, sizeof *text) + text->size; }

static void fail_row(tw_call *call, uint32_t row) {
  call->error->position = call->input.positions[row];
  call->fails_at = 1 + tw_root_of(&call->input, row);
}

/* `values` is NULL for the header. Stops before a row with too long a text, and gives its column in `too_long`. */
static bool lay_out(const tw_step *step, tw_arena *arena, const tw_vector *values, const tw_vector *texts, tw_rows rows,
                    draft *made, uint32_t *too_long) {
  const worksheet *self = step->state;
  const uint32_t count = step->inputs->count;
  size_t room = (size_t)(rows.count + 1) * (count + 1) * TW_CELL_ROOM;
  for (uint32_t c = 0; c < count; c++)
    TW_EACH_ROW (row, rows)
      if (!tw_is_null(&texts[c], row)) room += texts[c].texts[row].size * TW_CELL_GROWTH;
  *made = (draft){.gap_counts = TW_TAKE_ARRAY(arena, uint32_t, rows.count),
                  .spans = TW_TAKE_ARRAY(arena, uint32_t, (size_t)rows.count * (count + 1)),
                  .widths = TW_NEW_ARRAY(arena, uint32_t, count)};
  char *out = made->xml = tw_arena_take(arena, room);
  if (!out || !made->gap_counts || !made->spans || !made->widths) return false;
  uint32_t *span = made->spans;
  TW_EACH_ROW (row, rows) {
    const uint32_t *first_span = span;
    const char *gap = out;
    out = TW_PUT(out, "\">");
    for (uint32_t c = 0; c < count; c++) {
      if (tw_is_null(&texts[c], row)) continue;
      tw_text text = texts[c].texts[row];
      if (TW_UNLIKELY(text.size > TW_EXCEL_CHARACTERS) && tw_cell_length(text) > TW_EXCEL_CHARACTERS)
        return *too_long = c, true;
      if (text.size > made->widths[c]) made->widths[c] = TW_MAX(made->widths[c], (uint32_t)tw_cell_length(text));
      out = put_label(TW_PUT(out, "<c r=\""), &self->letters[c]);
      *span++ = (uint32_t)(out - gap);
      gap = out;
      out = values ? tw_cell_put(out, &self->options.columns[c], step->inputs->columns[c].type, &values[c], row, text)
                   : tw_cell_put_text(out, TW_STYLE_HEADER, text);
    }
    out = TW_PUT(out, "</row>");
    *span++ = (uint32_t)(out - gap);
    made->gap_counts[made->row_count++] = (uint32_t)(span - first_span);
  }
  tw_arena_shrink(arena, out);
  return true;
}

static bool fail_too_long(const tw_step *step, uint32_t column, tw_text text, tw_error *error) {
  tw_fail(error, "is longer than the %d characters that an Excel cell holds; cut it with LEFT, or use write_csv",
          TW_EXCEL_CHARACTERS);
  tw_error_set_cell(error, step->inputs->columns[column].name, text);
  return false;
}

static tw_flow format(tw_step *step, tw_call *call) {
  const worksheet *self = step->state;
  const tw_batch *batch = &call->input;
  uint32_t count = step->inputs->count, too_long = 0;
  tw_vector *texts = TW_TAKE_ARRAY(call->work.arena, tw_vector, count);
  draft *made = call->state = TW_NEW(call->work.arena, draft);
  if (!texts || !made) return TW_FAILED;
  for (uint32_t c = 0; c < count; c++)
    if (!tw_convert(self->options.columns[c].printer, &call->work, &batch->columns[c], batch->rows, &texts[c]))
      return TW_FAILED;
  if (!lay_out(step, call->work.arena, batch->columns, texts, batch->rows, made, &too_long)) return TW_FAILED;
  if (made->row_count < batch->rows.count) {
    uint32_t row = batch->rows.index[made->row_count];
    fail_too_long(step, too_long, texts[too_long].texts[row], call->error);
    fail_row(call, row);
  }
  return TW_DONE;
}

static bool add_rows(worksheet *self, const draft *made, tw_error *error) {
  const char *xml = made->xml, *limit;
  const uint32_t *span = made->spans;
  char *out = tw_zip_room(self->entry, &limit, error);
  if (!out) return false;
  for (uint32_t row = 0; row < made->row_count; row++) {
    label number = {0};
    number.size = (uint8_t)(tw_cell_put_count(number.bytes, ++self->row_count) - number.bytes);
    out = TW_PUT(out, "<row r=\"");
    for (const uint32_t *end = span + made->gap_counts[row]; span < end; xml += *span++) {
      out = tw_copy_loosely(put_label(out, &number), xml, *span);
      if (TW_LIKELY(out < limit)) continue;
      tw_zip_advance(self->entry, out);
      if (!(out = tw_zip_room(self->entry, &limit, error))) return false;
    }
  }
  tw_zip_advance(self->entry, out);
  return true;
}

static tw_flow take_turn(tw_step *step, tw_call *call) {
  worksheet *self = step->state;
  const draft *made = call->state;
  if (made->row_count > TW_EXCEL_ROWS - self->row_count) {
    tw_fail(call->error, "the sheet \"%s\" is full: Excel holds 1,048,576 rows%s; use several sheets, or write_csv",
            self->options.name, self->options.header ? ", counting the header" : "");
    fail_row(call, call->input.rows.index[TW_EXCEL_ROWS - self->row_count]);
    return TW_DONE;
  }
  for (uint32_t c = 0; c < step->inputs->count; c++) {
    int32_t shown = (int32_t)made->widths[c] + self->options.columns[c].margin;
    if (made->widths[c] && shown > (int32_t)self->widths[c]) self->widths[c] = (uint32_t)shown;
  }
  return tw_done_if(add_rows(self, made, call->error));
}

static bool add_header(tw_step *step, tw_error *error) {
  worksheet *self = step->state;
  tw_arena *arena = &step->run->arena;
  uint32_t count = step->inputs->count, too_long = 0;
  tw_vector *names = TW_NEW_ARRAY(arena, tw_vector, count);
  tw_text *texts = TW_NEW_ARRAY(arena, tw_text, count);
  tw_rows one = tw_all_rows(arena, 1);
  if (!names || !texts || !one.index) return tw_fail_memory(error);
  for (uint32_t c = 0; c < count; c++) {
    texts[c] = tw_text_of(step->inputs->columns[c].name);
    names[c].texts = &texts[c];
  }
  draft made;
  if (!lay_out(step, arena, NULL, names, one, &made, &too_long)) return tw_fail_memory(error);
  if (!made.row_count) return fail_too_long(step, too_long, texts[too_long], error);
  self->widths = made.widths;
  return add_rows(self, &made, error);
}

static bool end_sheet(tw_step *step, tw_error *error) {
  enum { FIXED_ROOM = 1024, COLUMN_ROOM = 64 };
  const worksheet *self = step->state;
  uint32_t count = step->inputs->count;
  char *opening = tw_arena_take(&step->run->arena, FIXED_ROOM + (size_t)count * COLUMN_ROOM);
  if (!opening) return tw_fail_memory(error);
  char *out = stpcpy(opening, "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n<worksheet xmlns=\""
                              "http://schemas.openxmlformats.org/spreadsheetml/2006/main\"><dimension ref=\"A1:");
  out = tw_cell_put_count(put_label(out, &self->letters[count - 1]), TW_MAX(self->row_count, 1));
  out = stpcpy(out, "\"/><sheetViews><sheetView workbookViewId=\"0\">");
  if (self->options.header)
    out = stpcpy(out, "<pane ySplit=\"1\" topLeftCell=\"A2\" activePane=\"bottomLeft\" state=\"frozen\"/>");
  out = stpcpy(out, "</sheetView></sheetViews><cols>");
  for (uint32_t c = 0; c < count; c++) {
    uint32_t width = TW_MIN(TW_MAX(self->widths[c] + self->widths[c] / 8, LEAST_WIDTH) + PADDING, MOST_WIDTH);
    out = tw_cell_put_count(stpcpy(out, "<col min=\""), c + 1);
    out = tw_cell_put_count(stpcpy(out, "\" max=\""), c + 1);
    out = stpcpy(tw_cell_put_count(stpcpy(out, "\" width=\""), width), "\" customWidth=\"1\"/>");
  }
  out = stpcpy(out, "</cols><sheetData>");
  return tw_zip_append(self->entry, tw_text_of("</sheetData></worksheet>"), error) &&
         tw_zip_end(self->entry, (tw_text){opening, (size_t)(out - opening)}, error);
}

static bool sync_sheet(tw_step *step, tw_error *error) {
  tw_workbook_writer *book = ((worksheet *)step->state)->book;
  return --book->unsynced_sheets ||
         (tw_zip_write(&book->zip, book->target, error) && tw_target_sync(book->target, error));
}

/* A failed run still publishes its rejects, but not at the price of a workbook that lacks its other sheets. */
static bool publish(tw_step *step, tw_error *error) {
  tw_workbook_writer *book = ((worksheet *)step->state)->book;
  if (book->unsynced_sheets || book->is_published) return true;
  book->is_published = true;
  return tw_target_publish(book->target, error);
}

tw_workbook_writer *tw_workbook_new(tw_run *run, const char *path, tw_error *error) {
  tw_workbook_writer *book = TW_NEW(&run->arena, tw_workbook_writer);
  if (!book) return tw_fail_memory(error), NULL;
  book->zip.run = run;
  book->target = tw_target_open(&run->arena, &(tw_target_options){.path = path}, error);
  return book->target ? book : NULL;
}

bool tw_workbook_add_part(tw_workbook_writer *book, const char *name, const char *xml, tw_error *error) {
  tw_zip_entry *entry = tw_zip_add(&book->zip, name, error);
  return entry && tw_zip_end(entry, tw_text_of(xml), error);
}

bool tw_worksheet_init(tw_step *step, tw_workbook_writer *book, const tw_worksheet_options *options, tw_error *error) {
  static const tw_phases phases = {.work = format, .in_turn = take_turn};
  static const tw_sink sink = {sync_sheet, publish};
  uint32_t count = step->inputs->count;
  worksheet *self = tw_step_new_state(step, sizeof *self, NULL, error);
  if (!self) return false;
  *self = (worksheet){.options = *options,
                      .book = book,
                      .entry = tw_zip_add(&book->zip, options->part_name, error),
                      .letters = TW_NEW_ARRAY(&step->run->arena, label, count),
                      .widths = TW_NEW_ARRAY(&step->run->arena, uint32_t, count)};
  if (!self->entry || !self->letters || !self->widths) return tw_fail_memory(error);
  for (uint32_t c = 0; c < count; c++) self->letters[c] = letters_of(c);
  book->unsynced_sheets++;
  step->accept = &phases;
  step->input_ended = end_sheet;
  step->sink = &sink;
  return !options->header || add_header(step, error);
}
