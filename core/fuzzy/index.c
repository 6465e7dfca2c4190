/* Finds the forms that score at least a threshold against a query, without scoring most of them.
 *
 * The threshold allows a pair of forms some number of edits, k. Three tests then rule pairs out. None depends on word
 * order, so one index serves both spellings, and none can rule out a pair within k edits:
 *
 *   Length   An edit changes the length by at most one. Entries are kept by length, so the rest are never visited.
 *   Pairs    With a space at each end, a form of n letters has n + 1 pairs of neighbours. Taking ab and ba as the same
 *            pair, an edit spoils at most two, even a swap. So the forms share all but 2k of the longer one's pairs.
 *   Tally    An edit removes at most one letter, so neither form has more than k letters that the other lacks.
 *
 * Pairs are hashed into kinds, which can only make forms seem to share more. Each kind has a row of bits, one for each
 * entry. A search adds up the rows of the query's pairs, 256 entries at once, in counters held as one vector for each
 * binary digit. */
#include <stdlib.h>

#include "core/base/cpu.h"
#include "core/fuzzy/fuzzy.h"

enum {
  KIND_BITS = 9,
  KINDS = 1 << KIND_BITS,
  BLOCK = 256,
  FEW_ENTRIES = 48, /* the tally alone is quicker for so few */
  TOO_LONG = TW_FUZZY_LONGEST + 1,
  ROWS_AT_ONCE = 4,
  FEW_DIGITS = 5,
  MOST_DIGITS = 10,
};
_Static_assert(TW_FUZZY_LONGEST + 1 < 1 << MOST_DIGITS, "a counter holds the pairs of the longest form");

typedef uint64_t bits __attribute__((vector_size(BLOCK / 8), aligned(16)));

struct tw_fuzzy_index {
  double threshold;
  uint32_t count, block_count;
  tw_form *forms;    /* by slot: shortest first */
  uint32_t *entries; /* by slot */
  /* The rest is absent if there are few entries. */
  uint32_t *first_slots; /* by length, up to TOO_LONG + 1 */
  bits *rows;            /* by kind and block; a last row is empty */
};

typedef struct {
  const tw_fuzzy_index *index;
  const tw_form *query;
  double threshold;  /* rises as a search for the best goes on */
  tw_arena *scratch; /* NULL to keep only the best two */
  tw_fuzzy_match *matches;
  size_t count, room;
} search;

static uint32_t length_class(const tw_form *form) { return TW_MIN(form->length, TOO_LONG); }

/* Of the pair that ends at `at`, which runs from 0 to the form's length. */
TW_INLINE uint32_t kind_of_pair(const tw_form *form, uint32_t at) {
  uint32_t a = at ? form->written[at - 1] : ' ', b = at < form->length ? form->written[at] : ' ';
  return (TW_MIN(a, b) * 0x9E3779B1u + TW_MAX(a, b)) * 0x85EBCA6Bu >> (32 - KIND_BITS);
}

static bool sort_and_mark(tw_arena *arena, tw_fuzzy_index *index, const tw_form *forms) {
  index->block_count = (index->count / BLOCK + 1) | 1; /* odd, so that rows do not compete for places in the cache */
  index->rows = TW_NEW_ARRAY(arena, bits, (size_t)(KINDS + 1) * index->block_count);
  uint32_t *slots = index->first_slots = TW_NEW_ARRAY(arena, uint32_t, TOO_LONG + 2);
  if (!index->rows || !slots) return false;
  for (uint32_t entry = 0; entry < index->count; entry++) slots[length_class(&forms[entry])]++;
  for (uint32_t length = 1; length <= TOO_LONG + 1; length++) slots[length] += slots[length - 1];
  for (uint32_t entry = index->count; entry--;) {
    const tw_form *form = &forms[entry];
    uint32_t slot = --slots[length_class(form)];
    index->forms[slot] = *form;
    index->entries[slot] = entry;
    for (uint32_t at = 0; at <= length_class(form); at++) {
      bits *block = &index->rows[(size_t)kind_of_pair(form, at) * index->block_count + slot / BLOCK];
      (*block)[slot % BLOCK / 64] |= (uint64_t)1 << slot % 64;
    }
  }
  return true;
}

