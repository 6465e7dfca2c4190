/* Private to the sorter: a stable radix sort of records in memory. It moves entries, and leaves the records where they
 * are. */
#ifndef TW_RADIX_H
#define TW_RADIX_H

#include "core/store/record.h"

typedef struct tw_sort_entry {
  uint64_t word; /* eight bytes of the key, as a number */
  const char *record;
} tw_sort_entry;

/* Entries whose keys agree before `depth`, and whose words are from there. */
typedef struct {
  tw_sort_entry *entries, *spare; /* as many of each */
  size_t count, depth;
} tw_sort_range;

/* Zeros stand for the bytes past the key's end. */
static inline uint64_t tw_key_word(const char *record, size_t depth) {
  tw_text key = tw_record_key(record);
  size_t left = key.size > depth ? key.size - depth : 0;
  uint64_t word = __builtin_bswap64(tw_load64(key.bytes + (left ? depth : 0)));
  return left >= 8 ? word : word & ~(UINT64_MAX >> (8 * left));
}

/* Sorts records that may be far from the cache. Their words need not be set. */
void tw_radix_sort(tw_sort_range range);

/* Sorts only as far as groups of at most `most` entries, such that the groups are in order. The first word of each is
 * then its count. Ranges of at most `task_size` entries are not worked on but handed to `defer`, if that is given. */
typedef struct {
  size_t most, task_size;
  bool (*defer)(void *context, tw_sort_range range); /* false if it cannot take the range */
  void *context;
} tw_radix_grouping;

void tw_radix_group(tw_sort_range range, const tw_radix_grouping *grouping);

#endif
