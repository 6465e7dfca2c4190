/* The states, which have no alignment:
 *
 *   counts       the count
 *   SUM          a status, then a double or 128 bits. So a sum that leaves its type's range may still come back
 *   AVG          the same, then the count
 *   the others   a status, then the value. A text is followed by the size of the room that it lies in */
#include "core/steps/aggregate_measure.h"

#include <math.h>

#include "core/value/collator.h"
#include "core/value/scalar.h"

enum { HAS_VALUE = 1, HAS_ROW = 2, OVERFLOWED = 4 };                   /* the bits of a status */
enum { VALUE = 1, ROOM = VALUE + sizeof(tw_text), ROWS = VALUE + 16 }; /* places in a state */

static bool counts(const tw_measure *measure) { return measure->kind <= TW_MEASURE_COUNT_DISTINCT; }
static bool adds(const tw_measure *measure) {
  return measure->kind == TW_MEASURE_SUM || measure->kind == TW_MEASURE_AVG;
}

size_t tw_measure_state_size(const tw_measure *measure) {
  if (counts(measure)) return 8;
  if (adds(measure)) return ROWS + (measure->kind == TW_MEASURE_AVG ? 8 : 0);
  return VALUE + tw_width(measure->takes) + (tw_is_text(measure->takes) ? 8 : 0);
}

TW_INLINE tw_scalar value_in(const char *state, size_t width) {
  tw_scalar value = {.wide = 0};
  memcpy(&value, state + VALUE, width);
  return value;
}

static void count(char *const *states, size_t offset, tw_vector values, tw_rows rows) {
  TW_EACH_ROW (row, rows) tw_store64(states[row] + offset, tw_load64(states[row] + offset) + !tw_is_null(&values, row));
}

typedef enum { INTEGERS, WIDES, DOUBLES } form;

TW_INLINE void add(form how, char *const *states, size_t offset, tw_vector values, tw_rows rows) {
  TW_EACH_ROW (row, rows) {
    if (tw_is_null(&values, row)) continue;
    char *state = states[row] + offset;
    if (how == DOUBLES) {
      double sum = value_in(state, 8).real + values.doubles[row];
      memcpy(state + VALUE, &sum, sizeof sum);
    } else {
      tw_int128 sum, term = how == WIDES ? tw_wides(&values)[row] : values.integers[row];
      memcpy(&sum, state + VALUE, sizeof sum);
      if (TW_UNLIKELY(__builtin_add_overflow(sum, term, &sum))) *state |= OVERFLOWED;
      memcpy(state + VALUE, &sum, sizeof sum);
    }
    *state |= HAS_VALUE;
  }
}

TW_INLINE void keep_extreme_integer(bool greatest, char *const *states, size_t offset, tw_vector values, tw_rows rows) {
  TW_EACH_ROW (row, rows) {
    if (tw_is_null(&values, row)) continue;
    char *state = states[row] + offset;
    int64_t value = values.integers[row], held = (int64_t)tw_load64(state + VALUE);
    held ^= (held ^ value) & ((int64_t)*state - HAS_VALUE); /* the value, if there was none; no branch */
    tw_store64(state + VALUE, (uint64_t)(greatest ? TW_MAX(held, value) : TW_MIN(held, value)));
    *state = HAS_VALUE;
  }
}

static bool is_less(const tw_measure *measure, const tw_scalar *a, const tw_scalar *b) {
  switch (measure->takes.kind) {
    case TW_DOUBLE: return a->real < b->real;
    case TW_DECIMAL: return a->wide < b->wide;
    case TW_TIMESTAMPTZ: return a->zoned.utc < b->zoned.utc;
    case TW_GUID: return memcmp(&a->guid, &b->guid, sizeof a->guid) < 0;
    default: break;
  }
  if (measure->locale && measure->takes.kind == TW_STRING)
    return tw_collator_compare(measure->locale->collator, a->text, b->text) < 0;
  int order = memcmp(a->text.bytes, b->text.bytes, TW_MIN(a->text.size, b->text.size));
  return order ? order < 0 : a->text.size < b->text.size;
}

/* A text's room is used again, and at least doubles when it is too small, so a group wastes less than it holds. */
static bool hold(tw_type type, char *state, tw_scalar value, tw_arena *texts) {
  if (tw_is_text(type)) {
    char *room = (char *)value_in(state, 16).text.bytes;
    size_t size = tw_load64(state + ROOM);
    if (!room || size < value.text.size) {
      size = (TW_MAX(2 * size, value.text.size) + 15) & ~(size_t)15;
      if (!(room = tw_arena_take(texts, size))) return false;
      tw_store64(state + ROOM, size);
    }
    value.text.bytes = memcpy(room, value.text.bytes, value.text.size);
  }
  memcpy(state + VALUE, &value, 8);
  if (tw_width(type) == 16) memcpy(state + VALUE, &value, 16);
  *state = HAS_ROW | HAS_VALUE;
  return true;
}

