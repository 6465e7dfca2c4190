/* join, of which lookup is a case. Its first input is the right side, or reference, and its second the left. */
#ifndef TW_JOIN_H
#define TW_JOIN_H

#include "core/store/key.h"
#include "core/store/table.h"
#include "core/value/convert.h"

TW_FFI_BEGIN
typedef enum { TW_JOIN_INNER, TW_JOIN_LEFT, TW_JOIN_FULL } tw_join_kind;
typedef enum { TW_RIGHT_SIDE, TW_LEFT_SIDE } tw_join_side;

/* A key column of a full join that takes its value from whichever side has the row. Both lists are by side. */
typedef struct {
  uint32_t columns[2];
  const tw_conversion *conversions[2]; /* to the output's type; NULL if it has that already */
} tw_shared_key;

typedef struct {
  tw_key left_key, right_key; /* with no parts in a cross join */
  tw_schema stored;           /* the right side's columns; those that are needed later are wanted */
  const uint32_t *sources;    /* the right column for each output column after the left side's */
  const tw_shared_key *shared_keys;
  uint32_t shared_key_count;
  uint8_t kind, repeats;
  bool one_partner; /* a left row with several fails the run */
  bool nulls_match;
  const char *left_key_names, *right_key_names, *miss_reason; /* for messages */
} tw_join_options;

bool tw_join_init(tw_step *step, const tw_join_options *options, tw_error *error);
TW_FFI_END

#endif
