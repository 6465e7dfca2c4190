/* derive: adds and replaces columns. A row that fails is rejected as it came in. */
#include "core/steps/steps.h"

static tw_flow derive(tw_step *step, tw_call *call) {
  const tw_derivations *derivations = step->state;
  const tw_schema *schema = &step->outputs[TW_MAIN].schema;
  tw_batch batch = call->input;
  if (!tw_batch_widen(call->work.arena, &batch, step->inputs->count, schema->count)) return TW_FAILED;
  for (const tw_derivation *each = derivations->list; each < derivations->list + derivations->count; each++) {
    tw_vector result;
    call->work.column = schema->columns[each->column].name;
    if (!tw_expr_evaluate(each->expr, &call->work, batch.columns, batch.rows, &result)) return TW_FAILED;
    batch.columns[each->column] = result;
  }
  tw_call_forgive(call, batch.rows);
  if (!tw_call_divert(call, TW_SIDE, &call->input, &batch.rows)) return TW_FAILED;
  call->outputs[TW_MAIN] = batch;
  return TW_DONE;
}

bool tw_derive_init(tw_step *step, const tw_derivations *derivations, tw_error *error) {
  static const tw_phases phases = {.work = derive};
  (void)error;
  step->state = (void *)derivations;
  step->accept = &phases;
  return true;
}
