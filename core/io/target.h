/* A file that appears whole or not at all.
 *
 * Call order: open, write, sync, publish. The target lives in an arena; if that is freed before it is published, the
 * old file stays as it was and nothing is left behind. Standard output ("-"), pipes and devices are written directly.
 * One thread at a time. */
#ifndef TW_TARGET_H
#define TW_TARGET_H

#include "core/base/arena.h"
#include "core/base/error.h"

typedef struct tw_target tw_target;

TW_FFI_BEGIN
typedef struct {
  const char *path;
  const char *encoding; /* iconv's name for it; NULL for UTF-8 */
  bool gzip, bom, append;
} tw_target_options;
TW_FFI_END

tw_target *tw_target_open(tw_arena *arena, const tw_target_options *options, tw_error *error);
/* Whether a header is due: false when appending to a file that holds some text. */
bool tw_target_is_new(const tw_target *target);
bool tw_target_write(tw_target *target, tw_text bytes, tw_error *error);
bool tw_target_sync(tw_target *target, tw_error *error);
bool tw_target_publish(tw_target *target, tw_error *error);

TW_FFI_BEGIN
/* The path of the file that writing to `path` would replace, with links followed, so that two spellings of one file
 * compare equal. NULL if its folder is missing. */
const char *tw_target_resolve(tw_arena *arena, const char *path, tw_error *error);
TW_FFI_END

#endif