tw_fuzzy_index *tw_fuzzy_index_new(tw_arena *arena, const tw_form *forms, uint32_t count, double threshold) {
  tw_fuzzy_index *index = TW_NEW(arena, tw_fuzzy_index);
  if (!index) return NULL;
  index->threshold = threshold > 0 ? TW_MIN(threshold, 1) : 0;
  index->count = count;
  index->forms = TW_TAKE_ARRAY(arena, tw_form, count);
  index->entries = TW_TAKE_ARRAY(arena, uint32_t, count);
  if (!index->forms || !index->entries) return NULL;
  if (count > FEW_ENTRIES) return sort_and_mark(arena, index, forms) ? index : NULL;
  for (uint32_t entry = 0; entry < count; entry++) {
    index->forms[entry] = forms[entry];
    index->entries[entry] = entry;
  }
  return index;
}

/* Errs on the generous side of rounding: the score itself has the last word. */
TW_INLINE uint32_t edits_allowed(const search *s, uint32_t length) {
  return (uint32_t)((1 - s->threshold) * TW_MAX(length, s->query->length) + 1e-6);
}

TW_INLINE bool is_near_in_length(const search *s, uint32_t length) {
  return TW_MAX(length, s->query->length) - TW_MIN(length, s->query->length) <= edits_allowed(s, length);
}

static bool is_better(tw_fuzzy_match a, tw_fuzzy_match b) {
  return a.score > b.score || (a.score == b.score && a.entry < b.entry);
}

static void keep_if_best(search *s, tw_fuzzy_match match) {
  tw_fuzzy_match *best = s->matches;
  if (s->count == 2 && !is_better(match, best[1])) return;
  if (s->count < 2) s->count++;
  best[s->count - 1] = match;
  if (s->count < 2) return;
  if (is_better(match, best[0])) best[1] = best[0], best[0] = match;
  s->threshold = best[1].score;
}

static bool keep(search *s, tw_fuzzy_match match) {
  if (s->count == s->room) {
    s->room = 2 * s->room + 8;
    tw_fuzzy_match *more = TW_TAKE_ARRAY(s->scratch, tw_fuzzy_match, s->room);
    if (!more) return false;
    if (s->count) memcpy(more, s->matches, s->count * sizeof *more);
    s->matches = more;
  }
  s->matches[s->count++] = match;
  return true;
}

TW_INLINE bool try_slot(search *s, uint32_t slot) {
  const tw_form *query = s->query, *form = &s->index->forms[slot];
  /* Whatever letters the shorter form has to itself, the longer has as many and the difference in length. */
  const tw_form *shorter = form->length < query->length ? form : query, *longer = shorter == form ? query : form;
  uint32_t dropped = (uint32_t)__builtin_popcountll(longer->tally & ~shorter->tally);
  uint32_t added = (uint32_t)__builtin_popcountll(shorter->tally & ~longer->tally) + longer->length - shorter->length;
  if (TW_MAX(dropped, added) > edits_allowed(s, form->length)) return true;
  tw_fuzzy_match match = {s->index->entries[slot], tw_fuzzy_score(query, form)};
  if (match.score < s->threshold) return true;
  if (s->scratch) return keep(s, match);
  keep_if_best(s, match);
  return true;
}

TW_INLINE bool try_slots(search *s, uint32_t from, uint32_t to) {
  for (uint32_t slot = from; slot < to; slot++)
    if (!try_slot(s, slot)) return false;
  return true;
}

/* Adds two vectors to one digit of the counters. */
TW_INLINE void add_two(bits *digit, const bits *a, const bits *b, bits *carry) {
  bits odd = *a ^ *b;
  *carry = (*a & *b) | (odd & *digit);
  *digit ^= odd;
}

