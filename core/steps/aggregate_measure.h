/* Measures: the functions of an aggregate. Each keeps a state in its group, takes rows in input order, a batch at a
 * time, and gives a vector of results. A state of zeros has seen no rows. */
#ifndef TW_AGGREGATE_MEASURE_H
#define TW_AGGREGATE_MEASURE_H

#include "core/expr/expr.h"

TW_FFI_BEGIN
typedef enum {
  TW_MEASURE_COUNT,
  TW_MEASURE_COUNT_DISTINCT, /* counts like the above; its caller gives it only the values that are new */
  TW_MEASURE_SUM,
  TW_MEASURE_AVG,
  TW_MEASURE_MIN,
  TW_MEASURE_MAX,
  TW_MEASURE_FIRST,
  TW_MEASURE_LAST,
} tw_measure_kind;

typedef struct {
  uint8_t kind;
  const char *name;        /* for faults */
  const tw_expr *argument; /* NULL for COUNT(*) */
  tw_type takes, gives;
  const tw_locale *locale; /* orders text; NULL for code point order */
  size_t offset;           /* of its state, among those of its group; set by the step */
} tw_measure;
TW_FFI_END

size_t tw_measure_state_size(const tw_measure *measure);
/* `states` is by row. Text that must last is copied to `texts`. Fails only when memory runs out. */
bool tw_measure_take(const tw_measure *measure, char *const *states, const tw_vector *values, tw_rows rows,
                     tw_arena *texts);
/* Fills the work's whole capacity, from the states that lie `shift` bytes after `states`. Where the type cannot hold
 * a result, the row's `too_large` becomes `mark`, unless it is set already. */
bool tw_measure_give(const tw_measure *measure, tw_work *work, char *const *states, size_t shift, tw_vector *results,
                     int64_t *too_large, int64_t mark);

#endif
