/* unpivot: a row for each cell, row by row. A batch goes out in rounds of about its own number of rows, so memory does
 * not grow with the number of cells, and no input row's cells are parted. */
#include "core/steps/steps.h"

enum { LEAST_ROUND = 256 };

/* The cells of one round. */
typedef struct {
  uint32_t *rows, *cells, count;
} picks;

static uint32_t kept_count(const tw_step *step) { return step->outputs[TW_MAIN].schema.count - 2; }

/* Moves `done`, the number of input rows that are dealt with. */
static bool pick(tw_call *call, uint32_t *done, picks *picked) {
  const tw_step *step = call->step;
  bool keeps_nulls = ((const tw_unpivot *)step->state)->keeps_nulls;
  const tw_vector *cells = call->input.columns + kept_count(step);
  tw_rows rows = call->input.rows;
  uint32_t cell_count = step->inputs->count - kept_count(step), enough = TW_MAX(rows.count, LEAST_ROUND), count = 0;
  uint32_t *from_rows = TW_TAKE_ARRAY(call->work.arena, uint32_t, enough + cell_count);
  uint32_t *from_cells = TW_TAKE_ARRAY(call->work.arena, uint32_t, enough + cell_count);
  if (!from_rows || !from_cells) return false;
  while (*done < rows.count && count < enough) {
    uint32_t row = rows.index[(*done)++], before = count;
    for (uint32_t cell = 0; cell < cell_count; cell++) {
      from_rows[count] = row;
      from_cells[count] = cell;
      count += keeps_nulls || !tw_is_null(&cells[cell], row);
    }
    call->tallies[TW_TALLY_NO_CELLS] += count == before;
  }
  *picked = (picks){from_rows, from_cells, count};
  return true;
}

static bool fill_labels(tw_call *call, picks picked, tw_vector *labels) {
  const tw_text *texts = ((const tw_unpivot *)call->step->state)->labels;
  if (!tw_vector_new(&call->work, (tw_type){.kind = TW_STRING}, labels)) return false;
  for (uint32_t i = 0; i < picked.count; i++) labels->texts[i] = texts[picked.cells[i]];
  return true;
}

static bool fill_values(tw_call *call, picks picked, tw_type type, tw_vector *values) {
  const tw_vector *cells = call->input.columns + kept_count(call->step);
  if (!tw_vector_new(&call->work, type, values)) return false;
  if (tw_width(type) == 8)
    for (uint32_t i = 0; i < picked.count; i++) values->integers[i] = cells[picked.cells[i]].integers[picked.rows[i]];
  else
    for (uint32_t i = 0; i < picked.count; i++) values->guids[i] = cells[picked.cells[i]].guids[picked.rows[i]];
  if (!((const tw_unpivot *)call->step->state)->keeps_nulls) return true;
  if (!tw_vector_own_nulls(&call->work, values, NULL)) return false;
  for (uint32_t i = 0; i < picked.count; i++) values->nulls[i] = tw_is_null(&cells[picked.cells[i]], picked.rows[i]);
  return true;
}

static bool emit(tw_call *call, picks picked) {
  const tw_schema *schema = &call->step->outputs[TW_MAIN].schema;
  uint32_t label = kept_count(call->step), value = label + 1;
  tw_schema kept = {schema->columns, schema->wanted, label};
  tw_batch *output = &call->outputs[TW_MAIN];
  return tw_batch_gather(&call->work, &kept, &call->input, picked.rows, picked.count, output) &&
         tw_batch_widen(call->work.arena, output, kept.count, schema->count) &&
         (!schema->wanted[label] || fill_labels(call, picked, &output->columns[label])) &&
         (!schema->wanted[value] || fill_values(call, picked, schema->columns[value].type, &output->columns[value]));
}

static tw_flow unpivot(tw_step *step, tw_call *call) {
  (void)step;
  if (!call->state) call->state = TW_NEW(call->work.arena, uint32_t);
  uint32_t *done = call->state;
  picks picked;
  if (!done || !pick(call, done, &picked) || (picked.count && !emit(call, picked))) return TW_FAILED;
  return *done < call->input.rows.count ? TW_MORE : TW_DONE;
}

bool tw_unpivot_init(tw_step *step, const tw_unpivot *options, tw_error *error) {
  static const tw_phases phases = {.work = unpivot};
  (void)error;
  step->state = (void *)options;
  step->accept = &phases;
  return true;
}