/* Marks the entries of a block that are in at least `needed` of the rows. */
TW_INLINE void count_shared(const bits *const *rows, uint32_t row_count, uint32_t block, uint32_t needed,
                            uint32_t digit_count, bits *enough) {
  bits digits[MOST_DIGITS] = {0};
  for (uint32_t i = 0; i < row_count; i += ROWS_AT_ONCE) {
    bits twos, more_twos, carry;
    add_two(&digits[0], rows[i] + block, rows[i + 1] + block, &twos);
    add_two(&digits[0], rows[i + 2] + block, rows[i + 3] + block, &more_twos);
    add_two(&digits[1], &twos, &more_twos, &carry);
#pragma GCC unroll 10
    for (uint32_t d = 2; d < digit_count; d++) {
      digits[d] ^= carry;
      carry &= ~digits[d];
    }
  }
  *enough = ~(bits){0};
#pragma GCC unroll 10
  for (uint32_t d = 0; d < digit_count; d++) *enough = needed >> d & 1 ? *enough & digits[d] : *enough | digits[d];
}

TW_INLINE bool try_length(search *s, const bits *const *rows, uint32_t length) {
  uint32_t from = s->index->first_slots[length], to = s->index->first_slots[length + 1];
  if (from == to || !is_near_in_length(s, length)) return true;
  uint32_t row_count = s->query->length + 1, pairs = TW_MAX(length + 1, row_count);
  for (uint32_t block = from / BLOCK; block <= (to - 1) / BLOCK; block++) {
    uint32_t needed = pairs - TW_MIN(pairs, 2 * edits_allowed(s, length));
    bits enough;
    if (pairs < 1 << FEW_DIGITS)
      count_shared(rows, row_count, block, needed, FEW_DIGITS, &enough);
    else
      count_shared(rows, row_count, block, needed, MOST_DIGITS, &enough);
    if (!(enough[0] | enough[1] | enough[2] | enough[3])) continue;
    for (uint32_t word = 0; word < BLOCK / 64; word++)
      for (uint64_t left = enough[word]; left; left &= left - 1) {
        uint32_t slot = block * BLOCK + word * 64 + (uint32_t)__builtin_ctzll(left);
        if (slot >= from && slot < to && !try_slot(s, slot)) return false;
      }
  }
  return true;
}

TW_INLINE bool scan(search *s) {
  const tw_fuzzy_index *index = s->index;
  uint32_t length = s->query->length;
  if (!index->rows) return try_slots(s, 0, index->count);
  /* What is too long scores 0 against anything of another length, and that reaches only a threshold of 0. */
  if (length >= TOO_LONG) return try_slots(s, s->threshold > 0 ? index->first_slots[TOO_LONG] : 0, index->count);
  const bits *rows[TOO_LONG + ROWS_AT_ONCE];
  for (uint32_t at = 0; at < length + ROWS_AT_ONCE; at++)
    rows[at] = index->rows + (size_t)(at <= length ? kind_of_pair(s->query, at) : KINDS) * index->block_count;
  /* The nearest lengths go first, since they are likeliest to raise the threshold. */
  for (uint32_t step = 0; step < TOO_LONG && is_near_in_length(s, length + step); step++) {
    if (length + step < TOO_LONG && !try_length(s, rows, length + step)) return false;
    if (step && step <= length && !try_length(s, rows, length - step)) return false;
  }
  return s->threshold > 0 || try_slots(s, index->first_slots[TOO_LONG], index->count);
}

#ifdef TW_AVX2
TW_AVX2 static bool scan_avx2(search *s) { return scan(s); }
#endif

static bool run(search *s) {
#ifdef TW_AVX2
  if (tw_cpu_has_avx2()) return scan_avx2(s);
#endif
  return scan(s);
}

static int compare_entries(const void *left, const void *right) {
  const tw_fuzzy_match *a = left, *b = right;
  return (a->entry > b->entry) - (a->entry < b->entry);
}

bool tw_fuzzy_search(const tw_fuzzy_index *index, const tw_form *form, tw_arena *scratch, tw_fuzzy_match **matches,
                     uint32_t *count) {
  search s = {.index = index, .query = form, .threshold = index->threshold, .scratch = scratch};
  if (!run(&s)) return false;
  if (s.count > 1) qsort(s.matches, s.count, sizeof *s.matches, compare_entries);
  *matches = s.matches;
  *count = (uint32_t)s.count;
  return true;
}

uint32_t tw_fuzzy_best(const tw_fuzzy_index *index, const tw_form *form, tw_fuzzy_match best[2]) {
  search s = {.index = index, .query = form, .threshold = index->threshold, .matches = best};
  run(&s); /* takes no memory, so it cannot fail */
  return (uint32_t)s.count;
}
