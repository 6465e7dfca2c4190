/* distinct. */
#ifndef TW_DISTINCT_H
#define TW_DISTINCT_H

#include "core/engine/run.h"
#include "core/store/key.h"

TW_FFI_BEGIN
bool tw_distinct_init(tw_step *step, const tw_key *key, tw_error *error);
TW_FFI_END

#endif
