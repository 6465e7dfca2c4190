/* distinct: passes on the first row of each key, and sends the others aside. Rows stream through for as long as the
 * keys fit in memory. The rest are deferred, and given when the input has ended. */
#include "core/steps/distinct.h"

#include "core/store/groups.h"
#include "core/store/groups_overflow.h"

enum { IS_REPEAT, ORDINAL, ADDED_COLUMNS }; /* what a deferred row has after the input's columns */

typedef struct {
  const tw_key *key;
  tw_groups seen;
  tw_overflow overflow;
  tw_schema deferred;
  uint32_t width;     /* of the input */
  bool gives_repeats; /* something reads them */
} distinct;

static tw_flow encode(tw_step *step, tw_call *call) {
  const distinct *self = step->state;
  tw_group_keys *keys = call->state = TW_NEW(call->work.arena, tw_group_keys);
  const tw_text *bytes = tw_key_encode(self->key, &call->work, call->input.columns, call->input.rows);
  return tw_done_if(keys && tw_group_keys_hash(&call->work, bytes, call->input.rows, keys));
}

static bool part(tw_call *call, tw_batch batch, tw_rows firsts) {
  call->outputs[TW_MAIN] = call->outputs[TW_SIDE] = batch;
  call->outputs[TW_MAIN].rows = firsts;
  return tw_rows_except(call->work.arena, firsts, &call->outputs[TW_SIDE].rows);
}

/* Known repeats wait too if they are read, since they must not overtake those that are yet to be found. */
static bool defer(distinct *self, tw_call *call, char **found) {
  const tw_group_keys *keys = call->state;
  tw_work *work = &call->work;
  tw_batch batch = call->input;
  tw_rows unknown;
  if (!tw_groups_find(&self->seen, work->arena, *keys, batch.rows, found, &unknown) ||
      !tw_batch_widen(work->arena, &batch, self->width, self->deferred.count))
    return false;
  tw_vector *is_repeat = &batch.columns[self->width + IS_REPEAT];
  if (!tw_vector_new(work, (tw_type){.kind = TW_BOOL}, is_repeat)) return false;
  TW_EACH_ROW (row, batch.rows) is_repeat->integers[row] = !!found[row];
  if (!self->gives_repeats) batch.rows = unknown;
  return tw_overflow_defer(&self->overflow, work, &self->deferred, batch, keys->bytes, call->error);
}

static tw_flow sift(tw_step *step, tw_call *call) {
  distinct *self = step->state;
  tw_rows rows = call->input.rows, firsts;
  char **found = TW_TAKE_ARRAY(call->work.arena, char *, call->work.capacity);
  if (!found) return TW_FAILED;
  if (tw_overflow_check(&self->overflow, self->seen.size, tw_groups_growth(&self->seen, rows.count)))
    return tw_done_if(defer(self, call, found));
  return tw_done_if(tw_groups_add(&self->seen, call->work.arena, *(tw_group_keys *)call->state, rows, found, &firsts) &&
                    part(call, call->input, firsts));
}

static bool firsts_of(const distinct *self, tw_arena *arena, const tw_batch *batch, tw_rows *firsts) {
  uint32_t *index = TW_TAKE_ARRAY(arena, uint32_t, batch->rows.count), count = 0;
  if (!index) return false;
  TW_EACH_ROW (row, batch->rows) {
    index[count] = row;
    count += !batch->columns[self->width + IS_REPEAT].integers[row];
  }
  *firsts = (tw_rows){index, count};
  return true;
}

static bool settle(void *context, tw_work *work, tw_batch batch, const bool *repeats, tw_error *error) {
  distinct *self = context;
  TW_EACH_ROW (row, batch.rows) batch.columns[self->width + IS_REPEAT].integers[row] |= repeats[row];
  return (self->gives_repeats || firsts_of(self, work->arena, &batch, &batch.rows)) &&
         tw_overflow_keep(&self->overflow, work, &self->deferred, &batch, error);
}

static bool input_ended(tw_step *step, tw_error *error) {
  distinct *self = step->state;
  tw_groups_free(&self->seen);
  return tw_overflow_replay(&self->overflow, &self->deferred, settle, self, error) &&
         tw_overflow_finish(&self->overflow, error);
}

static tw_flow claim(tw_step *step, tw_call *call) {
  call->state = TW_NEW(call->work.arena, tw_sorter_piece);
  return call->state ? tw_overflow_claim(&((distinct *)step->state)->overflow, call, call->state) : TW_FAILED;
}

static tw_flow give(tw_step *step, tw_call *call) {
  const distinct *self = step->state;
  tw_batch batch;
  tw_rows firsts;
  return tw_done_if(tw_overflow_give(&call->work, &self->deferred, *(tw_sorter_piece *)call->state, &batch) &&
                    firsts_of(self, call->work.arena, &batch, &firsts) && part(call, batch, firsts));
}

static void release(void *state) {
  distinct *self = state;
  tw_groups_free(&self->seen);
  tw_overflow_free(&self->overflow);
}

bool tw_distinct_init(tw_step *step, const tw_key *key, tw_error *error) {
  static const tw_phases phases = {.work = encode, .in_turn = sift};
  static const tw_source source = {claim, {.work = give}};
  distinct *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  const tw_output *firsts = &step->outputs[TW_MAIN], *repeats = &step->outputs[TW_SIDE];
  *self = (distinct){
      .key = key, .overflow.run = step->run, .width = firsts->schema.count, .gives_repeats = repeats->fate == TW_READ};
  if (!tw_overflow_schema(&step->run->arena, &firsts->schema, ADDED_COLUMNS, &self->deferred))
    return tw_fail_memory(error);
  for (uint32_t c = 0; c < self->width; c++) ((bool *)self->deferred.wanted)[c] |= repeats->schema.wanted[c];
  step->accept = &phases;
  step->input_ended = input_ended;
  step->source = &source;
  return true;
}
