/* What steps do with the rows that went wrong. */
#include "core/engine/step.h"

bool tw_call_divert(tw_call *call, uint32_t output, const tw_batch *shown, tw_rows *rows) {
  const tw_fault *faults = call->work.faults;
  if (!faults) return true;
  tw_rows all = *rows;
  uint32_t *good = TW_TAKE_ARRAY(call->work.arena, uint32_t, all.count), good_count = 0;
  uint32_t *bad = TW_TAKE_ARRAY(call->work.arena, uint32_t, all.count), bad_count = 0;
  if (!good || !bad) return false;
  TW_EACH_ROW (row, all) {
    good[good_count] = bad[bad_count] = row;
    good_count += !faults[row].reason;
    bad_count += !!faults[row].reason;
  }
  call->outputs[output] = *shown;
  call->outputs[output].rows = (tw_rows){bad, bad_count};
  call->outputs[output].faults = faults;
  *rows = (tw_rows){good, good_count};
  return true;
}

void tw_call_forgive(tw_call *call, tw_rows rows) {
  tw_fault *faults = call->work.faults;
  if (!faults || !call->step->keeps_faulty_rows) return;
  TW_EACH_ROW (row, rows) {
    call->tallies[TW_TALLY_NULLED] += !!faults[row].reason;
    faults[row].reason = NULL;
  }
}
