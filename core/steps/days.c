/* The source behind tw.calendar: one column, with every date of a range. */
#include "core/steps/steps.h"

enum { DAYS_PER_BATCH = 4096 };

static int64_t first_day(const tw_days *days, const tw_call *call) {
  return days->first + (int64_t)call->sequence * DAYS_PER_BATCH;
}

static tw_flow claim(tw_step *step, tw_call *call) {
  const tw_days *days = step->state;
  return first_day(days, call) <= days->last ? TW_DONE : TW_END;
}

static tw_flow serve(tw_step *step, tw_call *call) {
  const tw_days *days = step->state;
  int64_t first = first_day(days, call);
  tw_batch *batch = &call->outputs[TW_MAIN];
  if (!tw_batch_new(&call->work, 1, (uint32_t)TW_MIN(DAYS_PER_BATCH, days->last - first + 1), batch) ||
      !tw_vector_new(&call->work, (tw_type){.kind = TW_DATE}, batch->columns))
    return TW_FAILED;
  TW_EACH_ROW (row, batch->rows) {
    batch->columns->integers[row] = first + row;
    batch->positions[row] = tw_position(days->origin, (uint64_t)(first + row - days->first + 1));
  }
  return TW_DONE;
}

bool tw_days_init(tw_step *step, const tw_days *days, tw_error *error) {
  static const tw_source source = {claim, {.work = serve}};
  (void)error;
  step->state = (void *)days;
  step->source = &source;
  return true;
}
