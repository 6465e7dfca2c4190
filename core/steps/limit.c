/* limit: passes the first rows and sends the rest aside. If nothing reads the rest, it tells the scheduler which row
 * was its last, and the source stops once no other step wants more. */
#include "core/steps/steps.h"

static tw_flow count_off(tw_step *step, tw_call *call) {
  uint64_t *left = step->state;
  tw_rows rows = call->input.rows;
  uint32_t taken = (uint32_t)TW_MIN(*left, rows.count);
  *left -= taken;
  call->outputs[TW_MAIN] = call->outputs[TW_SIDE] = call->input;
  call->outputs[TW_MAIN].rows.count = taken;
  call->outputs[TW_SIDE].rows = (tw_rows){rows.index + taken, rows.count - taken};
  if (taken && !*left && step->outputs[TW_SIDE].fate != TW_READ)
    call->enough = 1 + tw_root_of(&call->input, rows.index[taken - 1]);
  return TW_DONE;
}

bool tw_limit_init(tw_step *step, uint64_t count, tw_error *error) {
  static const tw_phases phases = {.in_turn = count_off};
  uint64_t *left = tw_step_new_state(step, sizeof *left, NULL, error);
  if (!left) return false;
  *left = count;
  step->accept = &phases;
  step->has_enough = count == 0 && step->outputs[TW_SIDE].fate != TW_READ;
  return true;
}