static bool keep_extreme(const tw_measure *measure, char *const *states, tw_vector values, tw_rows rows,
                         tw_arena *texts) {
  TW_EACH_ROW (row, rows) {
    if (tw_is_null(&values, row)) continue;
    char *state = states[row] + measure->offset;
    tw_scalar value = tw_scalar_at(measure->takes, &values, row);
    tw_scalar held = tw_width(measure->takes) == 8 ? value_in(state, 8) : value_in(state, 16);
    bool wins = !*state ||
                (measure->kind == TW_MEASURE_MIN ? is_less(measure, &value, &held) : is_less(measure, &held, &value));
    if (wins && !hold(measure->takes, state, value, texts)) return false;
  }
  return true;
}

static bool keep_end(const tw_measure *measure, char *const *states, tw_vector values, tw_rows rows, tw_arena *texts) {
  TW_EACH_ROW (row, rows) {
    char *state = states[row] + measure->offset;
    if (*state && measure->kind == TW_MEASURE_FIRST) continue;
    *state = HAS_ROW;
    if (!tw_is_null(&values, row) && !hold(measure->takes, state, tw_scalar_at(measure->takes, &values, row), texts))
      return false;
  }
  return true;
}

bool tw_measure_take(const tw_measure *measure, char *const *states, const tw_vector *values, tw_rows rows,
                     tw_arena *texts) {
  size_t offset = measure->offset;
  bool is_double = measure->takes.kind == TW_DOUBLE, is_wide = tw_width(measure->takes) == 16;
  if (counts(measure))
    count(states, offset, *values, rows);
  else if (adds(measure) && is_double)
    add(DOUBLES, states, offset, *values, rows);
  else if (adds(measure) && is_wide)
    add(WIDES, states, offset, *values, rows);
  else if (adds(measure))
    add(INTEGERS, states, offset, *values, rows);
  else if (measure->kind >= TW_MEASURE_FIRST)
    return keep_end(measure, states, *values, rows, texts);
  else if (is_double || is_wide)
    return keep_extreme(measure, states, *values, rows, texts);
  else if (measure->kind == TW_MEASURE_MAX)
    keep_extreme_integer(true, states, offset, *values, rows);
  else
    keep_extreme_integer(false, states, offset, *values, rows);
  if (measure->kind == TW_MEASURE_AVG) count(states, offset + ROWS, *values, rows);
  return true;
}

/* Halves go away from zero. Dividing first keeps every step within 128 bits. */
static tw_int128 mean_of(tw_int128 sum, int64_t rows, uint32_t more_digits) {
  tw_int128 unit = tw_wide_ten(more_digits), rest = sum % rows * unit;
  return sum / rows * unit + (rest + (rest < 0 ? -rows : rows) / 2) / rows;
}

/* Turns a sum into the result, and returns whether that fits. */
static bool conclude(const tw_measure *measure, const char *state, tw_scalar *value) {
  int64_t rows = measure->kind == TW_MEASURE_AVG ? (int64_t)tw_load64(state + ROWS) : 1;
  if (*state & OVERFLOWED) return false;
  if (measure->gives.kind == TW_DOUBLE) {
    value->real = (measure->takes.kind == TW_DOUBLE ? value->real : (double)value->wide) / (double)rows;
    return isfinite(value->real);
  }
  if (measure->gives.kind == TW_BIGINT) return value->wide == (int64_t)value->wide;
  if (measure->kind == TW_MEASURE_AVG)
    value->wide = mean_of(value->wide, rows, measure->gives.scale - measure->takes.scale);
  return value->wide < tw_wide_ten(TW_MOST_DIGITS) && value->wide > -tw_wide_ten(TW_MOST_DIGITS);
}

bool tw_measure_give(const tw_measure *measure, tw_work *work, char *const *states, size_t shift, tw_vector *results,
                     int64_t *too_large, int64_t mark) {
  if (!tw_vector_new(work, measure->gives, results)) return false;
  size_t offset = shift + measure->offset;
  if (counts(measure)) {
    for (uint32_t row = 0; row < work->capacity; row++)
      results->integers[row] = (int64_t)tw_load64(states[row] + offset);
    return true;
  }
  if (!tw_vector_own_nulls(work, results, NULL)) return false;
  bool any_null = false, is_wide = adds(measure) || tw_width(measure->takes) == 16;
  for (uint32_t row = 0; row < work->capacity; row++) {
    const char *state = states[row] + offset;
    tw_scalar value = is_wide ? value_in(state, 16) : value_in(state, 8);
    any_null |= results->nulls[row] = !(*state & HAS_VALUE);
    if (adds(measure) && *state && !conclude(measure, state, &value) && !too_large[row]) too_large[row] = mark;
    tw_scalar_put(measure->gives, results, row, &value);
  }
  if (!any_null) results->nulls = NULL;
  return true;
}
