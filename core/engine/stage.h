/* A stage: one source and the tree of steps that its rows stream through, run on all of the run's threads.
 *
 * Lua calls C and C never calls Lua, so the main thread drives: tw_stage_start, then tw_stage_work until it reports the
 * end, then tw_stage_free. Whenever tw_stage_work hands out a call, Lua takes that step's turn and gives the call back
 * with tw_stage_resume. */
#ifndef TW_STAGE_H
#define TW_STAGE_H

#include "core/engine/run.h"

TW_FFI_BEGIN
typedef struct tw_stage tw_stage;

/* The steps are listed depth first, the source at the head. The tree of the rejects may follow. A head is its own
 * parent. */
typedef struct {
  tw_step *step;
  uint32_t parent, output; /* whose rows it takes: an index in the list, and which of that step's outputs */
} tw_route;

typedef enum { TW_STAGE_SUCCEEDED, TW_STAGE_FAILED, TW_STAGE_TICK, TW_STAGE_CALLS } tw_stage_status;

typedef struct {
  tw_call *call;   /* with TW_STAGE_CALLS */
  uint64_t rows;   /* that the source has given so far */
  bool satisfied;  /* no step wants more rows */
  double fraction; /* of its input; 0 if unknown */
} tw_stage_news;

/* `error` must last as long as the stage, and is filled in if that fails. NULL when memory runs out. */
tw_stage *tw_stage_start(tw_run *run, const tw_route *routes, uint32_t count, tw_error *error);
/* Helps with the work until there is something to tell, or a tenth of a second has passed. Only calls for packets up to
 * the sequence `newest` are handed out. */
tw_stage_status tw_stage_work(tw_stage *stage, uint64_t newest, tw_stage_news *news);
void tw_stage_resume(tw_stage *stage, tw_call *call, tw_flow flow);
/* Stops the stage if it is still going. */
void tw_stage_free(tw_stage *stage);
TW_FFI_END

#endif
