/* Gives rows the columns of another schema: in its order and its types, with NULLs for those that they lack. A value
 * that its new type would change fails the run. */
#include "core/steps/steps.h"

static bool check_way_back(const tw_aligned_column *column, tw_type type, tw_work *work, const tw_vector *before,
                           const tw_vector *after, tw_rows rows) {
  tw_work trial = {.arena = work->arena, .capacity = work->capacity};
  tw_vector back;
  if (!tw_rows_without_nulls(work, before, &rows) || !tw_convert(column->way_back, &trial, after, rows, &back))
    return false;
  size_t width = tw_width(type);
  TW_EACH_ROW (row, rows) {
    if (tw_is_null(&back, row) ||
        memcmp((char *)back.values + width * row, (char *)before->values + width * row, width) != 0)
      return tw_work_fault(work, row, "has more digits than a double holds",
                           tw_value_as_text(work->arena, type, before, row));
  }
  return true;
}

static void fail_at_first_fault(tw_call *call) {
  TW_EACH_ROW (row, call->input.rows) {
    const tw_fault *fault = &call->work.faults[row];
    if (!fault->reason) continue;
    tw_fail(call->error, "%s. Convert the columns to one type first.", fault->reason);
    tw_error_set_cell(call->error, fault->column, fault->value);
    call->error->position = call->input.positions[row];
    call->fails_at = 1 + tw_root_of(&call->input, row);
    return;
  }
}

static bool align_column(tw_call *call, uint32_t place, tw_vector *result) {
  const tw_aligned_column *column = (const tw_aligned_column *)call->step->state + place;
  const tw_column *target = &call->step->outputs[TW_MAIN].schema.columns[place];
  if (column->source < 0) return tw_vector_constant(&call->work, target->type, NULL, result);
  const tw_vector *source = &call->input.columns[column->source];
  tw_type type = call->step->inputs->columns[column->source].type;
  call->work.column = target->name;
  return tw_convert(column->conversion, &call->work, source, call->input.rows, result) &&
         (!column->way_back || check_way_back(column, type, &call->work, source, result, call->input.rows));
}

static tw_flow align(tw_step *step, tw_call *call) {
  const tw_schema *schema = &step->outputs[TW_MAIN].schema;
  tw_batch *output = &call->outputs[TW_MAIN];
  *output = call->input;
  if (!tw_batch_widen(call->work.arena, output, 0, schema->count)) return TW_FAILED;
  for (uint32_t c = 0; c < schema->count; c++)
    if (schema->wanted[c] && !align_column(call, c, &output->columns[c])) return TW_FAILED;
  if (call->work.faults) fail_at_first_fault(call);
  return TW_DONE;
}

bool tw_align_init(tw_step *step, const tw_aligned_column *columns, tw_error *error) {
  static const tw_phases phases = {.work = align};
  (void)error;
  step->state = (void *)columns;
  step->accept = &phases;
  return true;
}
