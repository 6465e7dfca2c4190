/* sort and merge: rows go into the sorter as records, and come back in a later stage. The sorter is stable and the
 * inputs come one after the other, so a merge puts ties in the order of its inputs. */
#include "core/steps/sort.h"

#include <inttypes.h>

#include "core/base/memory.h"
#include "core/store/sorter.h"

typedef struct {
  tw_sort_options options;
  tw_sorter *sorter;
  tw_buffer previous; /* a merge's latest record of this input */
} sort;

static tw_flow pack(tw_step *step, tw_call *call) {
  const sort *self = step->state;
  const tw_text *keys = tw_key_encode(&self->options.key, &call->work, call->input.columns, call->input.rows);
  tw_records *packed = call->state = TW_NEW(call->work.arena, tw_records);
  return tw_done_if(keys && packed &&
                    tw_records_pack(call->work.arena, &step->outputs[TW_MAIN].schema, &call->input, keys, 0, packed));
}

static bool check_order(tw_step *step, tw_call *call) {
  sort *self = step->state;
  const char *previous = self->previous.size ? self->previous.bytes : NULL,
             *record = ((tw_records *)call->state)->bytes;
  TW_EACH_ROW (row, call->input.rows) {
    if (previous && tw_record_order(previous, record, 0) > 0) {
      tw_fail(call->error,
              "input %u is not sorted: this row belongs before the one on line %" PRIu64
              "\nSort that input, or use union and then sort.",
              step->current_input + 1, tw_line_of(tw_record_position(previous)));
      tw_error_set_cell(call->error, self->options.key_names,
                        tw_key_as_text(&self->options.key, call->work.arena, call->input.columns, row));
      call->error->position = call->input.positions[row];
      call->fails_at = 1 + tw_root_of(&call->input, row);
      return true;
    }
    previous = record;
    record += tw_record_size(record);
  }
  self->previous.size = 0;
  return !previous || tw_buffer_append(&self->previous, previous, tw_record_size(previous));
}

static tw_flow add(tw_step *step, tw_call *call) {
  sort *self = step->state;
  if (self->options.checks_order && !check_order(step, call)) return TW_FAILED;
  return tw_done_if(call->fails_at || tw_sorter_add(self->sorter, call->state, call->error));
}

static bool input_ended(tw_step *step, tw_error *error) {
  sort *self = step->state;
  self->previous.size = 0;
  return step->current_input + 1 < step->input_count || tw_sorter_finish(self->sorter, error);
}

static tw_flow claim(tw_step *step, tw_call *call) {
  tw_sorter_piece *piece = call->state = TW_NEW(call->work.arena, tw_sorter_piece);
  if (!piece || !tw_sorter_claim(((sort *)step->state)->sorter, call->work.arena, piece, call->error)) return TW_FAILED;
  call->fraction = piece->fraction;
  return piece->count ? TW_DONE : TW_END;
}

static tw_flow unpack(tw_step *step, tw_call *call) {
  const tw_sorter_piece *piece = call->state;
  const char **records = tw_sorter_order(call->work.arena, *piece);
  return tw_done_if(records && tw_records_to_batch(&call->work, &step->outputs[TW_MAIN].schema, records, piece->count,
                                                   &call->outputs[TW_MAIN]));
}

static void release(void *state) {
  sort *self = state;
  tw_sorter_free(self->sorter);
  self->sorter = NULL;
  tw_buffer_free(&self->previous);
}

bool tw_sort_init(tw_step *step, const tw_sort_options *options, tw_error *error) {
  static const tw_phases phases = {.work = pack, .in_turn = add};
  static const tw_source source = {claim, {.work = unpack}};
  sort *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  *self = (sort){.options = *options, .sorter = tw_sorter_new(step->run)};
  step->accept = &phases;
  step->input_ended = input_ended;
  step->source = &source;
  return self->sorter || tw_fail_memory(error);
}
