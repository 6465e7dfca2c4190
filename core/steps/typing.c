/* Converts the declared columns of a batch, from left to right, so a row's fault is that of its first bad column. */
#include "core/steps/typing.h"

static bool require_values(tw_work *work, const tw_vector *column, tw_rows rows) {
  if (!column->nulls) return true;
  TW_EACH_ROW (row, rows) {
    if (column->nulls[row] && !tw_work_fault(work, row, "no value, but the column is not null", (tw_text){0}))
      return false;
  }
  return true;
}

bool tw_typing_apply(const tw_typing *typing, tw_call *call, const tw_batch *raw) {
  const tw_schema *schema = &call->step->outputs[TW_MAIN].schema;
  tw_work *work = &call->work;
  tw_batch typed = *raw;
  if (!tw_batch_widen(work->arena, &typed, schema->count, schema->count)) return false;
  if (!tw_call_divert(call, TW_SIDE, raw, &typed.rows)) return false;
  for (int strict = 0; strict <= call->step->keeps_faulty_rows; strict++) {
    for (const tw_typed_column *each = typing->columns; each < typing->columns + typing->count; each++) {
      /* With on_error = "null", columns that cannot take a NULL wait until the others' faults are forgiven. */
      if (call->step->keeps_faulty_rows && each->not_null != strict) continue;
      tw_vector *column = &typed.columns[each->column];
      work->column = schema->columns[each->column].name;
      if (!tw_convert(each->conversion, work, &raw->columns[each->column], typed.rows, column)) return false;
      if (each->not_null && !require_values(work, column, typed.rows)) return false;
    }
    if (!strict) tw_call_forgive(call, typed.rows);
  }
  typed.rows = raw->rows;
  if (!tw_call_divert(call, TW_SIDE, raw, &typed.rows)) return false;
  call->outputs[TW_MAIN] = typed;
  return true;
}

static tw_flow convert(tw_step *step, tw_call *call) {
  return tw_done_if(tw_typing_apply(step->state, call, &call->input));
}

bool tw_convert_init(tw_step *step, const tw_typing *typing, tw_error *error) {
  static const tw_phases phases = {.work = convert};
  (void)error;
  step->state = (void *)typing;
  step->accept = &phases;
  return true;
}
