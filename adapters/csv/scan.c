/* The scanner. It turns each 64 bytes into one bit mask for each character that matters, and works on those.
 *
 * The running parity of the quotes says which bytes are inside quotes. That is right as long as every opening quote
 * starts a field; one that does not is plain text, so it is struck out and the parity is taken again. The separators
 * outside quotes are then written out as offsets, a fixed number at a time, since a loop that stopped at the last one
 * would be mispredicted on every round.
 *
 * Only the masks and the parity depend on the processor. The rest is written once and compiled twice. */
#include "adapters/csv/scan.h"

#include "core/base/cpu.h"

typedef struct {
  uint64_t quotes, delimiters, returns, feeds;
} masks;

static inline uint64_t find_portably(const char *bytes, char wanted) {
  const uint64_t low_bits = UINT64_C(0x7F7F7F7F7F7F7F7F), pattern = UINT64_C(0x0101010101010101) * (uint8_t)wanted;
  uint64_t found = 0;
  for (size_t word = 0; word < 8; word++) {
    uint64_t difference = tw_load64(bytes + 8 * word) ^ pattern;
    uint64_t equal = ~(((difference & low_bits) + low_bits) | difference | low_bits);
    found |= (equal * UINT64_C(0x0002040810204081)) >> 56 << (8 * word);
  }
  return found;
}

static inline uint64_t parity_portably(uint64_t bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

#ifdef TW_AVX2
TW_AVX2 static inline uint64_t parity_with_avx2(uint64_t bits) {
  return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

TW_AVX2 static inline uint64_t find_with_avx2(const char *bytes, char wanted) {
  __m256i pattern = _mm256_set1_epi8(wanted);
  uint32_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)bytes), pattern));
  uint32_t high =
      (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)bytes + 1), pattern));
  return (uint64_t)high << 32 | low;
}
#endif

typedef uint64_t finder(const char *bytes, char wanted);
typedef uint64_t parity(uint64_t bits); /* of each bit and all those below it */

TW_INLINE uint32_t count_bits(uint64_t bits) { return (uint32_t)__builtin_popcountll(bits); }
TW_INLINE uint32_t lowest_bit(uint64_t bits) { return (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63); }
TW_INLINE uint64_t below_lowest(uint64_t bits) { return ~bits & (bits - 1); }

typedef struct {
  uint32_t *items;
  size_t count, capacity;
} list;

enum { MOST_PER_ROUND = 64 + 16 };

static bool grow(tw_arena *arena, list *numbers, size_t capacity) {
  uint32_t *items = TW_TAKE_ARRAY(arena, uint32_t, capacity + MOST_PER_ROUND);
  if (items && numbers->count) memcpy(items, numbers->items, sizeof *items * numbers->count);
  *numbers = (list){items, numbers->count, capacity};
  return items != NULL;
}

/* Makes room for one round. The copy keeps the list itself in registers. */
TW_INLINE bool make_room(tw_arena *arena, list *numbers) {
  if (TW_LIKELY(numbers->count < numbers->capacity)) return true;
  list grown = *numbers;
  bool succeeded = grow(arena, &grown, 2 * grown.count + 64);
  *numbers = grown;
  return succeeded;
}

TW_INLINE void list_ends(list *ends, uint32_t offset, uint64_t separators) {
  uint32_t *out = ends->items + ends->count;
  ends->count += count_bits(separators);
#pragma GCC unroll 10
  for (int i = 0; i < 10; i++, separators &= separators - 1) *out++ = offset + lowest_bit(separators);
  while (separators) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++, separators &= separators - 1) *out++ = offset + lowest_bit(separators);
  }
}

/* For each of the places, lists `first` plus the number of counted bits below it. */
TW_INLINE void list_ranks(list *ranks, uint32_t first, uint64_t counted, uint64_t places) {
  uint32_t *out = ranks->items + ranks->count;
  ranks->count += count_bits(places);
  do {
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++, places &= places - 1) *out++ = first + count_bits(counted & below_lowest(places));
  } while (places);
}

TW_INLINE void list_marks(list *marks, uint32_t fields_before, uint64_t separators, uint64_t doubled, uint64_t junk) {
  for (uint64_t all = doubled | junk; all; all &= all - 1) {
    uint64_t bit = all & -all;
    uint32_t mark = bit & doubled ? TW_CSV_DOUBLED_QUOTE : TW_CSV_TEXT_AFTER_QUOTE;
    marks->items[marks->count++] = (fields_before + count_bits(separators & (bit - 1))) * TW_CSV_MARK_KINDS + mark;
  }
}

/* For a delimiter of several bytes: keeps the places of its first byte where all of it follows, and returns where those
 * end. `resume` is the offset after the latest, since they must not overlap. */
static uint64_t match_long_delimiters(const tw_csv_block *block, size_t offset, size_t size, uint64_t *firsts,
                                      size_t *resume) {
  size_t length = block->dialect.delimiter_size;
  uint64_t lasts = *resume > offset ? UINT64_C(1) << (*resume - 1 - offset) : 0;
  for (uint64_t candidates = *firsts; candidates; candidates &= candidates - 1) {
    size_t at = offset + lowest_bit(candidates);
    if (at < *resume || at + length > size || memcmp(block->bytes + at, block->dialect.delimiter, length) != 0) {
      *firsts ^= candidates & -candidates;
      continue;
    }
    *resume = at + length;
    if (*resume <= offset + 64) lasts |= UINT64_C(1) << (*resume - 1 - offset);
  }
  return lasts;
}

