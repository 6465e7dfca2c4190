/* Converts the declared columns of a batch, from left to right, so a row's fault is that of its first bad column. */
#include "core/steps/typing.h"

#include "core/value/scalar.h"

static bool require_values(tw_work *work, const tw_vector *column, tw_rows rows) {
  if (!column->nulls) return true;
  TW_EACH_ROW (row, rows) {
    if (column->nulls[row] && !tw_work_fault(work, row, "no value, but the column is not null", (tw_text){0}))
      return false;
  }
  return true;
}

static bool convert_marked(const tw_typed_column *typed, tw_work *work, tw_type type, const tw_vector *raw,
                           const uint8_t *marks, tw_rows rows, tw_vector *result) {
  if (!marks || !typed->plain) return tw_convert(typed->conversion, work, raw, rows, result);
  uint32_t *index = TW_TAKE_ARRAY(work->arena, uint32_t, rows.count);
  if (!index || !tw_vector_new(work, type, result) || !tw_vector_own_nulls(work, result, NULL)) return false;
  for (int exact = 0; exact <= 1; exact++) {
    tw_rows part = {index, 0};
    TW_EACH_ROW (row, rows)
      if ((marks[row] == TW_CELL_EXACT) == exact) index[part.count++] = row;
    tw_vector values;
    if (!tw_convert(exact ? typed->plain : typed->conversion, work, raw, part, &values)) return false;
    TW_EACH_ROW (row, part) {
      tw_scalar value = tw_scalar_at(type, &values, row);
      tw_scalar_put(type, result, row, &value);
      result->nulls[row] = tw_is_null(&values, row);
    }
  }
  return true;
}

bool tw_typing_apply(const tw_typing *typing, tw_call *call, const tw_batch *raw, const uint8_t *const *marks) {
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
      if (!convert_marked(each, work, schema->columns[each->column].type, &raw->columns[each->column],
                          marks ? marks[each->column] : NULL, typed.rows, column))
        return false;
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
  return tw_done_if(tw_typing_apply(step->state, call, &call->input, NULL));
}

bool tw_convert_init(tw_step *step, const tw_typing *typing, tw_error *error) {
  static const tw_phases phases = {.work = convert};
  (void)error;
  step->state = (void *)typing;
  step->accept = &phases;
  return true;
}
