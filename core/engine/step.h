/* The contracts between the scheduler and a step.
 *
 * A SOURCE claims its input piece by piece and turns each piece into a batch. A TRANSFORM turns a batch into batches on
 * its outputs. A SINK takes batches, and publishes when the whole run has succeeded. A step may play several parts: a
 * sort takes rows like a sink and gives them back, in a later stage, like a source.
 *
 * Whatever a step does to a batch, it does in up to three phases:
 *
 *   work      on any thread, on many batches at once
 *   in_turn   on one batch at a time, in input order; may change the step's state without a lock
 *   after     like `work`
 *
 * Call order: the step's own init function; for each input in turn, the phases on each of its batches and then
 * `input_ended`; `claim` and the `produce` phases until the claim says TW_END; `sync`; `publish`. A run may stop
 * anywhere, so a step ties what it holds to the run's arena, or frees it in `release`. */
#ifndef TW_STEP_H
#define TW_STEP_H

#include "core/base/error.h"
#include "core/engine/batch.h"

TW_FFI_BEGIN
typedef struct tw_run tw_run;
typedef struct tw_step tw_step;

typedef enum {
  TW_FAILED, /* the call's error says why; if that is left blank, memory ran out */
  TW_DONE,
  TW_MORE, /* send these outputs on and call this phase again. Only memory taken in the first call lasts till then */
  TW_END,  /* from `claim`: there is no more input */
} tw_flow;

/* What becomes of the rows that reach an output. */
typedef enum {
  TW_READ,    /* other steps take them */
  TW_DROPPED, /* they are only counted */
  TW_FATAL,   /* the first fails the run */
  TW_REJECTS, /* they go to the run's rejects */
} tw_fate;

typedef struct {
  tw_schema schema;
  uint8_t fate;
  bool explains; /* its last three columns are ErrorLine, ErrorColumn and ErrorReason, which the scheduler fills in */
  uint64_t rows;
} tw_output;

enum {
  TW_MAIN = 0, /* the main output; side outputs follow */
  TW_SIDE = 1,
  TW_TALLY_NULLED = 0, /* rows kept with a NULL in place of a bad value; other tallies mean what the step likes */
  TW_TALLIES = 8,
  TW_SAMPLES = 5,
};

/* One step's dealings with one packet. */
typedef struct {
  tw_step *step;
  tw_work work; /* set up for the input batch */
  tw_batch input;
  tw_batch *outputs; /* empty to begin with */
  void *state;       /* the step's to use, from one phase to the next */
  uint64_t sequence; /* the packet's place in its stage */
  uint32_t worker;   /* the thread that is calling, from 0 */
  uint32_t enough;   /* set to 1 + the root of the last row that the step will ever want */
  uint32_t fails_at; /* set to 1 + the root of a row that fails the run with `error`; earlier outputs go on */
  bool needs_no_lua; /* set in `work` to pass through a turn in Lua without it */
  bool is_unwanted;  /* after TW_MORE, for a turn in Lua: no step after this one wants the rest */
  double fraction;   /* a source sets how much of its input is read, if it knows */
  uint64_t tallies[TW_TALLIES];
  tw_error *error;
} tw_call;

typedef tw_flow (*tw_phase)(tw_step *step, tw_call *call);

typedef struct {
  tw_phase work, in_turn, after;
  bool turn_in_lua; /* the turn is taken by the main thread, in Lua */
} tw_phases;

typedef struct {
  tw_phase claim; /* one at a time, in order, with no input; keep it short */
  tw_phases produce;
} tw_source;

typedef struct {
  bool (*sync)(tw_step *step, tw_error *error); /* all that can fail, short of showing the result */
  bool (*publish)(tw_step *step, tw_error *error);
} tw_sink;

struct tw_step {
  /* Set by the planner. */
  tw_run *run;
  int32_t number;
  const tw_schema *inputs;
  tw_output *outputs;
  uint32_t input_count, output_count;
  bool keeps_faulty_rows; /* on_error = "null" */
  tw_error *samples;      /* room for the first TW_SAMPLES rows that it rejects; NULL if nobody will look */

  /* Set by the step's init function. `input_ended` may change `accept` for the next input. */
  void *state;
  const tw_phases *accept;
  bool (*input_ended)(tw_step *step, tw_error *error);
  const tw_source *source;
  const tw_sink *sink;
  void (*release)(void *state);
  bool has_enough;   /* it wants no more rows */
  bool wants_it_all; /* it must see every row, whatever the steps after it want */

  /* Kept by the scheduler. */
  uint32_t current_input, sample_count;
  uint64_t rows_read, tallies[TW_TALLIES];
  uint32_t account; /* of its memory */
  double seconds;   /* spent in its phases and hooks, added over the threads */
};
TW_FFI_END

static inline tw_flow tw_done_if(bool succeeded) { return succeeded ? TW_DONE : TW_FAILED; }

/* Takes the rows that have faults out of `rows` and sends them to a side output, with the columns of `shown`. */
bool tw_call_divert(tw_call *call, uint32_t output, const tw_batch *shown, tw_rows *rows);
/* With on_error = "null", counts and forgets the faults so far. Their rows already hold NULLs. */
void tw_call_forgive(tw_call *call, tw_rows rows);

#endif