TW_INLINE bool scan(finder *find, parity *running_parity, tw_arena *arena, size_t size, tw_csv_block *block) {
  const char *bytes = block->bytes;
  const tw_csv_dialect dialect = block->dialect;
  list first_lists[4] = {0};
  if (!grow(arena, &first_lists[0], size / 6) || !grow(arena, &first_lists[1], size / 32) ||
      !grow(arena, &first_lists[2], 64) || !grow(arena, &first_lists[3], 64))
    return false;
  list ends = first_lists[0], firsts = first_lists[1], marks = first_lists[2], breaks = first_lists[3];
  firsts.items[firsts.count++] = 0;
  /* What the last byte of the previous round was: `was_inside` fills the word, and the others are one bit. */
  uint64_t was_inside = 0, was_separator = 1, was_closing = 0, was_return = 0;
  size_t after_delimiter = 0;
  for (size_t offset = 0; offset < size; offset += 64) {
    const char *at = bytes + offset;
    uint64_t present = TW_LIKELY(size - offset >= 64) ? UINT64_MAX : (UINT64_C(1) << (size - offset)) - 1;
    masks found = {dialect.has_quotes ? find(at, dialect.quote) & present : 0, find(at, dialect.delimiter[0]) & present,
                   find(at, '\r') & present, find(at, '\n') & present};
    uint64_t delimiter_ends = found.delimiters;
    if (TW_UNLIKELY(dialect.delimiter_size > 1)) {
      uint64_t starts = found.delimiters;
      delimiter_ends = match_long_delimiters(block, offset, size, &starts, &after_delimiter);
      found.delimiters = starts;
    }
    uint64_t any_separator = found.delimiters | found.returns | found.feeds;
    uint64_t separator_ends = delimiter_ends | found.returns | found.feeds;
    if (!(any_separator | separator_ends | found.quotes | was_closing)) { /* the middle of a long text */
      was_separator = was_return = 0;
      continue;
    }
    uint64_t after_separator = separator_ends << 1 | was_separator, inside, closing, after_closing;
    for (;;) {
      inside = running_parity(found.quotes) ^ was_inside;
      closing = found.quotes & ~inside;
      after_closing = closing << 1 | was_closing;
      uint64_t plain = found.quotes & inside & ~(after_separator | after_closing);
      if (TW_LIKELY(!plain)) break;
      found.quotes ^= plain & -plain;
    }
    uint64_t line_ends = found.returns | (found.feeds & ~(found.returns << 1 | was_return));
    uint64_t separators = (found.delimiters | line_ends) & ~inside;
    uint64_t doubled = after_closing & found.quotes, junk = after_closing & ~(found.quotes | any_separator) & present;
    /* Once there have been breaks, listing none costs less than a branch on whether this round has any. */
    if (TW_UNLIKELY((line_ends & inside) | breaks.count)) {
      if (!make_room(arena, &breaks)) return false;
      list_ranks(&breaks, (uint32_t)firsts.count - 1, line_ends & ~inside, line_ends & inside);
    }
    if (TW_UNLIKELY(doubled | junk)) {
      if (!make_room(arena, &marks)) return false;
      list_marks(&marks, (uint32_t)ends.count, separators, doubled, junk);
    }
    if (!make_room(arena, &ends) || !make_room(arena, &firsts)) return false;
    list_ranks(&firsts, (uint32_t)ends.count + 1, separators, line_ends & ~inside);
    list_ends(&ends, (uint32_t)offset, separators);
    was_inside = (uint64_t)((int64_t)inside >> 63);
    was_separator = separator_ends >> 63;
    was_closing = closing >> 63;
    was_return = found.returns >> 63;
  }
  uint32_t whole_fields = firsts.items[firsts.count - 1];
  while (marks.count && marks.items[marks.count - 1] / TW_CSV_MARK_KINDS >= whole_fields) marks.count--;
  block->ends = ends.items;
  block->firsts = firsts.items;
  block->record_count = (uint32_t)firsts.count - 1;
  while (breaks.count && breaks.items[breaks.count - 1] == block->record_count) breaks.count--;
  block->breaks = breaks.items;
  block->line_count = block->record_count + (uint32_t)breaks.count;
  block->marks = marks.items;
  block->mark_count = (uint32_t)marks.count;
  block->open_field = (uint32_t)ends.count - whole_fields;
  return true;
}

static bool scan_portably(tw_arena *arena, size_t size, tw_csv_block *block) {
  return scan(find_portably, parity_portably, arena, size, block);
}

#ifdef TW_AVX2
TW_AVX2 static bool scan_with_avx2(tw_arena *arena, size_t size, tw_csv_block *block) {
  return scan(find_with_avx2, parity_with_avx2, arena, size, block);
}
#endif

bool tw_csv_scan(tw_arena *arena, tw_csv_dialect dialect, const char *bytes, size_t size, tw_csv_block *block) {
  *block = (tw_csv_block){.dialect = dialect, .bytes = bytes};
  bool (*chosen)(tw_arena *, size_t, tw_csv_block *) = scan_portably;
#ifdef TW_AVX2
  if (tw_cpu_has_avx2()) chosen = scan_with_avx2;
#endif
  if (!chosen(arena, size, block)) return false;
  uint32_t count = block->record_count, *starts = TW_TAKE_ARRAY(arena, uint32_t, count + 1);
  if (!starts) return false;
  starts[0] = 0;
  for (uint32_t record = 1; record <= count; record++) {
    uint32_t end = block->ends[block->firsts[record] - 1];
    starts[record] = end + 1 + (bytes[end] == '\r' && end + 1 < size && bytes[end + 1] == '\n');
  }
  block->starts = starts;
  block->size = starts[count];
  return true;
}
