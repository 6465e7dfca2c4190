/* A step that hands its batches on as they are: union, whose inputs come one after the other, and count. */
#include "core/steps/steps.h"

static tw_flow pass(tw_step *step, tw_call *call) {
  (void)step;
  call->outputs[TW_MAIN] = call->input;
  return TW_DONE;
}

bool tw_pass_init(tw_step *step, tw_error *error) {
  static const tw_phases phases = {.work = pass};
  (void)error;
  step->accept = &phases;
  return true;
}
