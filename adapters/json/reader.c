/* The JSON source. Its claim copies out a block's worth of whole records, and any thread parses and types them. */
#include "adapters/json/json.h"
#include "core/base/utf8.h"

enum { USUAL_RECORD_SIZE = 64, MOST_CELLS = 1 << 20 };

typedef struct {
  tw_json_reading options;
  const tw_intake *intake;
  bool has_ended;
} reader;

typedef struct {
  tw_json_record *records; /* each is followed by a zero byte */
  uint32_t count;
  tw_error *failure; /* why nothing can be read after them; then one more record gives the line */
} piece;

static tw_flow claim(tw_step *step, tw_call *call) {
  reader *self = step->state;
  if (self->has_ended) return TW_END;
  tw_arena *arena = call->work.arena;
  size_t room = step->run->block_size;
  size_t most = 1 + TW_MIN(room / USUAL_RECORD_SIZE, MOST_CELLS / (self->intake->field_count + 1));
  piece *taken = call->state = TW_NEW(arena, piece);
  char *out = tw_arena_take(arena, room);
  if (!taken || !out || !(taken->records = TW_TAKE_ARRAY(arena, tw_json_record, most))) return TW_FAILED;
  tw_error failure;
  while (room && taken->count < most) {
    tw_json_record *record = &taken->records[taken->count];
    if (!tw_json_records_next(self->options.records, record, &failure) &&
        !(taken->failure = (tw_error *)tw_arena_copy(arena, &failure, sizeof failure)))
      return TW_FAILED;
    self->has_ended = !record->text.bytes;
    if (self->has_ended) break;
    size_t size = record->text.size;
    if (size >= room && !(out = tw_arena_take(arena, room = size + 1))) return TW_FAILED;
    record->text.bytes = memcpy(out, record->text.bytes, size);
    out[size] = 0;
    out += size + 1;
    room -= size + 1;
    taken->count++;
  }
  call->fraction = tw_input_fraction(tw_json_records_layout(self->options.records)->input);
  return TW_DONE;
}

static bool make_fields(const reader *self, tw_work *work, tw_field *fields, tw_json_cells *cells) {
  for (uint32_t f = 0; f < self->intake->field_count; f++) {
    if (!self->intake->needed[f]) continue;
    tw_json_cells *own = &cells[self->options.twins[f]];
    if (!own->texts) {
      *own = (tw_json_cells){TW_TAKE_ARRAY(work->arena, tw_text, work->capacity),
                             tw_arena_take(work->arena, work->capacity), tw_arena_zeroed(work->arena, work->capacity)};
      if (!own->texts || !own->nulls || !own->marks) return false;
      memset(own->nulls, 1, work->capacity);
    }
    fields[f] = (tw_field){{.texts = own->texts, .nulls = own->nulls}, own->marks};
  }
  return true;
}

/* Ends the batch before `row`, which fails the run with the call's error. */
static bool stop_at(const reader *self, tw_call *call, tw_batch *batch, uint32_t row, uint64_t line) {
  call->error->position = batch->positions[row] = tw_position(self->intake->origin, line);
  call->fails_at = row + 1;
  batch->rows.count = row;
  return true;
}

/* Records lie end to end, but for the last, so two checks nearly always do for all. */
static bool is_all_utf8(const piece *taken) {
  if (taken->count < 2) return false;
  tw_text first = taken->records[0].text, before_last = taken->records[taken->count - 2].text;
  size_t size = (size_t)(before_last.bytes + before_last.size - first.bytes);
  tw_text last = taken->records[taken->count - 1].text;
  return tw_utf8_valid_size(first.bytes, size) == size && tw_utf8_valid_size(last.bytes, last.size) == last.size;
}

static bool parse_records(const reader *self, tw_call *call, tw_json_parser *parser, tw_batch *batch) {
  const piece *taken = call->state;
  bool is_utf8 = is_all_utf8(taken);
  for (uint32_t row = 0; row < taken->count; row++) {
    tw_json_record record = taken->records[row];
    batch->positions[row] = tw_position(self->intake->origin, record.line);
    if (!is_utf8 && !tw_json_check_encoding(record.text, &record.line, call->error))
      return stop_at(self, call, batch, row, record.line);
    parser->row = row;
    if (TW_UNLIKELY(!tw_json_parse(parser, record.text, self->options.root))) {
      if (!parser->problem) return false;
      if (!tw_json_records_layout(self->options.records)->is_lines)
        return stop_at(self, call, batch, row, record.line + tw_json_explain(parser, record.text, call->error));
      tw_error why;
      tw_json_explain(parser, record.text, &why);
      parser->flaw = (tw_fault){.reason = tw_arena_string(parser->arena, why.reason), .value = record.text};
      if (!parser->flaw.reason) return false;
    }
    if (parser->flaw.reason && !tw_work_fault(&call->work, row, parser->flaw.reason, parser->flaw.value)) return false;
  }
  batch->rows.count = taken->count;
  if (!taken->failure) return true;
  *call->error = *taken->failure;
  return stop_at(self, call, batch, taken->count, taken->records[taken->count].line);
}

static tw_flow make_rows(tw_step *step, tw_call *call) {
  const reader *self = step->state;
  tw_arena *arena = call->work.arena;
  uint32_t field_count = self->intake->field_count;
  tw_field *fields = TW_NEW_ARRAY(arena, tw_field, field_count);
  tw_json_cells *cells = TW_NEW_ARRAY(arena, tw_json_cells, field_count);
  tw_json_parser parser = {.arena = arena,
                           .fields = cells,
                           .seen = TW_NEW_ARRAY(arena, uint32_t, self->options.node_count),
                           .knows_every_key = self->options.knows_every_key};
  tw_batch batch;
  if (!fields || !cells || !parser.seen ||
      !tw_batch_new(&call->work, step->outputs[TW_MAIN].schema.count, ((const piece *)call->state)->count + 1, &batch))
    return TW_FAILED;
  call->work.column = NULL;
  return tw_done_if(make_fields(self, &call->work, fields, cells) && parse_records(self, call, &parser, &batch) &&
                    tw_intake_deliver(self->intake, call, fields, &batch));
}

bool tw_json_reader_init(tw_step *step, const tw_json_reading *options, const tw_intake *intake, tw_error *error) {
  static const tw_source source = {claim, {.work = make_rows}};
  reader *self = tw_step_new_state(step, sizeof *self, NULL, error);
  if (!self) return false;
  *self = (reader){.options = *options, .intake = intake};
  step->source = &source;
  return true;
}
