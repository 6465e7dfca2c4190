/* sample: each row draws a lot from the seed and its ordinal, so batches and threads have no say in the result.
 *
 * For a share of the rows, the lot alone decides. For an exact number, the step takes the same stream twice: it counts
 * the first input, and then takes each row of the second with the chance (rows still wanted) / (rows still to come),
 * which makes every subset equally likely. The planner spools the second meanwhile, within the budget. */
#include "core/steps/steps.h"

typedef struct {
  tw_sampling plan; /* `rows` counts down */
  uint64_t seen, total;
} sampler;

/* SplitMix64's finalizer. Users keep seeds, so this must never change. */
static uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
  return bits ^ bits >> 31;
}

/* From 0 up to, but never, 1. */
static double lot_of(uint64_t seed, uint64_t ordinal) {
  return (double)(mix(seed + (ordinal + 1) * UINT64_C(0x9E3779B97F4A7C15)) >> 11) * 0x1p-53;
}

static tw_flow choose(tw_step *step, tw_call *call) {
  sampler *self = step->state, now = *self;
  tw_rows rows = call->input.rows;
  uint32_t *taken = TW_TAKE_ARRAY(call->work.arena, uint32_t, rows.count), taken_count = 0;
  uint32_t *left = TW_TAKE_ARRAY(call->work.arena, uint32_t, rows.count), left_count = 0;
  if (!taken || !left) return TW_FAILED;
  bool exact = step->input_count > 1;
  TW_EACH_ROW (row, rows) {
    double lot = lot_of(now.plan.seed, now.seen);
    bool chosen = exact ? lot * (double)(now.total - now.seen) < (double)now.plan.rows : lot < now.plan.share;
    now.seen++;
    now.plan.rows -= exact && chosen;
    taken[taken_count] = left[left_count] = row;
    taken_count += chosen;
    left_count += !chosen;
  }
  *self = now;
  call->outputs[TW_MAIN] = call->outputs[TW_SIDE] = call->input;
  call->outputs[TW_MAIN].rows = (tw_rows){taken, taken_count};
  call->outputs[TW_SIDE].rows = (tw_rows){left, left_count};
  return TW_DONE;
}

static const tw_phases choosing = {.in_turn = choose};

static bool start_choosing(tw_step *step, tw_error *error) {
  (void)error;
  if (step->current_input > 0) return true;
  ((sampler *)step->state)->total = step->rows_read;
  step->rows_read = 0; /* the same rows are about to be read again */
  step->accept = &choosing;
  return true;
}

bool tw_sample_init(tw_step *step, const tw_sampling *sampling, tw_error *error) {
  static const tw_phases counting = {0};
  sampler *self = tw_step_new_state(step, sizeof *self, NULL, error);
  if (!self) return false;
  self->plan = (tw_sampling){mix(sampling->seed), sampling->rows, sampling->share};
  step->accept = step->input_count > 1 ? &counting : &choosing;
  step->input_ended = step->input_count > 1 ? start_choosing : NULL;
  return true;
}
