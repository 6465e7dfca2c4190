/* While rows come, the step only tallies each column's written values. All else is worked out at the end, once for each
 * distinct value: its SHAPES (pattern and length) go to a second tally, and its number to a spool, for the second look
 * that a histogram needs. Every figure is an exact sum or has its ties broken by text, so none depends on the threads
 * or on what was spilled. */
#include "core/steps/profile.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "core/base/memory.h"
#include "core/steps/profile_tally.h"
#include "core/store/spool.h"

enum { PATTERNS, LENGTHS, SHAPES };
enum { LONGEST_PATTERN = 60 }; /* in bytes; a longer one ends in an ellipsis */
static const char ELLIPSIS[] = "…";

typedef struct {
  pthread_mutex_t lock; /* over this and the column's record */
  tw_spread spread;
  tw_buffer lengths;
} progress;

typedef struct {
  tw_profiled_column *columns;
  progress *progress;
  uint32_t count;
  tw_tally values, shapes;
  pthread_mutex_t spooling;
  tw_spool numbers; /* each block ends in its column's number */
} profile;

static tw_flow tally_values(tw_step *step, tw_call *call) {
  profile *self = step->state;
  tw_work *work = &call->work;
  tw_arena_mark mark = tw_arena_here(work->arena);
  for (uint32_t c = 0; c < self->count; c++) {
    const tw_vector *column = &call->input.columns[self->columns[c].place];
    tw_rows rows = call->input.rows;
    tw_vector written;
    if (!tw_rows_without_nulls(work, column, &rows) ||
        !tw_convert(self->columns[c].to_text, work, column, rows, &written) ||
        !tw_tally_add(&self->values, c, work, written.texts, NULL, rows, call->error))
      return TW_FAILED;
    tw_arena_rewind(work->arena, mark);
  }
  return TW_DONE;
}

/* Kept texts */

static tw_text text_of(const tw_kept_text *kept) { return (tw_text){kept->bytes, kept->size}; }

