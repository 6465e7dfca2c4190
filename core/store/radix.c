/* A most-significant-digit radix sort that follows the data. A digit starts at the highest bit in which a range's words
 * differ, so bytes that all keys share cost nothing, and it is as wide as the range deserves. When the words are all
 * equal, the next eight bytes are fetched from the records. Each pass deals the entries out in order, which makes the
 * sort stable.
 *
 * The largest bucket is taken in the loop and the others by recursion, so the depth is at most log2 of the count. */
#include "core/store/radix.h"

enum { FEW = 24, WIDEST_DIGIT = 11, AHEAD = 16 };

static void load_words(tw_sort_range range) {
  for (size_t i = 0; i < range.count; i++) {
    const char *later = range.entries[TW_MIN(i + AHEAD, range.count - 1)].record;
    __builtin_prefetch(later + range.depth);
    __builtin_prefetch(later + range.depth + 64, 0, 2); /* the values are wanted next */
    __builtin_prefetch(later + range.depth + 128, 0, 2);
    range.entries[i].word = tw_key_word(range.entries[i].record, range.depth);
  }
}

static uint64_t differing_bits(tw_sort_range range) {
  uint64_t bits = 0;
  for (size_t i = 1; i < range.count; i++) bits |= range.entries[i].word ^ range.entries[0].word;
  return bits;
}

/* For a range whose words are all equal. No key is a prefix of another, so if one ends here they are all the same. */
static bool go_deeper(tw_sort_range *range) {
  range->depth += 8;
  if (tw_record_key(range->entries[0].record).size <= range->depth) return false;
  load_words(*range);
  return true;
}

static tw_sort_range part_of(tw_sort_range range, size_t start, size_t count) {
  return (tw_sort_range){range.entries + start, range.spare + start, count, range.depth};
}

/* Ties in the words are rare enough to be settled on the whole keys. */
static void sort_few(tw_sort_range range) {
  tw_sort_entry *entries = range.entries;
  for (size_t i = 1; i < range.count; i++) {
    tw_sort_entry moved = entries[i];
    size_t at = i;
    for (; at && entries[at - 1].word >= moved.word; at--) {
      if (entries[at - 1].word == moved.word &&
          tw_record_order(entries[at - 1].record, moved.record, range.depth + 8) <= 0)
        break;
      entries[at] = entries[at - 1];
    }
    entries[at] = moved;
  }
}

/* Deals the entries into buckets, and returns how many there are. `ends` gets the end of each. */
static size_t deal(tw_sort_range range, uint64_t differing, uint32_t *ends) {
  int top = 64 - __builtin_clzll(differing), wanted = 64 - __builtin_clzll(range.count);
  int width = TW_MIN(TW_MIN(wanted, WIDEST_DIGIT), top), shift = top - width;
  size_t buckets = (size_t)1 << width, mask = buckets - 1;
  memset(ends, 0, buckets * sizeof *ends);
  for (size_t i = 0; i < range.count; i++) ends[range.entries[i].word >> shift & mask]++;
  for (uint32_t bucket = 0, start = 0; bucket < buckets; bucket++) {
    uint32_t count = ends[bucket];
    ends[bucket] = start;
    start += count;
  }
  for (size_t i = 0; i < range.count; i++)
    range.spare[ends[range.entries[i].word >> shift & mask]++] = range.entries[i];
  memcpy(range.entries, range.spare, range.count * sizeof *range.entries);
  return buckets;
}

static void mark_groups(tw_sort_range range, size_t most) {
  for (size_t start = 0; start < range.count; start += most)
    range.entries[start].word = TW_MIN(most, range.count - start);
}

/* Sorts the range wholly, or with a grouping only that far. */
static void sort(tw_sort_range range, const tw_radix_grouping *grouping) {
  while (range.count > (grouping ? grouping->most : FEW)) {
    if (grouping && range.count <= grouping->task_size && grouping->defer(grouping->context, range)) return;
    uint64_t differing = differing_bits(range);
    if (!differing) {
      if (go_deeper(&range)) continue;
      if (grouping) mark_groups(range, grouping->most);
      return;
    }
    uint32_t ends[1 << WIDEST_DIGIT];
    size_t buckets = deal(range, differing, ends);
    tw_sort_range largest = {0};
    size_t few_from = 0; /* neighbouring small buckets are finished in one pass */
    for (size_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++]) {
      tw_sort_range part = part_of(range, start, ends[bucket] - start);
      if (grouping ? !part.count : part.count <= FEW) continue;
      if (!grouping) sort_few(part_of(range, few_from, start - few_from));
      few_from = ends[bucket];
      tw_sort_range smaller = part.count > largest.count ? largest : part;
      if (part.count > largest.count) largest = part;
      sort(smaller, grouping);
    }
    if (!grouping) sort_few(part_of(range, few_from, range.count - few_from));
    range = largest;
  }
  if (grouping)
    mark_groups(range, grouping->most);
  else
    sort_few(range);
}

void tw_radix_sort(tw_sort_range range) {
  load_words(range);
  /* Neighbours share their opening bytes, and the records are in cache now, so it pays to start the words after those.
   */
  uint64_t differing = differing_bits(range);
  if (differing && __builtin_clzll(differing) >= 16) {
    range.depth += (size_t)__builtin_clzll(differing) / 8;
    load_words(range);
  }
  sort(range, NULL);
}

void tw_radix_group(tw_sort_range range, const tw_radix_grouping *grouping) { sort(range, grouping); }
