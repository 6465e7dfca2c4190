/* read_sql. The claim fetches rows from the connection, and any thread cuts and types them. The query starts with the
 * first claim, so that no server waits on a reader whose stage has yet to come. */
#include "adapters/database/db.h"
#include "core/base/utf8.h"

typedef struct {
  tw_db_reading options;
  tw_db_shape shape;
  tw_arena arena;
  bool is_open;
  uint64_t rows_fetched;
} source;

typedef struct {
  tw_db_piece piece;
  uint64_t first_row;
} fetched;

static bool start(source *self, tw_error *error) {
  const tw_db_shape *declared = &self->options.shape;
  self->is_open = true;
  if (!tw_db_open(self->options.db, &self->options.query, &self->arena, &self->shape, error)) return false;
  bool same = self->shape.count == declared->count;
  for (uint32_t c = 0; same && c < declared->count; c++)
    same = strcmp(self->shape.columns[c].name, declared->columns[c].name) == 0;
  return same || tw_fail(error, "the query's columns have changed since this line ran");
}

static tw_flow claim(tw_step *step, tw_call *call) {
  source *self = step->state;
  tw_db *db = self->options.db;
  fetched *taken = call->state = TW_NEW(call->work.arena, fetched);
  if (!taken || (!self->is_open && !start(self, call->error))) return TW_FAILED;
  if (!db->driver->fetch(db, call->work.arena, step->run->block_size, &taken->piece, call->error)) return TW_FAILED;
  taken->first_row = self->rows_fetched + 1;
  self->rows_fetched += taken->piece.count;
  return taken->piece.count ? TW_DONE : TW_END;
}

TW_INLINE bool is_short_ascii(tw_text text) {
  return text.size <= 16 && !((tw_load64(text.bytes) | tw_load64(text.bytes + 8)) & UINT64_C(0x8080808080808080));
}

/* Not every database checks the text that it is given. */
static bool check_text(tw_work *work, tw_vector *column, tw_rows rows) {
  TW_EACH_ROW (row, rows) {
    tw_text *text = &column->texts[row];
    if (tw_is_null(column, row) || is_short_ascii(*text)) continue;
    size_t valid = tw_utf8_valid_size(text->bytes, text->size);
    if (valid == text->size) continue;
    text->size = valid;
    if (!tw_work_fault(work, row, "the rest of the text is not valid UTF-8; select it as bytes", *text)) return false;
  }
  return true;
}

static tw_flow make_rows(tw_step *step, tw_call *call) {
  const source *self = step->state;
  const tw_intake *intake = self->options.intake;
  const fetched *taken = call->state;
  tw_batch batch;
  tw_field *fields = TW_NEW_ARRAY(call->work.arena, tw_field, self->shape.count);
  if (!fields || !tw_batch_new(&call->work, step->outputs[TW_MAIN].schema.count, taken->piece.count, &batch) ||
      !self->options.db->driver->split(&self->shape, taken->piece, &call->work, fields))
    return TW_FAILED;
  TW_EACH_ROW (row, batch.rows) batch.positions[row] = tw_position(intake->origin, taken->first_row + row);
  for (uint32_t f = 0; f < self->shape.count; f++) {
    call->work.column = tw_intake_name(intake, step, f);
    if (intake->needed[f] && !check_text(&call->work, &fields[f].texts, batch.rows)) return TW_FAILED;
  }
  return tw_done_if(tw_intake_deliver(intake, call, fields, &batch));
}

static void release(void *state) {
  source *self = state;
  if (self->is_open) tw_db_finish(self->options.db);
  self->is_open = false;
  tw_arena_free(&self->arena);
}

bool tw_db_source_init(tw_step *step, const tw_db_reading *options, tw_error *error) {
  static const tw_source contract = {claim, {.work = make_rows}};
  source *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  self->options = *options;
  step->source = &contract;
  return true;
}
