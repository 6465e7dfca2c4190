/* The init functions of the small steps. Each step's options are in the run's arena, and the step may keep them. */
#ifndef TW_STEPS_H
#define TW_STEPS_H

#include "core/expr/expr.h"
#include "core/steps/typing.h"

TW_FFI_BEGIN
/* select, drop and rename: `sources` has the input column for each output column. */
bool tw_project_init(tw_step *step, const uint32_t *sources, tw_error *error);

bool tw_filter_init(tw_step *step, const tw_expr *condition, tw_error *error);

typedef struct {
  const tw_expr *expr; /* sees the output's columns, as the derivations before it have left them */
  uint32_t column;
} tw_derivation;

typedef struct {
  const tw_derivation *list;
  uint32_t count;
} tw_derivations;

bool tw_derive_init(tw_step *step, const tw_derivations *derivations, tw_error *error);

bool tw_limit_init(tw_step *step, uint64_t count, tw_error *error);

typedef struct {
  const tw_expr *condition; /* the last branch has none, and takes the rest */
  const char *reason;       /* what is wrong with a row that gets there, if nothing reads it */
  const char *null_reason;  /* if set, a NULL condition is this fault */
} tw_branch;

/* The outputs are a main one that stays empty, the errors, and one for each branch. */
bool tw_split_init(tw_step *step, const tw_branch *branches, tw_error *error);

typedef struct {
  int32_t source; /* the input column; -1 for NULLs */
  const tw_conversion *conversion;
  const tw_conversion *way_back; /* set if the conversion might round, which must then be checked */
} tw_aligned_column;

bool tw_align_init(tw_step *step, const tw_aligned_column *columns, tw_error *error);

bool tw_pass_init(tw_step *step, tw_error *error);

/* The input has the columns that stay, then the cells, all of one type. The output has a label and a value for those.
 */
typedef struct {
  const tw_text *labels; /* by cell */
  bool keeps_nulls;
} tw_unpivot;

enum { TW_TALLY_NO_CELLS = 1 }; /* input rows that gave no row */

bool tw_unpivot_init(tw_step *step, const tw_unpivot *options, tw_error *error);

typedef struct {
  uint64_t seed;
  uint64_t rows; /* for a step with two inputs, which must be the same stream */
  double share;  /* for a step with one */
} tw_sampling;

bool tw_sample_init(tw_step *step, const tw_sampling *sampling, tw_error *error);

/* Numbers the rows in the output's last column. */
bool tw_number_init(tw_step *step, int64_t start, tw_error *error);

typedef struct {
  int64_t first, last;
  uint32_t origin;
} tw_days;

bool tw_days_init(tw_step *step, const tw_days *days, tw_error *error);

/* Literal rows. */
typedef struct {
  const tw_vector *texts; /* by column */
  uint32_t row_count, origin;
  tw_typing typing;
} tw_literal_rows;

bool tw_rows_init(tw_step *step, const tw_literal_rows *rows, tw_error *error);

/* Holds its input, and gives it again in a later stage. */
bool tw_spool_init(tw_step *step, tw_error *error);

/* A step that does nothing to its batches, or only takes their turns in Lua. */
bool tw_idle_init(tw_step *step, bool turn_in_lua, tw_error *error);
TW_FFI_END

#endif
