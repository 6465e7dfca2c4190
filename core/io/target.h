/* A file that appears whole or not at all.
 *
 * Call order: open, write, sync, publish. The target lives in an arena; if that is freed before it is published, the
 * old file stays as it was and nothing is left behind. Standard output ("-"), pipes and devices are written directly.
 * Appending copies the old file first, so it is as atomic as the rest. One thread at a time, except for `pack`. */
#ifndef TW_TARGET_H
#define TW_TARGET_H

#include <sys/stat.h>

#include "core/base/arena.h"
#include "core/base/error.h"

typedef struct tw_target tw_target;

TW_FFI_BEGIN
typedef struct {
  const char *path;
  const char *encoding; /* ICU's name for it; NULL for UTF-8, or for what an old file's mark states */
  bool gzip, bom, append;
  bool has_no_lines; /* so appending adds no missing line end */
} tw_target_options;
TW_FFI_END

tw_target *tw_target_open(tw_arena *arena, const tw_target_options *options, tw_error *error);
/* Whether a header is due: false when appending to a file that holds some text. */
bool tw_target_is_new(const tw_target *target);
/* The first megabyte of the text that is being appended to, in UTF-8, and the line end that it uses, which has slack.
 * They are empty and "\n" if the target is new. */
tw_text tw_target_old_opening(const tw_target *target);
tw_text tw_target_old_line_end(const tw_target *target);
/* Packs and puts whole characters of UTF-8; or any bytes, if there is no encoding. */
bool tw_target_write(tw_target *target, tw_text bytes, tw_error *error);
/* The two halves of `write`. Packing encodes and compresses, into the arena, and any thread may do it at any time. */
bool tw_target_pack(const tw_target *target, tw_arena *arena, tw_text *bytes, tw_error *error);
bool tw_target_put(tw_target *target, tw_text packed, tw_error *error);
/* Whether the encoding holds every character of the text; for finding the cell that made `pack` fail. */
bool tw_target_can_hold(const tw_target *target, tw_arena *arena, tw_text text, tw_error *error);
/* Gives the file the permissions and times of another, as far as we are allowed. Call it after the last write. */
void tw_target_resemble(const tw_target *target, const struct stat *other);
bool tw_target_sync(tw_target *target, tw_error *error);
bool tw_target_publish(tw_target *target, tw_error *error);

TW_FFI_BEGIN
/* The path of the file that writing to `path` would replace, with links followed, so that two spellings of one file
 * compare equal. NULL if its folder is missing. */
const char *tw_target_resolve(tw_arena *arena, const char *path, tw_error *error);
/* Whether the path is a pipe or a device, where what is written cannot be taken back. */
bool tw_target_is_direct(const char *path);
TW_FFI_END

#endif
