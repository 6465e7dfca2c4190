/* The expression language: SSIS's, compiled once and run a vector at a time.
 *
 * Compile against the columns of a stream, then evaluate on any of its batches. A compiled expression lives in the
 * arena that it was given, never changes, and may be used by any number of threads. */
#ifndef TW_EXPR_H
#define TW_EXPR_H

#include "core/base/error.h"
#include "core/value/locale.h"
#include "core/value/vector.h"

TW_FFI_BEGIN
typedef struct tw_expr tw_expr;

typedef struct {
  const char *name; /* with its namespace: "User::Age" */
  tw_type type;
  tw_text written; /* the value in its written form; `bytes` is NULL for a NULL */
} tw_variable;

/* What an expression can see. It need not outlive the call that compiles. */
typedef struct {
  const tw_column *columns;
  const tw_locale *const *column_locales; /* by which each column's text is parsed; never NULL */
  uint32_t column_count;
  const tw_variable *variables;
  uint32_t variable_count;
  int64_t started;         /* the run's start, in UTC ticks: every call for the time gives this */
  const tw_locale *locale; /* NULL for none */
} tw_scope;

/* NULL on a mistake; the reason then shows the expression with a caret under the place. */
const tw_expr *tw_expr_compile(tw_arena *arena, const char *source, const tw_scope *scope, tw_error *error);

/* The time now, as a scope's `started` takes it: to the millisecond, like SSIS's clock. */
int64_t tw_expr_now(void);

tw_type tw_expr_type(const tw_expr *expr);
/* The locale of the columns that its text is made from; NULL if there are none. */
const tw_locale *tw_expr_locale(const tw_expr *expr);
bool tw_expr_reads(const tw_expr *expr, uint32_t column);
/* False only if no row can get a fault, so the planner may drop the expression when nothing reads its result. */
bool tw_expr_can_fail(const tw_expr *expr);

/* `columns` are in the scope's order. A row that fails is NULL in `result` and has a fault. `result` may share arrays
 * and text with the columns. */
bool tw_expr_evaluate(const tw_expr *expr, tw_work *work, const tw_vector *columns, tw_rows rows, tw_vector *result);
TW_FFI_END

#endif
