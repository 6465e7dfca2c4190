/* sort, and merge, which is a sort of several inputs that must each be in order already. */
#ifndef TW_SORT_H
#define TW_SORT_H

#include "core/engine/run.h"
#include "core/store/key.h"

TW_FFI_BEGIN
typedef struct {
  tw_key key;
  const char *key_names; /* for messages */
  bool checks_order;
} tw_sort_options;

bool tw_sort_init(tw_step *step, const tw_sort_options *options, tw_error *error);
TW_FFI_END

#endif
