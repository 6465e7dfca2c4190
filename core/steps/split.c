/* split: each condition sees only the rows that those before it left, and takes the ones for which it is true. */
#include "core/steps/steps.h"

enum { FIRST_BRANCH = TW_SIDE + 1 };

static bool send(tw_call *call, uint32_t branch, tw_rows rows) {
  tw_batch *output = &call->outputs[FIRST_BRANCH + branch];
  *output = call->input;
  output->rows = rows;
  if (!rows.count || call->step->outputs[FIRST_BRANCH + branch].fate < TW_FATAL) return true;
  tw_work unread = {.arena = call->work.arena, .capacity = call->work.capacity};
  const tw_branch *branches = call->step->state;
  TW_EACH_ROW (row, rows)
    if (!tw_work_fault(&unread, row, branches[branch].reason, (tw_text){0})) return false;
  output->faults = unread.faults;
  return true;
}

static bool branch_off(tw_call *call, uint32_t branch, tw_rows *rows) {
  const tw_branch *branches = call->step->state;
  tw_rows all = *rows;
  tw_vector verdicts;
  if (!tw_expr_evaluate(branches[branch].condition, &call->work, call->input.columns, all, &verdicts)) return false;
  if (branches[branch].null_reason) {
    TW_EACH_ROW (row, all)
      if (tw_is_null(&verdicts, row) && !tw_work_fault(&call->work, row, branches[branch].null_reason, (tw_text){0}))
        return false;
  }
  tw_call_forgive(call, all);
  uint32_t *taken = TW_TAKE_ARRAY(call->work.arena, uint32_t, all.count), taken_count = 0;
  uint32_t *left = TW_TAKE_ARRAY(call->work.arena, uint32_t, all.count), left_count = 0;
  if (!taken || !left) return false;
  const tw_fault *faults = call->work.faults;
  TW_EACH_ROW (row, all) {
    if (faults && faults[row].reason) continue;
    bool is_true = !tw_is_null(&verdicts, row) && verdicts.integers[row];
    taken[taken_count] = left[left_count] = row;
    taken_count += is_true;
    left_count += !is_true;
  }
  *rows = (tw_rows){left, left_count};
  return send(call, branch, (tw_rows){taken, taken_count});
}

static tw_flow split(tw_step *step, tw_call *call) {
  uint32_t rest = step->output_count - FIRST_BRANCH - 1;
  tw_rows left = call->input.rows, all = left;
  for (uint32_t branch = 0; branch < rest && left.count; branch++)
    if (!branch_off(call, branch, &left)) return TW_FAILED;
  return tw_done_if(send(call, rest, left) && tw_call_divert(call, TW_SIDE, &call->input, &all));
}

bool tw_split_init(tw_step *step, const tw_branch *branches, tw_error *error) {
  static const tw_phases phases = {.work = split};
  (void)error;
  step->state = (void *)branches;
  step->accept = &phases;
  return true;
}
