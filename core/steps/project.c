/* select, drop and rename: a new list of the same vectors. */
#include "core/steps/steps.h"

static tw_flow project(tw_step *step, tw_call *call) {
  const uint32_t *sources = step->state;
  uint32_t count = step->outputs[TW_MAIN].schema.count;
  tw_batch *output = &call->outputs[TW_MAIN];
  *output = call->input;
  if (!tw_batch_widen(call->work.arena, output, 0, count)) return TW_FAILED;
  for (uint32_t c = 0; c < count; c++) output->columns[c] = call->input.columns[sources[c]];
  return TW_DONE;
}

bool tw_project_init(tw_step *step, const uint32_t *sources, tw_error *error) {
  static const tw_phases phases = {.work = project};
  (void)error;
  step->state = (void *)sources;
  step->accept = &phases;
  return true;
}
