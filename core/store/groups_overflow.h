/* What a step that groups does when its table may grow no more. It keeps the table, and defers the rows that the table
 * cannot settle. When the input has ended those come back to it by key, and it settles them one key after the other.
 * What it makes of them is then put back in input order, so the result is the same as if all had fitted.
 *
 * The last column of every schema here is the row's ordinal, which deferring fills in and which orders the results.
 *
 * Call order: zero it and set `run`; tw_overflow_check and tw_overflow_defer, in turns; tw_overflow_replay, whose
 * callback calls tw_overflow_keep; tw_overflow_claim and tw_overflow_give, as a source; tw_overflow_free. */
#ifndef TW_GROUPS_OVERFLOW_H
#define TW_GROUPS_OVERFLOW_H

#include "core/store/sorter.h"

typedef struct {
  const tw_run *run;
  bool has_begun;
  int64_t deferred;
  tw_sorter *by_key, *by_ordinal;
} tw_overflow;

/* The columns of `base`, and then `count` wanted bigints. The list of `wanted` is the caller's to change. */
bool tw_overflow_schema(tw_arena *arena, const tw_schema *base, uint32_t count, tw_schema *schema);

/* Whether a step that holds `held` bytes and would take `more` must defer. Once it must, it always must. */
bool tw_overflow_check(tw_overflow *overflow, size_t held, size_t more);
/* `batch` has room for the ordinals' vector. `keys` is by row, and may be the NULL that says memory has run out. */
bool tw_overflow_defer(tw_overflow *overflow, tw_work *work, const tw_schema *schema, tw_batch batch,
                       const tw_text *keys, tw_error *error);

/* `repeats` says, by row, whether the row before had the same key. If it fails with no reason, memory ran out. */
typedef bool tw_overflow_settle(void *context, tw_work *work, tw_batch batch, const bool *repeats, tw_error *error);
bool tw_overflow_replay(tw_overflow *overflow, const tw_schema *schema, tw_overflow_settle *settle, void *context,
                        tw_error *error);
bool tw_overflow_keep(tw_overflow *overflow, tw_work *work, const tw_schema *schema, const tw_batch *batch,
                      tw_error *error);
/* Call it when all is kept. */
bool tw_overflow_finish(tw_overflow *overflow, tw_error *error);

tw_flow tw_overflow_claim(tw_overflow *overflow, tw_call *call, tw_sorter_piece *piece);
bool tw_overflow_give(tw_work *work, const tw_schema *schema, tw_sorter_piece piece, tw_batch *batch);
void tw_overflow_free(tw_overflow *overflow);

#endif
