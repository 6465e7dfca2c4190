/* filter: narrows the selection to the rows whose condition is true. */
#include "core/steps/steps.h"

static tw_flow filter(tw_step *step, tw_call *call) {
  tw_rows rows = call->input.rows;
  tw_vector verdicts;
  if (!tw_expr_evaluate(step->state, &call->work, call->input.columns, rows, &verdicts)) return TW_FAILED;
  tw_call_forgive(call, rows);
  if (!tw_call_divert(call, TW_SIDE, &call->input, &rows) || !tw_rows_without_nulls(&call->work, &verdicts, &rows))
    return TW_FAILED;
  uint32_t *kept = TW_TAKE_ARRAY(call->work.arena, uint32_t, rows.count), count = 0;
  if (!kept) return TW_FAILED;
  TW_EACH_ROW (row, rows) {
    kept[count] = row;
    count += (uint32_t)verdicts.integers[row];
  }
  call->outputs[TW_MAIN] = call->input;
  call->outputs[TW_MAIN].rows = (tw_rows){kept, count};
  return TW_DONE;
}

bool tw_filter_init(tw_step *step, const tw_expr *condition, tw_error *error) {
  static const tw_phases phases = {.work = filter};
  (void)error;
  step->state = (void *)condition;
  step->accept = &phases;
  return true;
}
