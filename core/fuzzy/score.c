/* Scores two forms by the edits between them. An edit adds, drops or changes a letter, or swaps two neighbours.
 *
 * The table of distances is filled 64 rows at a time, as bit vectors of the differences between neighbouring cells:
 * Myers's method, with Hyyrö's term for swaps. */
#include "core/fuzzy/fuzzy.h"

enum { BAND = 64, ASCII = 128 };

/* What a band's last row hands to the band below, for each column. */
enum { ROSE = 1, FELL = 2, MAY_SWAP = 4 };

/* The same words in another order are not quite the same text. */
static const double best_reordered = 0.99;

static uint64_t places_of(uint32_t letter, const uint32_t *letters, uint32_t count) {
  uint64_t places = 0;
  for (uint32_t at = 0; at < count; at++) places |= (uint64_t)(letters[at] == letter) << at;
  return places;
}

/* Returns how much the band's last row grows from end to end. `carries` is NULL if this band is the only one. */
TW_INLINE int fill_band(const uint32_t *rows, uint32_t height, const uint32_t *columns, uint32_t width,
                        uint8_t *carries) {
  uint64_t ascii_places[ASCII], up = UINT64_MAX, down = 0, level = 0, equal_before = 0;
  for (uint32_t at = 0; at < width; at++) ascii_places[columns[at] % ASCII] = 0;
  for (uint32_t at = 0; at < height; at++) ascii_places[rows[at] % ASCII] = 0;
  for (uint32_t at = 0; at < height; at++) ascii_places[rows[at] % ASCII] |= (uint64_t)(rows[at] < ASCII) << at;
  uint64_t last = (uint64_t)1 << ((height - 1) % BAND);
  int growth = 0;
  for (uint32_t at = 0; at < width; at++) {
    uint64_t equal = columns[at] < ASCII ? ascii_places[columns[at]] : places_of(columns[at], rows, height);
    uint64_t carry = carries ? carries[at] : ROSE, fell_above = (carry & FELL) != 0;
    uint64_t may_swap = ~level & equal, swapped = (may_swap << 1 | ((carry & MAY_SWAP) != 0)) & equal_before;
    uint64_t starts = equal | fell_above;
    level = (((starts & up) + up) ^ up) | starts | down | swapped;
    uint64_t rose = down | ~(level | up), fell = level & up;
    growth += ((rose & last) != 0) - ((fell & last) != 0);
    if (carries) carries[at] = (uint8_t)((rose >> 63) * ROSE | (fell >> 63) * FELL | (may_swap >> 63) * MAY_SWAP);
    rose = rose << 1 | (carry & ROSE);
    up = fell << 1 | fell_above | ~(level | rose);
    down = rose & level;
    equal_before = equal;
  }
  return growth;
}

static uint32_t edits_between(const uint32_t *a, uint32_t a_length, const uint32_t *b, uint32_t b_length) {
  while (a_length && b_length && *a == *b) a++, b++, a_length--, b_length--;
  while (a_length && b_length && a[a_length - 1] == b[b_length - 1]) a_length--, b_length--;
  if (!a_length || !b_length) return a_length + b_length;
  if (a_length <= BAND) return a_length + (uint32_t)fill_band(a, a_length, b, b_length, NULL);
  uint8_t carries[TW_FUZZY_LONGEST];
  memset(carries, ROSE, b_length);
  int growth = 0;
  for (uint32_t top = 0; top < a_length; top += BAND)
    growth = fill_band(a + top, TW_MIN(a_length - top, BAND), b, b_length, carries);
  return a_length + (uint32_t)growth;
}

static double likeness(const uint32_t *a, uint32_t a_length, const uint32_t *b, uint32_t b_length) {
  uint32_t longer = TW_MAX(a_length, b_length);
  if (longer == 0) return 1;
  if (longer > TW_FUZZY_LONGEST) return a_length == b_length && memcmp(a, b, longer * sizeof *a) == 0;
  /* One division, so that four letters in five is exactly the 0.8 that a user types. */
  return (double)(longer - edits_between(a, a_length, b, b_length)) / longer;
}

double tw_fuzzy_score(const tw_form *a, const tw_form *b) {
  double written = likeness(a->written, a->length, b->written, b->length);
  if (written >= best_reordered || (a->sorted == a->written && b->sorted == b->written)) return written;
  double sorted = likeness(a->sorted, a->length, b->sorted, b->length);
  return TW_MAX(written, TW_MIN(sorted, best_reordered));
}
