/* The fixed-width destination. Any thread prints a batch's columns, turns away the rows that do not fit, and pads the
 * others into lines, which it encodes and compresses; the turn only writes the bytes. */
#include "adapters/fixed/fixed.h"
#include "core/base/utf8.h"

typedef struct {
  tw_fixed_writing options;
  tw_target *target;
} writer;

static tw_target *target_of(const tw_step *step) { return ((const writer *)step->state)->target; }

/* A column as text. */
typedef struct {
  tw_vector printed;
  uint32_t *padding; /* by row */
  bool pads_left;
} field;

static bool has_line_break(tw_text text) {
  bool found = false;
  for (size_t at = 0; at < text.size; at++) found |= (text.bytes[at] == '\n') | (text.bytes[at] == '\r');
  return found;
}

/* Works out each value's padding, or gives its row a fault. Adds the bytes that the column will take to `size`. */
static bool measure(tw_work *work, field *column, uint32_t width, tw_rows rows, size_t *size) {
  const char *too_wide = tw_arena_format(work->arena, "wider than its field of %u characters", width);
  if (!too_wide || !(column->padding = TW_TAKE_ARRAY(work->arena, uint32_t, work->capacity))) return false;
  TW_EACH_ROW (row, rows) {
    tw_text text = tw_is_null(&column->printed, row) ? (tw_text){"", 0} : column->printed.texts[row];
    uint32_t length = tw_utf8_length(text.bytes, text.size);
    const char *reason = width && length > width ? too_wide : NULL;
    if (has_line_break(text)) reason = "holds a line break, which a fixed-width file cannot";
    if (reason && !tw_work_fault(work, row, reason, text)) return false;
    column->padding[row] = width > length ? width - length : 0;
    *size += text.size + column->padding[row];
  }
  return true;
}

/* `out` is full of spaces. Returns the end of the lines. */
static char *lay_out(char *out, const field *fields, uint32_t count, tw_rows rows, tw_text line_end) {
  TW_EACH_ROW (row, rows) {
    for (const field *column = fields; column < fields + count; column++) {
      size_t padding = column->padding[row];
      if (!tw_is_null(&column->printed, row)) {
        tw_text text = column->printed.texts[row];
        memcpy(out + (column->pads_left ? padding : 0), text.bytes, text.size);
        out += text.size;
      }
      out += padding;
    }
    out = mempcpy(out, line_end.bytes, line_end.size);
  }
  return out;
}

static tw_flow format(tw_step *step, tw_call *call) {
  const tw_fixed_writing *options = &((const writer *)step->state)->options;
  tw_work *work = &call->work;
  tw_rows rows = call->input.rows;
  uint32_t count = options->layout.count;
  size_t size = rows.count * options->line_end.size;
  field *fields = TW_NEW_ARRAY(work->arena, field, count);
  tw_text *lines = call->state = TW_NEW(work->arena, tw_text);
  if (!fields || !lines) return TW_FAILED;
  for (uint32_t c = 0; c < count; c++) {
    const tw_column *column = &step->inputs->columns[c];
    work->column = column->name;
    fields[c].pads_left = column->type.kind >= TW_INT && column->type.kind <= TW_DOUBLE;
    if (!tw_convert(options->printers[c], work, &call->input.columns[c], rows, &fields[c].printed) ||
        !measure(work, &fields[c], options->layout.widths[c], rows, &size))
      return TW_FAILED;
  }
  char *start = tw_arena_take(work->arena, size);
  if (!start || !tw_call_divert(call, TW_SIDE, &call->input, &rows)) return TW_FAILED;
  memset(start, ' ', size);
  *lines = (tw_text){start, (size_t)(lay_out(start, fields, count, rows, options->line_end) - start)};
  return tw_done_if(tw_target_pack(target_of(step), work->arena, lines, call->error));
}

static tw_flow write_lines(tw_step *step, tw_call *call) {
  return tw_done_if(tw_target_put(target_of(step), *(const tw_text *)call->state, call->error));
}

static bool sync_file(tw_step *step, tw_error *error) { return tw_target_sync(target_of(step), error); }
static bool publish(tw_step *step, tw_error *error) { return tw_target_publish(target_of(step), error); }

bool tw_fixed_writer_init(tw_step *step, const tw_fixed_writing *options, tw_error *error) {
  static const tw_phases phases = {.work = format, .in_turn = write_lines};
  static const tw_sink sink = {sync_file, publish};
  writer *self = tw_step_new_state(step, sizeof *self, NULL, error);
  if (!self) return false;
  *self = (writer){*options, tw_target_open(&step->run->arena, &options->target, error)};
  step->accept = &phases;
  step->sink = &sink;
  return self->target && (!tw_target_is_new(self->target) || tw_target_write(self->target, options->header, error));
}
