/* gzip, through ISA-L. A file is a series of members, each complete in itself, so threads can compress side by side and
 * an old file can be added to. Reading is tw_input_gunzip, in layer.h. */
#ifndef TW_GZIP_H
#define TW_GZIP_H

#include "core/base/arena.h"

static inline bool tw_is_gzip(tw_text opening) { return opening.size >= 2 && !memcmp(opening.bytes, "\x1F\x8B", 2); }

/* Replaces the bytes with one member that holds them. False when memory runs out. */
bool tw_gzip(tw_arena *arena, tw_text *bytes);

#endif
