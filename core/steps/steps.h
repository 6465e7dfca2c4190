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
