/* The fixed-width source. The CSV pieces find its lines (see adapters/csv/pieces.h), in a dialect with no quotes and a
 * delimiter that UTF-8 never holds. Records that have no line ends are given them as they are read. After its turn it
 * cuts the lines into fields and hands them to the intake. */
#include "adapters/csv/pieces.h"
#include "adapters/fixed/fixed.h"
#include "core/base/utf8.h"

enum { LONGEST_CHARACTER = 4 };

typedef struct {
  tw_fixed_reading options;
  tw_csv_pieces pieces;
} reader;

/* Cutting */

size_t tw_fixed_span(const char *bytes, size_t size, size_t count) {
  size_t at = 0;
  while (count >= 8 && at + 8 <= size && !(tw_load64(bytes + at) & UINT64_C(0x8080808080808080))) at += 8, count -= 8;
  for (; at < size; at++)
    if (((uint8_t)bytes[at] & 0xC0) != 0x80 && !count--) break;
  return at;
}

TW_INLINE tw_text trimmed(const char *start, const char *end) {
  const uint64_t spaces = UINT64_C(0x2020202020202020);
  while (end - start >= 8 && tw_load64(end - 8) == spaces) end -= 8;
  while (end > start && end[-1] == ' ') end--;
  while (start < end && *start == ' ') start++;
  return (tw_text){start, (size_t)(end - start)};
}

TW_INLINE void cut(const tw_fixed_layout *layout, tw_text line, bool is_ascii, tw_vector *fields, uint32_t row) {
  const char *at = line.bytes, *end = at + line.size;
  for (uint32_t f = 0; f < layout->count; f++) {
    size_t width = layout->widths[f], left = (size_t)(end - at);
    size_t size = !width ? left : is_ascii ? TW_MIN(width, left) : tw_fixed_span(at, left, width);
    if (fields[f].texts) {
      tw_text value = fields[f].texts[row] = trimmed(at, at + size);
      fields[f].nulls[row] = !value.size;
    }
    at += size;
  }
}

void tw_fixed_cut(const tw_fixed_layout *layout, const char *line, size_t size, tw_vector *fields, uint32_t row) {
  cut(layout, (tw_text){line, size}, false, fields, row);
}

/* Lines of the wrong length */

/* An editor strips all of a line's trailing spaces, and so never stops inside a value that is aligned to the right. */
static bool judge_short_line(const reader *self, tw_call *call, uint32_t row, tw_text line, uint32_t length) {
  const tw_fixed_layout *layout = &self->options.layout;
  const tw_intake *intake = self->options.intake;
  uint32_t field = 0, start = 0;
  while (start + layout->widths[field] <= length) start += layout->widths[field++];
  size_t offset = tw_fixed_span(line.bytes, line.size, start);
  tw_kind kind = call->step->outputs[TW_MAIN].schema.columns[intake->columns[field]].type.kind;
  bool is_number = kind >= TW_INT && kind <= TW_DOUBLE;
  bool is_cut = length > start && (is_number || line.bytes[offset] == ' ');
  if (line.size && line.bytes[line.size - 1] == ' ') is_cut = field + 1 < layout->count || line.bytes[offset] == ' ';
  if (!is_cut && self->options.has_line_ends) return true;
  const char *reason =
      tw_arena_format(call->work.arena, "the record is too short: %u characters, not %u (ragged = true takes it)",
                      length, layout->total);
  call->work.column = tw_intake_name(intake, call->step, field);
  return reason && tw_work_fault(&call->work, row, reason, line);
}

static bool judge_long_line(const reader *self, tw_call *call, uint32_t row, tw_text line, uint32_t length) {
  const tw_fixed_layout *layout = &self->options.layout;
  if (!layout->widths[layout->count - 1]) return true;
  tw_text surplus = trimmed(line.bytes + tw_fixed_span(line.bytes, line.size, layout->total), line.bytes + line.size);
  if (!surplus.size) return true;
  const char *reason =
      tw_arena_format(call->work.arena, "the record is too long: %u characters, not %u; the surplus is: %.*s", length,
                      layout->total, (int)surplus.size, surplus.bytes);
  call->work.column = NULL;
  return reason && tw_work_fault(&call->work, row, reason, line);
}

/* Reading */

/* Like tw_csv_piece_read, but puts a line end after each record. The file itself may have them only at its end. */
static bool read_unbroken(reader *self, tw_arena *arena, tw_csv_piece *taken, tw_error *error) {
  tw_csv_pieces *pieces = &self->pieces;
  size_t width = self->options.layout.total, size = pieces->tail.size, got;
  size_t reserve = LONGEST_CHARACTER * (width + 1), wanted = pieces->block_size + reserve;
  char *bytes = tw_arena_take(arena, size + wanted), *lines = tw_arena_take(arena, 2 * (size + wanted));
  if (!bytes || !lines) return false;
  if (size) memcpy(bytes, pieces->tail.bytes, size);
  if (!tw_input_read(pieces->input, bytes + size, wanted, &got, error)) return false;
  size += got;
  pieces->ended = got < wanted;
  while (pieces->ended && size && (bytes[size - 1] == '\n' || bytes[size - 1] == '\r')) size--;
  size_t at = 0;
  char *out = lines;
  while (size - at > (pieces->ended ? 0 : reserve)) {
    size_t record = tw_fixed_span(bytes + at, size - at, width);
    out = mempcpy(out, bytes + at, record);
    *out++ = '\n';
    at += record;
  }
  if (memchr(bytes, '\n', at) || memchr(bytes, '\r', at)) {
    tw_fail(error, "the file has line breaks, but line_end = false says that it has none");
    return false;
  }
  *taken = (tw_csv_piece){.text = {lines, (size_t)(out - lines)}, .is_last = pieces->ended};
  pieces->tail.size = 0;
  return at == size || tw_buffer_append(&pieces->tail, bytes + at, size - at);
}

