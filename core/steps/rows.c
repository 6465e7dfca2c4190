/* tw.rows: serves literal rows. They come as text and are typed like a file's, so both follow the same rules. */
#include "core/steps/steps.h"

enum { USUAL_FIELD_SIZE = 8 };

static uint32_t rows_per_batch(const tw_step *step) {
  return 1 + step->run->block_size / USUAL_FIELD_SIZE / step->outputs[TW_MAIN].schema.count;
}

static tw_flow claim(tw_step *step, tw_call *call) {
  const tw_literal_rows *rows = step->state;
  return call->sequence * rows_per_batch(step) < rows->row_count ? TW_DONE : TW_END;
}

static tw_flow serve(tw_step *step, tw_call *call) {
  const tw_literal_rows *rows = step->state;
  uint32_t width = step->outputs[TW_MAIN].schema.count, first = (uint32_t)call->sequence * rows_per_batch(step);
  tw_batch raw;
  if (!tw_batch_new(&call->work, width, TW_MIN(rows_per_batch(step), rows->row_count - first), &raw)) return TW_FAILED;
  for (uint32_t c = 0; c < width; c++)
    raw.columns[c] = (tw_vector){.texts = rows->texts[c].texts + first, .nulls = rows->texts[c].nulls + first};
  TW_EACH_ROW (row, raw.rows) raw.positions[row] = tw_position(rows->origin, first + row + 1);
  return tw_done_if(tw_typing_apply(&rows->typing, call, &raw, NULL));
}

bool tw_rows_init(tw_step *step, const tw_literal_rows *rows, tw_error *error) {
  static const tw_source source = {claim, {.work = serve}};
  (void)error;
  step->state = (void *)rows;
  step->source = &source;
  return true;
}
