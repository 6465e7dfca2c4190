/* number: a batch draws its first number in turn, and fills in the column afterwards. */
#include "core/steps/steps.h"

static tw_flow draw(tw_step *step, tw_call *call) {
  int64_t *next = step->state;
  call->state = tw_arena_copy(call->work.arena, next, sizeof *next);
  *next += call->input.rows.count;
  return tw_done_if(call->state);
}

static tw_flow fill(tw_step *step, tw_call *call) {
  const tw_schema *schema = &step->outputs[TW_MAIN].schema;
  uint32_t last = schema->count - 1;
  tw_batch *output = &call->outputs[TW_MAIN];
  *output = call->input;
  if (!tw_batch_widen(call->work.arena, output, last, schema->count) ||
      !tw_vector_new(&call->work, schema->columns[last].type, &output->columns[last]))
    return TW_FAILED;
  int64_t number = *(const int64_t *)call->state, *numbers = output->columns[last].integers;
  TW_EACH_ROW (row, output->rows) numbers[row] = number++;
  return TW_DONE;
}

bool tw_number_init(tw_step *step, int64_t start, tw_error *error) {
  static const tw_phases phases = {.in_turn = draw, .after = fill};
  int64_t *next = tw_step_new_state(step, sizeof *next, NULL, error);
  if (!next) return false;
  *next = start;
  step->accept = &phases;
  return true;
}