static tw_flow claim(tw_step *step, tw_call *call) {
  reader *self = step->state;
  tw_arena *arena = call->work.arena;
  if (self->pieces.ended) return TW_END;
  bool ok = (call->state = TW_NEW(arena, tw_csv_piece)) &&
            (self->options.has_line_ends ? tw_csv_piece_read(&self->pieces, arena, call->state, call->error)
                                         : read_unbroken(self, arena, call->state, call->error));
  call->fraction = tw_input_fraction(self->options.input);
  return tw_done_if(ok);
}

static tw_flow find_lines(tw_step *step, tw_call *call) {
  const reader *self = step->state;
  return tw_done_if(tw_csv_piece_scan(&self->pieces, call->work.arena, call->state));
}

static tw_flow number_lines(tw_step *step, tw_call *call) {
  reader *self = step->state;
  return tw_done_if(tw_csv_piece_confirm(&self->pieces, call->work.arena, call->state));
}

/* Cuts the first `rows->count` lines, and selects those that are not blank. */
static bool cut_lines(const reader *self, tw_call *call, const tw_csv_block *block, tw_vector *fields, tw_rows *rows) {
  const tw_fixed_layout *layout = &self->options.layout;
  bool all_ascii = tw_utf8_length(block->bytes, block->size) == block->size;
  uint32_t *index = (uint32_t *)rows->index, count = 0;
  for (uint32_t row = 0; row < rows->count; row++) {
    tw_text line = tw_csv_raw(block, row, 0, 0);
    if (tw_csv_is_end_mark(line) || (layout->count > 1 && !trimmed(line.bytes, line.bytes + line.size).size)) continue;
    index[count++] = row;
    uint32_t length = all_ascii ? (uint32_t)line.size : tw_utf8_length(line.bytes, line.size);
    if (length == line.size)
      cut(layout, line, true, fields, row);
    else
      cut(layout, line, false, fields, row);
    if (TW_LIKELY(length == layout->total) || (length < layout->total && self->options.intake->ragged)) continue;
    if (!(length < layout->total ? judge_short_line : judge_long_line)(self, call, row, line, length)) return false;
  }
  call->tallies[TW_TALLY_BLANK] += rows->count - count;
  rows->count = count;
  return true;
}

static tw_flow make_rows(tw_step *step, tw_call *call) {
  const reader *self = step->state;
  const tw_intake *intake = self->options.intake;
  const tw_csv_piece *taken = call->state;
  tw_work *work = &call->work;
  tw_batch batch;
  if (!taken->text.bytes) return TW_DONE;
  if (!tw_batch_new(work, step->outputs[TW_MAIN].schema.count, taken->block.record_count + 1, &batch)) return TW_FAILED;
  tw_csv_number_lines(&taken->block, tw_position(intake->origin, taken->first_line), batch.positions);
  tw_csv_cell end = {.record = taken->block.record_count};
  if (tw_csv_piece_find_fatal(taken, &end, call->error)) {
    call->error->position = batch.positions[end.record];
    call->fails_at = end.record + 1;
  }
  batch.rows.count = end.record;

  uint32_t count = self->options.layout.count;
  tw_vector *texts = TW_NEW_ARRAY(work->arena, tw_vector, count);
  tw_field *fields = TW_NEW_ARRAY(work->arena, tw_field, count);
  if (!texts || !fields) return TW_FAILED;
  for (uint32_t f = 0; f < count; f++) {
    if (!intake->needed[f]) continue;
    if (!tw_vector_new(work, (tw_type){.kind = TW_STRING}, &texts[f]) || !tw_vector_own_nulls(work, &texts[f], NULL))
      return TW_FAILED;
    fields[f].texts = texts[f];
  }
  return tw_done_if(cut_lines(self, call, &taken->block, texts, &batch.rows) &&
                    tw_intake_deliver(intake, call, fields, &batch));
}

static void release(void *state) { tw_csv_pieces_free(&((reader *)state)->pieces); }

bool tw_fixed_reader_init(tw_step *step, const tw_fixed_reading *options, tw_error *error) {
  static const tw_source source = {claim, {find_lines, number_lines, make_rows, false}};
  reader *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  self->options = *options;
  self->pieces = (tw_csv_pieces){.input = options->input,
                                 .dialect = {.delimiter = "\xFF", .delimiter_size = 1},
                                 .block_size = step->run->block_size,
                                 .next_line = options->first_line};
  step->source = &source;
  return true;
}
