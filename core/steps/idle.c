/* A step with no work of its own in C: discard, which the scheduler only counts, and collect, which Lua reads. */
#include "core/steps/steps.h"

bool tw_idle_init(tw_step *step, bool turn_in_lua, tw_error *error) {
  static const tw_phases phases[] = {{0}, {.turn_in_lua = true}};
  (void)error;
  step->accept = &phases[turn_in_lua];
  return true;
}
