/* The hash of a key, for tables and partitions. It is never stored, and no output depends on it. */
#ifndef TW_HASH_H
#define TW_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/base.h"

TW_INLINE uint64_t tw_hash(tw_text key) { return XXH3_64bits(key.bytes, key.size); }

/* For texts with slack. Short ones, which most keys are, take no call and no branch on their size. */
TW_INLINE bool tw_same_key(tw_text a, tw_text b) {
  if (a.size != b.size) return false;
  if (TW_UNLIKELY(a.size >= 16)) return memcmp(a.bytes, b.bytes, a.size) == 0;
  static const uint8_t window[32] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
  const uint8_t *mask = window + 16 - a.size;
  return !(((tw_load64(a.bytes) ^ tw_load64(b.bytes)) & tw_load64(mask)) |
           ((tw_load64(a.bytes + 8) ^ tw_load64(b.bytes + 8)) & tw_load64(mask + 8)));
}

#endif
