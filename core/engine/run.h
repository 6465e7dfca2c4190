/* A run: the steps of one plan and what they share.
 *
 * Call order: tw_run_new; tw_run_add_step and the step's init function, for each step; stages (stage.h) and
 * tw_step_end_input as the plan has them; tw_step_sync on every sink, then tw_step_publish on each; tw_run_free, which
 * undoes whatever was not published. */
#ifndef TW_RUN_H
#define TW_RUN_H

#include "core/engine/step.h"

TW_FFI_BEGIN
enum { TW_MOST_THREADS = 256 };

struct tw_run {
  tw_arena arena; /* for all that is planned; only the main thread may take from it */
  uint32_t threads;
  uint32_t block_size; /* the bytes of input that make a batch */
  uint64_t memory;     /* the budget, in bytes */
  const char *temp_folder;
  int32_t step_count;
  const char **step_names; /* by step number, from 1 */
  const char **origin_names;
  uint32_t origin_count;

  uint64_t reject_limit, reject_count;
  bool shows_rejected_rows;  /* something reads the rejects' column Row */
  bool has_too_many_rejects; /* which is why the last stage failed */
};

tw_run *tw_run_new(void);
void tw_run_free(tw_run *run);
tw_step *tw_run_add_step(tw_run *run);
/* Names the next origin of rows; they are numbered from 1. It may be called during a stage. */
bool tw_run_add_origin(tw_run *run, const char *name);

/* Makes this the step that gives the rows of all outputs whose fate is TW_REJECTS. */
void tw_rejects_init(tw_step *step, uint64_t limit);

bool tw_step_end_input(tw_step *step, tw_error *error);
/* Frees what the step holds, once it has given its last row. */
void tw_step_finish(tw_step *step);
bool tw_step_sync(tw_step *step, tw_error *error);
bool tw_step_publish(tw_step *step, tw_error *error);
TW_FFI_END

/* NULL for a row that has no position. */
const char *tw_run_origin_name(const tw_run *run, uint64_t position);

/* Gives a step zeroed state in the run's arena. `release`, if any, gets it when the step has finished, and again when
 * the run is freed. */
void *tw_step_new_state(tw_step *step, size_t size, void (*release)(void *), tw_error *error);

/* Whether the engine can take `more` bytes and stay within the budget. */
bool tw_run_has_room(const tw_run *run, size_t more);
/* Whether a step that holds `held` bytes must spill before it takes `more`. Each may keep a sixteenth of the budget
 * whatever the others hold, so that none is starved into spilling crumbs. */
bool tw_run_must_spill(const tw_run *run, size_t held, size_t more);

/* Runs tasks 0 to count - 1 on all of the run's threads. It may be called from a turn. The lowest task that fails gives
 * the error. */
typedef bool tw_task(void *context, uint32_t task, uint32_t worker, tw_error *error);
bool tw_run_tasks(const tw_run *run, uint32_t count, tw_task *task, void *context, tw_error *error);

#endif