static int text_order(tw_text a, tw_text b) {
  int order = memcmp(a.bytes, b.bytes, TW_MIN(a.size, b.size));
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

static bool keep(tw_kept_text *kept, tw_text text, uint64_t count) {
  char *copy = tw_alloc(text.size + 1);
  if (!copy) return false;
  memcpy(copy, text.bytes, text.size);
  tw_free(kept->bytes);
  *kept = (tw_kept_text){copy, text.size, count};
  return true;
}

static bool outranks(tw_text text, uint64_t count, const tw_kept_text *other) {
  return count > other->count || (count == other->count && text_order(text, text_of(other)) < 0);
}

static bool keep_commonest(tw_kept_text *top, const tw_tallied *some) {
  TW_EACH_ROW (row, some->rows) {
    uint32_t at = TW_PROFILE_TOP - 1;
    if (!outranks(some->texts[row], some->counts[row], &top[at])) continue;
    if (!keep(&top[at], some->texts[row], some->counts[row])) return false;
    tw_kept_text risen = top[at];
    for (; at && outranks(text_of(&risen), risen.count, &top[at - 1]); at--) top[at] = top[at - 1];
    top[at] = risen;
  }
  return true;
}

/* Readings */

typedef struct {
  tw_int128 rank;
  tw_text text;
} ranked;

/* A number that orders the values of a type. It is 0 for the types whose written forms are in order. */
TW_INLINE tw_int128 rank_of(tw_type type, const tw_vector *values, uint32_t row) {
  if (type.kind == TW_TIMESTAMPTZ) return values->zoned[row].utc;
  if (tw_is_wide_decimal(type)) return tw_wides(values)[row];
  if (tw_width(type) != 8) return 0;
  int64_t bits = values->integers[row];
  return type.kind == TW_DOUBLE && bits < 0 ? bits ^ INT64_MAX : bits;
}

TW_INLINE bool precedes(ranked a, ranked b) {
  return a.rank != b.rank ? a.rank < b.rank : text_order(a.text, b.text) < 0;
}

static bool widen_range(tw_reading *reading, const ranked ends[2]) {
  for (int end = 0; end < 2; end++) {
    ranked known = {.text = text_of(&reading->ends[end])};
    memcpy(&known.rank, reading->ranks[end], sizeof known.rank);
    if (known.text.bytes && !(end ? precedes(known, ends[end]) : precedes(ends[end], known))) continue;
    memcpy(reading->ranks[end], &ends[end].rank, sizeof known.rank);
    if (!keep(&reading->ends[end], ends[end].text, 0)) return false;
  }
  return true;
}

static bool measure(profile *self, tw_tallied *some, const double *values, tw_rows rows, tw_error *error) {
  tw_counted_number *numbers = TW_TAKE_ARRAY(some->work.arena, tw_counted_number, rows.count + 1);
  progress *state = &self->progress[some->list];
  if (!numbers) return false;
  TW_EACH_ROW (row, rows) numbers[row_at] = (tw_counted_number){values[row], some->counts[row]};
  numbers[rows.count] = (tw_counted_number){.count = some->list};
  pthread_mutex_lock(&state->lock);
  tw_spread_add(&state->spread, numbers, rows.count);
  pthread_mutex_unlock(&state->lock);
  tw_records block = {(char *)numbers, sizeof *numbers * (rows.count + 1), rows.count};
  pthread_mutex_lock(&self->spooling);
  bool ok = tw_spool_add(&self->numbers, &block, error);
  pthread_mutex_unlock(&self->spooling);
  return ok;
}

static bool try_reading(profile *self, tw_reading *reading, tw_tallied *some, tw_error *error) {
  if (__atomic_load_n(&reading->is_refuted, __ATOMIC_RELAXED)) return true;
  tw_work work = some->work;
  tw_vector texts = {.texts = some->texts}, values = texts;
  tw_rows rows = some->rows;
  if (reading->conversion && !tw_convert(reading->conversion, &work, &texts, rows, &values)) return false;
  if (work.faults) {
    __atomic_store_n(&reading->is_refuted, true, __ATOMIC_RELAXED);
    return true;
  }
  if (!tw_rows_without_nulls(&work, &values, &rows)) return false;
  if (!rows.count) return true;
  ranked ends[2] = {0};
  TW_EACH_ROW (row, rows) {
    ranked value = {rank_of(reading->type, &values, row), some->texts[row]};
    if (!row_at || precedes(value, ends[0])) ends[0] = value;
    if (!row_at || precedes(ends[1], value)) ends[1] = value;
  }
  pthread_mutex_t *lock = &self->progress[some->list].lock;
  pthread_mutex_lock(lock);
  bool ok = widen_range(reading, ends);
  pthread_mutex_unlock(lock);
  return ok && (!reading->is_measured || measure(self, some, values.doubles, rows, error));
}

/* Shapes */

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Letters that have no case count as small ones. 0 for a character that stands for itself. */
TW_INLINE char symbol_of(UChar32 c) {
  if (c < 0x80) return (char)(is_digit((char)c) ? '9' : c >= 'A' && c <= 'Z' ? 'A' : c >= 'a' && c <= 'z' ? 'a' : 0);
  uint32_t category = U_GET_GC_MASK(c);
  return (char)(category & U_GC_LU_MASK ? 'A' : category & (U_GC_L_MASK | U_GC_M_MASK) ? 'a' : 0);
}

TW_INLINE tw_text pattern_of(tw_text text, char *out) {
  size_t size = 0;
  for (size_t at = 0; at < text.size;) {
    size_t from = at;
    UChar32 c;
    U8_NEXT_UNSAFE(text.bytes, at, c);
    char symbol = symbol_of(c);
    if (symbol >= 'A' && size && out[size - 1] == symbol) continue;
    if (size >= LONGEST_PATTERN) {
      memcpy(out + size, ELLIPSIS, sizeof ELLIPSIS);
      return (tw_text){out, size + sizeof ELLIPSIS - 1};
    }
    if (symbol) out[size++] = symbol;
    while (!symbol && from < at) out[size++] = text.bytes[from++];
  }
  return (tw_text){out, size};
}

/* A list of shapes in which a repeat of the last one only adds to its count. */
TW_INLINE void add_shape(tw_tallied *list, tw_text shape, uint64_t count) {
  uint32_t *size = &list->rows.count;
  if (!*size || !tw_text_equal(shape, list->texts[*size - 1])) {
    list->texts[*size] = shape;
    list->counts[(*size)++] = 0;
  }
  list->counts[*size - 1] += count;
}

static bool tally_shapes(profile *self, tw_tallied *some, tw_error *error) {
  enum { ROOM = LONGEST_PATTERN + U8_MAX_LENGTH + sizeof ELLIPSIS };
  tw_arena *arena = some->work.arena;
  size_t count = some->rows.count;
  char *patterns = tw_arena_take(arena, count * ROOM);
  uint64_t *lengths = TW_NEW_ARRAY(arena, uint64_t, count);
  tw_tallied lists[SHAPES];
  for (int shape = 0; shape < SHAPES; shape++) {
    lists[shape] = (tw_tallied){.rows.index = some->rows.index,
                                .texts = TW_TAKE_ARRAY(arena, tw_text, count),
                                .counts = TW_TAKE_ARRAY(arena, uint64_t, count)};
    if (!patterns || !lengths || !lists[shape].texts || !lists[shape].counts) return false;
  }
  TW_EACH_ROW (row, some->rows) {
    tw_text text = some->texts[row];
    uint64_t length = 0;
    for (size_t at = 0; at < text.size; at++) length += !U8_IS_TRAIL(text.bytes[at]);
    lengths[row] = length;
    add_shape(&lists[LENGTHS], (tw_text){(char *)&lengths[row], sizeof length}, some->counts[row]);
    add_shape(&lists[PATTERNS], pattern_of(text, patterns + (size_t)lists[PATTERNS].rows.count * ROOM),
              some->counts[row]);
  }
  for (uint32_t shape = 0; shape < SHAPES; shape++)
    if (!tw_tally_add(&self->shapes, some->list * SHAPES + shape, &some->work, lists[shape].texts, lists[shape].counts,
                      lists[shape].rows, error))
      return false;
  return true;
}

static bool visit_shapes(void *context, tw_tallied *some, tw_error *error) {
  profile *self = context;
  tw_profiled_column *column = &self->columns[some->list / SHAPES];
  progress *state = &self->progress[some->list / SHAPES];
  bool ok = true;
  (void)error;
  pthread_mutex_lock(&state->lock);
  if (some->list % SHAPES == PATTERNS) {
    ok = keep_commonest(column->patterns, some);
  } else {
    TW_EACH_ROW (row, some->rows) {
      uint64_t entry[] = {tw_load64(some->texts[row].bytes), some->counts[row]};
      ok = ok && tw_buffer_append(&state->lengths, entry, sizeof entry);
    }
    column->lengths = (void *)state->lengths.bytes;
    column->length_count = (uint32_t)(state->lengths.size / sizeof *column->lengths);
  }
  pthread_mutex_unlock(&state->lock);
  return ok;
}

/* Values */

TW_INLINE void count_digits(tw_profiled_column *column, tw_text text) {
  const char *at = text.bytes, *end = at + text.size;
  while (at < end && (*at == ' ' || *at == '-' || *at == '+')) at++;
  const char *first = at;
  while (at < end && is_digit(*at)) at++;
  if (at > first && *first == '0') column->has_leading_zero |= ++first < at;
  column->whole_digits = TW_MAX(column->whole_digits, (uint32_t)(at - first));
  if (at < end && *at == '.') {
    first = ++at;
    while (at < end && is_digit(*at)) at++;
    column->decimals = TW_MAX(column->decimals, (uint32_t)(at - first));
  }
  column->has_exponent |= at < end && (*at == 'e' || *at == 'E');
}

static bool visit_values(void *context, tw_tallied *some, tw_error *error) {
  profile *self = context;
  tw_profiled_column *column = &self->columns[some->list];
  pthread_mutex_t *lock = &self->progress[some->list].lock;
  pthread_mutex_lock(lock);
  column->distinct += some->rows.count;
  TW_EACH_ROW (row, some->rows) {
    column->values += some->counts[row];
    if (!some->texts[row].size) column->empty = some->counts[row];
    count_digits(column, some->texts[row]);
  }
  bool ok = keep_commonest(column->commonest, some);
  pthread_mutex_unlock(lock);
  for (uint32_t i = 0; ok && i < column->reading_count; i++) ok = try_reading(self, &column->readings[i], some, error);
  return ok && tally_shapes(self, some, error);
}

static bool place_numbers(profile *self, tw_error *error) {
  tw_arena arena = {0};
  bool ok = true;
  for (uint32_t c = 0; c < self->count; c++)
    tw_spread_settle(&self->progress[c].spread, &self->columns[c].distribution);
  for (const tw_spool_block *block = self->numbers.first; block; block = block->next) {
    tw_records loaded;
    ok = tw_spool_load(&self->numbers, block, &arena, &loaded, error);
    if (!ok) break;
    const tw_counted_number *numbers = (const tw_counted_number *)loaded.bytes;
    uint64_t c = numbers[loaded.count].count;
    tw_spread_place(&self->progress[c].spread, numbers, loaded.count, &self->columns[c].distribution);
    tw_arena_rewind(&arena, (tw_arena_mark){0});
  }
  for (uint32_t c = 0; c < self->count; c++)
    tw_spread_finish(&self->progress[c].spread, &self->columns[c].distribution);
  tw_arena_free(&arena);
  return ok;
}

static bool input_ended(tw_step *step, tw_error *error) {
  profile *self = step->state;
  error->reason[0] = '\0';
  bool ok = tw_tally_drain(&self->values, visit_values, self, error) && place_numbers(self, error) &&
            tw_tally_drain(&self->shapes, visit_shapes, self, error);
  return ok || (!error->reason[0] && tw_fail_memory(error));
}

static void release(void *state) {
  profile *self = state;
  tw_tally_free(&self->values);
  tw_tally_free(&self->shapes);
  tw_spool_free(&self->numbers);
}

static void free_results(void *state) {
  profile *self = state;
  for (uint32_t c = 0; c < self->count; c++) {
    const tw_profiled_column *column = &self->columns[c];
    tw_buffer_free(&self->progress[c].lengths);
    for (uint32_t i = 0; i < TW_PROFILE_TOP; i++) {
      tw_free(column->commonest[i].bytes);
      tw_free(column->patterns[i].bytes);
    }
    for (uint32_t i = 0; i < 2 * column->reading_count; i++) tw_free(column->readings[i / 2].ends[i % 2].bytes);
  }
}

bool tw_profile_init(tw_step *step, tw_profiled_column *columns, uint32_t count, tw_error *error) {
  static const tw_phases phases = {.work = tally_values};
  tw_run *run = step->run;
  profile *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  self->progress = TW_NEW_ARRAY(&run->arena, progress, count);
  if (!self->progress) return tw_fail_memory(error);
  self->columns = columns;
  self->count = count;
  for (uint32_t c = 0; c < count; c++) pthread_mutex_init(&self->progress[c].lock, NULL);
  pthread_mutex_init(&self->spooling, NULL);
  tw_spool_start(&self->numbers, run);
  step->accept = &phases;
  step->input_ended = input_ended;
  step->wants_it_all = true;
  return (tw_arena_defer(&run->arena, free_results, self) && tw_tally_start(&self->values, run, count) &&
          tw_tally_start(&self->shapes, run, count * SHAPES)) ||
         tw_fail_memory(error);
}
