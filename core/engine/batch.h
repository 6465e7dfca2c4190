/* The batch: the one form in which rows go from step to step. It is a set of views; the memory is its packet's. */
#ifndef TW_BATCH_H
#define TW_BATCH_H

#include "core/value/vector.h"

TW_FFI_BEGIN
typedef struct {
  const tw_column *columns;
  const bool *wanted; /* by column: whether anything downstream reads it. A step need not fill in the others */
  uint32_t count;
} tw_schema;

/* A position leads back to where a row came from: the number of its origin (a file, a query) above its line there. */
enum { TW_LINE_BITS = 40 };

typedef struct {
  tw_vector *columns;
  uint64_t *positions;    /* by row */
  const uint32_t *roots;  /* by row: the row of the packet's first batch that it stems from. Absent if that is itself */
  const tw_fault *faults; /* by row, in a side output: why the row is there */
  tw_rows rows;
  uint32_t capacity;
} tw_batch;

/* Starts a batch of `capacity` rows, all selected, with unset positions and no vectors. Sets the work's capacity. */
bool tw_batch_new(tw_work *work, uint32_t column_count, uint32_t capacity, tw_batch *batch);
TW_FFI_END

static inline uint64_t tw_position(uint32_t origin, uint64_t line) { return (uint64_t)origin << TW_LINE_BITS | line; }
static inline uint64_t tw_line_of(uint64_t position) { return position & ((UINT64_C(1) << TW_LINE_BITS) - 1); }
static inline uint32_t tw_origin_of(uint64_t position) { return (uint32_t)(position >> TW_LINE_BITS); }
static inline uint32_t tw_root_of(const tw_batch *batch, uint32_t row) {
  return batch->roots ? batch->roots[row] : row;
}

/* Gives the batch a list of `new_count` vectors of its own, which starts with its first `kept_count`. */
bool tw_batch_widen(tw_arena *arena, tw_batch *batch, uint32_t kept_count, uint32_t new_count);
/* Makes a batch of `count` rows, each a copy of the row of `from` that `from_rows` names, with its position, its root
 * and the schema's wanted columns. Text is shared. Sets the work's capacity. */
bool tw_batch_gather(tw_work *work, const tw_schema *schema, const tw_batch *from, const uint32_t *from_rows,
                     uint32_t count, tw_batch *to);

#endif
