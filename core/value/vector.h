/* Vectors, selections and faults: what every kernel works with.
 *
 * A vector holds one column of a batch. A selection lists the rows that are still in play, so a filter copies nothing.
 * A kernel reads and writes the selected rows at their own indexes and leaves the other slots alone; those, and the
 * slots of NULLs, hold garbage. A finished vector is never changed, so vectors may share their arrays. */
#ifndef TW_VECTOR_H
#define TW_VECTOR_H

#include "core/base/arena.h"
#include "core/value/type.h"

TW_FFI_BEGIN
typedef struct {
  union {
    void *values; /* NULL in a column that nothing reads */
    int64_t *integers;
    double *doubles;
    tw_text *texts;
    tw_zoned *zoned;
    tw_guid *guids;
  };
  uint8_t *nulls; /* 1 for a NULL and 0 for a value; the array is absent when there is no NULL */
  /* Absent, or the texts that the values were parsed from if each is its value's written form, so that they need not be
   * printed again. Whoever replaces `values` in a copy of a vector must drop this. */
  tw_text *written;
} tw_vector;

typedef struct {
  const uint32_t *index; /* ascending */
  uint32_t count;
} tw_rows;

/* Why a row went wrong. The strings last at least as long as the batch, and reasons are worded ahead of time where they
 * can be, so that a bad row costs little more than a good one. */
typedef struct {
  const char *reason; /* reads well after the value and alone: "not a whole number". NULL if the row is fine */
  const char *column; /* may be NULL */
  tw_text value;      /* `bytes` is NULL if no one value is to blame */
} tw_fault;

/* Where a kernel gets memory and reports bad rows. A kernel returns false only when memory runs out. */
typedef struct {
  tw_arena *arena;
  uint32_t capacity;  /* slots in each vector */
  const char *column; /* the name that new faults get; set by the kernel's caller */
  tw_fault *faults;   /* by row; absent until the first fault */
} tw_work;

/* The values are not cleared, and there are no NULLs. */
bool tw_vector_new(tw_work *work, tw_type type, tw_vector *vector);
/* Rows 0 to count - 1. `index` is NULL when memory runs out. */
tw_rows tw_all_rows(tw_arena *arena, uint32_t count);
TW_FFI_END

#define TW_EACH_ROW(row, rows) \
  for (uint32_t row##_at = 0, row = 0; row##_at < (rows).count && (row = (rows).index[row##_at], true); row##_at++)

static inline bool tw_is_null(const tw_vector *vector, uint32_t row) { return vector->nulls && vector->nulls[row]; }
static inline tw_int128 *tw_wides(const tw_vector *vector) { return (tw_int128 *)vector->values; }

/* Gives a vector under construction a `nulls` array of its own, copied from `from` if that has one. */
bool tw_vector_own_nulls(tw_work *work, tw_vector *vector, const tw_vector *from);
/* Sets every slot to one value, or to NULL if `value` is NULL. */
bool tw_vector_constant(tw_work *work, tw_type type, const void *value, tw_vector *vector);
/* Narrows `rows` to those where `vector` has a value. */
bool tw_rows_without_nulls(tw_work *work, const tw_vector *vector, tw_rows *rows);

/* Records a fault, unless the row has one already. */
bool tw_work_fault(tw_work *work, uint32_t row, const char *reason, tw_text value);
/* Records a fault and makes the row NULL in `result`, whose `nulls` must be absent or its own. */
bool tw_work_fail_row(tw_work *work, tw_vector *result, uint32_t row, const char *reason, tw_text value);

#endif
