/* lookup. Its first input is the reference, and its second the rows that look their keys up. */
#ifndef TW_LOOKUP_H
#define TW_LOOKUP_H

#include "core/store/key.h"
#include "core/store/table.h"

TW_FFI_BEGIN
typedef struct {
  tw_key key, reference_key;
  tw_schema stored;        /* the reference's columns; those that are added and read are wanted */
  const uint32_t *sources; /* the reference column for each output column after the input's */
  uint8_t repeats;
  bool keeps_unmatched, nulls_match;
  const char *key_names, *reference_key_names, *miss_reason; /* for messages */
} tw_lookup_options;

bool tw_lookup_init(tw_step *step, const tw_lookup_options *options, tw_error *error);
TW_FFI_END

#endif
