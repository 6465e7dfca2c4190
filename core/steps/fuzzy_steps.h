/* fuzzy_lookup, whose first input is the reference, and fuzzy_group. */
#ifndef TW_FUZZY_STEPS_H
#define TW_FUZZY_STEPS_H

#include "core/steps/fuzzy_matcher.h"

TW_FFI_BEGIN
typedef struct {
  tw_match_policy policy;
  tw_schema stored;        /* the reference's columns; those that are needed later are wanted */
  const uint32_t *sources; /* the reference's column for each added one, short of Similarity and Confidence */
  bool keeps_unmatched;
  const char *key_names, *miss_reason; /* for messages */
} tw_fuzzy_lookup_options;

typedef enum { TW_SURVIVOR_FIRST, TW_SURVIVOR_COMMONEST, TW_SURVIVOR_LONGEST, TW_SURVIVOR_MOST_COMPLETE } tw_survivor;

typedef struct {
  tw_match_policy policy;
  tw_schema stored; /* the input's columns; those that are compared or needed later are wanted */
  uint8_t survivor;
} tw_fuzzy_group_options;

bool tw_fuzzy_lookup_init(tw_step *step, const tw_fuzzy_lookup_options *options, tw_error *error);
bool tw_fuzzy_group_init(tw_step *step, const tw_fuzzy_group_options *options, tw_error *error);
TW_FFI_END

#endif
