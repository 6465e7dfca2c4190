/* The rows that a loader could not load, each with its fault. They are added in any order, and come back in the order
 * of their ordinals, within the run's budget.
 *
 * Call order: tw_refusals_start; tw_refusals_add, one thread at a time; tw_sorter_finish on `sorter`; the claim and the
 * work of a source; tw_refusals_free. */
#ifndef TW_REFUSALS_H
#define TW_REFUSALS_H

#include "core/base/memory.h"
#include "core/store/sorter.h"

typedef struct {
  tw_schema schema; /* of the records: the input's columns, as far as the side output wants them */
  tw_sorter *sorter;
  tw_buffer scratch;
} tw_refusals;

bool tw_refusals_start(tw_refusals *refusals, const tw_step *step);
/* Copies the record, which has no key, and the fault. */
bool tw_refusals_add(tw_refusals *refusals, uint64_t ordinal, const char *record, tw_fault fault, tw_error *error);
tw_flow tw_refusals_claim(tw_refusals *refusals, tw_call *call);
/* Sends the claimed rows to the side output. */
tw_flow tw_refusals_give(const tw_refusals *refusals, tw_call *call);
void tw_refusals_free(tw_refusals *refusals);

#endif
