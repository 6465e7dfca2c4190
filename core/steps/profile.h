/* The step that gathers the figures of a profile. It gives no rows: it fills in its columns' records, which are the
 * planner's and can be read from the end of its input to the end of the run. */
#ifndef TW_PROFILE_H
#define TW_PROFILE_H

#include "core/engine/run.h"
#include "core/steps/profile_numbers.h"
#include "core/value/convert.h"

TW_FFI_BEGIN
enum { TW_PROFILE_TOP = 10 };

typedef struct {
  char *bytes; /* the step's own; NULL while there is none */
  size_t size;
  uint64_t count;
} tw_kept_text;

/* One way to read a column's written values, which gives them an order. */
typedef struct {
  const tw_conversion *conversion; /* from text; NULL to leave them as text */
  tw_type type;
  bool is_measured; /* it gives the doubles of the distribution */

  bool is_refuted;      /* some value cannot be read so */
  tw_kept_text ends[2]; /* the least and the greatest */
  uint64_t ranks[2][2]; /* private */
} tw_reading;

typedef struct {
  uint32_t place;
  const tw_conversion *to_text;
  tw_reading *readings;
  uint32_t reading_count;

  uint64_t values, empty, distinct; /* none counts NULLs */
  tw_kept_text commonest[TW_PROFILE_TOP], patterns[TW_PROFILE_TOP];
  struct {
    uint64_t characters, count;
  } * lengths; /* in no order */
  uint32_t length_count;
  /* These mean something only if the values are numbers. */
  uint32_t whole_digits, decimals;
  bool has_leading_zero, has_exponent;
  tw_distribution distribution;
} tw_profiled_column;

bool tw_profile_init(tw_step *step, tw_profiled_column *columns, uint32_t count, tw_error *error);
TW_FFI_END

#endif
