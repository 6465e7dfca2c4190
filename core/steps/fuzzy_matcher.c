/* Each fuzzy column indexes its distinct values, and lists for each value the entries that have it, block by block.
 *
 * A weighted mean reaches the threshold only if some column does, so the entries that the columns' indexes give are all
 * that need scoring. But a column such as City gives a crowd. It can be left unsearched: even if it scores 1, the other
 * columns must make up the rest, so one of them reaches a lower bound, and searching them at that loses nothing. */
#include "core/steps/fuzzy_matcher.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
  LEVELS = 16,         /* a column has an index for each sixteenth of the threshold, made when first needed */
  SMALLEST_CROWD = 64, /* fewer candidates than this are always scored */
  BUDGETS = 4,         /* how many times the budget is "by far" */
  SMALLEST_LIMIT = 64 << 20,
  ENTRY_OVERHEAD = 64, /* what the indexes and the step will add, roughly */
  VALUE_OVERHEAD = 128,
  BYTE_OVERHEAD = 16,
};
static const double GRAINS = 1e9;  /* means are rounded to so many parts, so that equal ones compare equal */
static const double MARGIN = 1e-6; /* indexes are searched this much lower, so that rounding loses no pair */

typedef struct {
  uint32_t block, entry;
} holder;

typedef struct tw_match_column {
  tw_groups values;
  tw_buffer texts;      /* a tw_text for each value */
  tw_form *forms;       /* by value */
  holder *holders;      /* in order of value, block and entry */
  uint32_t *starts;     /* by value, and one more: where its holders begin */
  pthread_mutex_t lock; /* over the arena */
  tw_arena arena;
  tw_fuzzy_index *_Atomic indexes[LEVELS];
} column;

/* What one column's index gave. */
typedef struct {
  tw_fuzzy_match *values;
  uint32_t count;
  size_t holder_count;
  bool is_searched;
} finding;

static uint32_t *numbers_of(const tw_matcher *matcher, uint32_t entry) {
  return (uint32_t *)matcher->numbers.bytes + (size_t)entry * (1 + matcher->policy.fuzzy_count);
}

/* Two blanks are no sign that two rows are the same, so they count as NULLs. */
static bool without_blanks(tw_work *work, const tw_vector *given, tw_rows rows, tw_vector *result) {
  *result = *given;
  if (!tw_vector_own_nulls(work, result, given)) return false;
  TW_EACH_ROW (row, rows) result->nulls[row] = result->nulls[row] || !tw_text_trimmed(given->texts[row]).size;
  return true;
}

bool tw_match_rows_prepare(const tw_match_policy *policy, const tw_key *key, tw_work *work, const tw_batch *batch,
                           tw_match_rows *prepared) {
  tw_key exact = {key->parts, key->count - policy->fuzzy_count};
  tw_rows rows = batch->rows;
  tw_vector *fuzzy = prepared->fuzzy = TW_TAKE_ARRAY(work->arena, tw_vector, policy->fuzzy_count);
  uint32_t *index = TW_TAKE_ARRAY(work->arena, uint32_t, rows.count), count = 0;
  if (!fuzzy || !index || !tw_key_without_nulls(&exact, work, batch->columns, &rows)) return false;
  for (uint32_t c = 0; c < policy->fuzzy_count; c++)
    if (!without_blanks(work, &batch->columns[key->parts[exact.count + c].column], rows, &fuzzy[c])) return false;
  TW_EACH_ROW (row, rows) {
    uint32_t c = 0;
    while (c < policy->fuzzy_count && tw_is_null(&fuzzy[c], row)) c++;
    if (c < policy->fuzzy_count) index[count++] = row;
  }
  rows = prepared->rows = (tw_rows){index, count};
  return tw_group_keys_hash(work, tw_key_encode(key, work, batch->columns, rows), rows, &prepared->whole) &&
         tw_group_keys_hash(work, tw_key_encode(&exact, work, batch->columns, rows), rows, &prepared->exact);
}

bool tw_matcher_start(tw_matcher *matcher, const tw_run *run, const tw_match_policy *policy) {
  tw_groups numbered = {.state_size = sizeof(uint32_t)};
  *matcher = (tw_matcher){.run = run, .policy = *policy, .entries = numbered, .blocks = numbered};
  matcher->columns = TW_NEW_ARRAY(&matcher->arena, column, policy->fuzzy_count);
  for (uint32_t c = 0; matcher->columns && c < policy->fuzzy_count; c++)
    matcher->columns[c] = (column){.values = numbered, .lock = PTHREAD_MUTEX_INITIALIZER};
  return matcher->columns;
}

/* Gives each row the number of its key, counting from 0 in the order in which keys first come. */
static bool number_keys(tw_groups *groups, tw_work *work, tw_group_keys keys, tw_rows rows, uint32_t *numbers,
                        tw_rows *fresh) {
  uint32_t next = (uint32_t)groups->count;
  char **found = TW_TAKE_ARRAY(work->arena, char *, work->capacity);
  if (!found || !tw_groups_add(groups, work->arena, keys, rows, found, fresh)) return false;
  TW_EACH_ROW (row, *fresh) tw_store32(found[row], next++);
  TW_EACH_ROW (row, rows) numbers[row] = tw_load32(found[row]);
  return true;
}

static bool number_values(tw_matcher *matcher, column *self, tw_work *work, const tw_vector *vector, tw_rows rows,
                          uint32_t *numbers) {
  tw_group_keys keys;
  tw_rows fresh;
  TW_EACH_ROW (row, rows) numbers[row] = TW_NO_ENTRY;
  if (!tw_rows_without_nulls(work, vector, &rows) || !tw_group_keys_hash(work, vector->texts, rows, &keys) ||
      !number_keys(&self->values, work, keys, rows, numbers, &fresh))
    return false;
  TW_EACH_ROW (row, fresh) {
    tw_text text = vector->texts[row];
    text.bytes = tw_arena_copy(&self->arena, text.bytes, text.size);
    if (!text.bytes || !tw_buffer_append(&self->texts, &text, sizeof text)) return false;
    matcher->expected_size += VALUE_OVERHEAD + text.size * BYTE_OVERHEAD;
  }
  return true;
}

bool tw_matcher_add(tw_matcher *matcher, tw_work *work, const tw_match_rows *prepared, uint32_t *entries,
                    tw_rows *fresh, tw_error *error) {
  uint32_t fuzzy_count = matcher->policy.fuzzy_count;
  uint32_t *numbers = TW_TAKE_ARRAY(work->arena, uint32_t, work->capacity);
  tw_rows fresh_blocks;
  if (!numbers || !number_keys(&matcher->entries, work, prepared->whole, prepared->rows, entries, fresh)) return false;
  if (!fresh->count) return true;
  size_t more = sizeof(uint32_t) * (1 + fuzzy_count) * fresh->count;
  if (!tw_buffer_reserve(&matcher->numbers, more) ||
      !number_keys(&matcher->blocks, work, prepared->exact, *fresh, numbers, &fresh_blocks))
    return false;
  matcher->numbers.size += more;
  TW_EACH_ROW (row, *fresh) numbers_of(matcher, entries[row])[0] = numbers[row];
  for (uint32_t c = 0; c < fuzzy_count; c++) {
    if (!number_values(matcher, &matcher->columns[c], work, &prepared->fuzzy[c], *fresh, numbers)) return false;
    TW_EACH_ROW (row, *fresh) numbers_of(matcher, entries[row])[1 + c] = numbers[row];
  }
  matcher->expected_size += more + (size_t)ENTRY_OVERHEAD * fresh->count;
  size_t size = matcher->expected_size + matcher->entries.size + matcher->blocks.size;
  if (size <= SMALLEST_LIMIT || size / BUDGETS <= matcher->run->memory) return true;
  return tw_fail(error,
                 "the distinct values to be matched must fit in memory, and they need over %zu MB, which is more than "
                 "%d times the budget\nRaise --memory, or match the rows in parts.",
                 size >> 20, BUDGETS);
}

static int compare_holders(const void *a, const void *b) {
  const holder *x = a, *y = b;
  if (x->block != y->block) return x->block < y->block ? -1 : 1;
  return (x->entry > y->entry) - (x->entry < y->entry);
}

static bool prepare_column(void *context, uint32_t c, uint32_t worker, tw_error *error) {
  (void)worker;
  const tw_matcher *matcher = context;
  column *self = &matcher->columns[c];
  uint32_t count = (uint32_t)self->values.count, entry_count = (uint32_t)matcher->entries.count;
  self->forms = TW_TAKE_ARRAY(&self->arena, tw_form, count);
  self->holders = TW_TAKE_ARRAY(&self->arena, holder, entry_count);
  uint32_t *starts = self->starts = TW_NEW_ARRAY(&self->arena, uint32_t, count + 1);
  if (!self->forms || !self->holders || !starts) return tw_fail_memory(error);
  for (uint32_t entry = 0; entry < entry_count; entry++)
    if (numbers_of(matcher, entry)[1 + c] != TW_NO_ENTRY) starts[numbers_of(matcher, entry)[1 + c]]++;
  for (uint32_t value = 0; value < count; value++) starts[value + 1] += starts[value];
  for (uint32_t entry = entry_count; entry--;) {
    const uint32_t *numbers = numbers_of(matcher, entry);
    if (numbers[1 + c] != TW_NO_ENTRY) self->holders[--starts[numbers[1 + c]]] = (holder){numbers[0], entry};
  }
  for (uint32_t value = 0; value < count; value++) {
    qsort(self->holders + starts[value], starts[value + 1] - starts[value], sizeof(holder), compare_holders);
    if (!tw_fuzzy_form(&self->arena, ((const tw_text *)self->texts.bytes)[value], &self->forms[value]))
      return tw_fail_memory(error);
  }
  return true;
}

bool tw_matcher_index(tw_matcher *matcher, tw_error *error) {
  return tw_run_tasks(matcher->run, matcher->policy.fuzzy_count, prepare_column, matcher, error);
}

void tw_matcher_free(tw_matcher *matcher) {
  for (uint32_t c = 0; matcher->columns && c < matcher->policy.fuzzy_count; c++) {
    tw_groups_free(&matcher->columns[c].values);
    tw_buffer_free(&matcher->columns[c].texts);
    tw_arena_free(&matcher->columns[c].arena);
  }
  matcher->columns = NULL;
  tw_groups_free(&matcher->entries);
  tw_groups_free(&matcher->blocks);
  tw_buffer_free(&matcher->numbers);
  tw_arena_free(&matcher->arena);
}

static uint32_t *find_numbers(const tw_groups *groups, tw_work *work, tw_group_keys keys, tw_rows rows) {
  uint32_t *numbers = TW_TAKE_ARRAY(work->arena, uint32_t, work->capacity);
  char **found = TW_TAKE_ARRAY(work->arena, char *, work->capacity);
  tw_rows missing;
  if (!numbers || !found || !tw_groups_find(groups, work->arena, keys, rows, found, &missing)) return NULL;
  memset(numbers, 0xff, sizeof *numbers * work->capacity);
  TW_EACH_ROW (row, rows)
    if (found[row]) numbers[row] = tw_load32(found[row]);
  return numbers;
}

uint32_t *tw_matcher_find_entries(const tw_matcher *matcher, tw_work *work, const tw_match_rows *prepared) {
  return find_numbers(&matcher->entries, work, prepared->whole, prepared->rows);
}

uint32_t *tw_matcher_find_blocks(const tw_matcher *matcher, tw_work *work, const tw_match_rows *prepared) {
  return find_numbers(&matcher->blocks, work, prepared->exact, prepared->rows);
}

tw_text tw_matcher_value(const tw_matcher *matcher, uint32_t entry, uint32_t c) {
  uint32_t value = numbers_of(matcher, entry)[1 + c];
  return value == TW_NO_ENTRY ? (tw_text){0} : ((const tw_text *)matcher->columns[c].texts.bytes)[value];
}

static const tw_form *form_of(const tw_matcher *matcher, uint32_t entry, uint32_t c) {
  uint32_t value = numbers_of(matcher, entry)[1 + c];
  return value == TW_NO_ENTRY ? NULL : &matcher->columns[c].forms[value];
}

bool tw_probe_of_row(const tw_matcher *matcher, tw_arena *arena, const tw_match_rows *prepared, uint32_t row,
                     uint32_t block, tw_probe *probe) {
  *probe = (tw_probe){block, TW_NEW_ARRAY(arena, const tw_form *, matcher->policy.fuzzy_count)};
  for (uint32_t c = 0; probe->forms && c < matcher->policy.fuzzy_count; c++) {
    if (tw_is_null(&prepared->fuzzy[c], row)) continue;
    tw_form *form = TW_NEW(arena, tw_form);
    if (!form || !tw_fuzzy_form(arena, prepared->fuzzy[c].texts[row], form)) return false;
    probe->forms[c] = form;
  }
  return probe->forms;
}

bool tw_probe_of_entry(const tw_matcher *matcher, tw_arena *arena, uint32_t entry, tw_probe *probe) {
  *probe = (tw_probe){numbers_of(matcher, entry)[0], TW_NEW_ARRAY(arena, const tw_form *, matcher->policy.fuzzy_count)};
  for (uint32_t c = 0; probe->forms && c < matcher->policy.fuzzy_count; c++)
    probe->forms[c] = form_of(matcher, entry, c);
  return probe->forms;
}

static double in_grains(double score) { return round(score * GRAINS) / GRAINS; }
double tw_match_rounded(double score) { return round(score * 10000) / 10000; }

/* The score of column `known`, if there is such a one, is given. */
static double mean_score(const tw_matcher *matcher, tw_probe probe, uint32_t entry, uint32_t known,
                         double known_score) {
  double sum = 0, weight = 0;
  for (uint32_t c = 0; c < matcher->policy.fuzzy_count; c++) {
    const tw_form *a = probe.forms[c], *b = form_of(matcher, entry, c);
    if (a || b) weight += matcher->policy.weights[c];
    if (a && b) sum += matcher->policy.weights[c] * (c == known ? known_score : tw_fuzzy_score(a, b));
  }
  return in_grains(sum / weight);
}

double tw_matcher_score(const tw_matcher *matcher, tw_probe probe, uint32_t entry) {
  return mean_score(matcher, probe, entry, UINT32_MAX, 0);
}

/* An index that gives every value that reaches `bound`, which is at least one level. */
static const tw_fuzzy_index *index_for(const tw_matcher *matcher, column *self, double bound) {
  double step = matcher->policy.threshold / LEVELS;
  int level = TW_MIN((int)(bound / step + 1 / GRAINS), LEVELS);
  tw_fuzzy_index *_Atomic *index = &self->indexes[level - 1];
  if (*index) return *index;
  pthread_mutex_lock(&self->lock);
  if (!*index)
    *index = tw_fuzzy_index_new(&self->arena, self->forms, (uint32_t)self->values.count, level * step - MARGIN);
  pthread_mutex_unlock(&self->lock);
  return *index;
}

/* The first of a value's holders that is not before `least`. */
static const holder *holder_from(const column *self, uint32_t value, holder least) {
  uint32_t low = self->starts[value], high = self->starts[value + 1];
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (compare_holders(&self->holders[middle], &least) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return &self->holders[low];
}

/* Returns how many entries of the block, from `first` on, have the value. */
static size_t holders_of(const column *self, uint32_t value, uint32_t block, uint32_t first, const holder **holders) {
  *holders = holder_from(self, value, (holder){block, first});
  return (size_t)(holder_from(self, value, (holder){block, TW_NO_ENTRY}) - *holders);
}

static bool search_column(const tw_matcher *matcher, tw_arena *scratch, tw_probe probe, uint32_t first, uint32_t c,
                          double bound, finding *found) {
  column *self = &matcher->columns[c];
  const tw_fuzzy_index *index = index_for(matcher, self, bound);
  if (!index || !tw_fuzzy_search(index, probe.forms[c], scratch, &found->values, &found->count)) return false;
  const holder *holders;
  found->holder_count = 0;
  for (uint32_t i = 0; i < found->count; i++)
    found->holder_count += holders_of(self, found->values[i].entry, probe.block, first, &holders);
  return true;
}

/* Gives up the most crowded column, and lowers the bound, if searching the others again looks cheaper. */
static bool leave_crowd(const tw_matcher *matcher, tw_probe probe, finding *findings, double *bound) {
  const tw_match_policy *policy = &matcher->policy;
  uint32_t crowded = 0;
  for (uint32_t c = 1; c < policy->fuzzy_count; c++)
    if (findings[c].holder_count > findings[crowded].holder_count) crowded = c;
  if (findings[crowded].holder_count < SMALLEST_CROWD) return false;
  double weight = 0, searched_weight = 0, values = 0;
  for (uint32_t c = 0; c < policy->fuzzy_count; c++) {
    if (probe.forms[c]) weight += policy->weights[c];
    if (c == crowded || !findings[c].is_searched) continue;
    searched_weight += policy->weights[c];
    values += (double)matcher->columns[c].values.count;
  }
  if (searched_weight == 0) return false;
  double lower = 1 - (1 - policy->threshold) * weight / searched_weight;
  double cost = values * pow(1 - lower, 5); /* a guess at how many of the values a search will score */
  if (lower < policy->threshold / LEVELS || cost > (double)findings[crowded].holder_count) return false;
  findings[crowded] = (finding){0};
  *bound = lower;
  return true;
}

static int compare_matches(const void *a, const void *b) {
  const tw_fuzzy_match *x = a, *y = b;
  return (x->entry > y->entry) - (x->entry < y->entry);
}

static void drop_repeats(tw_buffer *found) {
  tw_fuzzy_match *matches = (tw_fuzzy_match *)found->bytes;
  size_t count = found->size / sizeof *matches, kept = 1;
  if (count < 2) return;
  qsort(matches, count, sizeof *matches, compare_matches);
  for (size_t i = 1; i < count; i++)
    if (matches[i].entry != matches[kept - 1].entry) matches[kept++] = matches[i];
  found->size = kept * sizeof *matches;
}

static bool score_holders(const tw_matcher *matcher, tw_probe probe, uint32_t first, uint32_t c, tw_fuzzy_match value,
                          tw_buffer *matches) {
  const holder *holders;
  size_t count = holders_of(&matcher->columns[c], value.entry, probe.block, first, &holders);
  double least = TW_MAX(in_grains(matcher->policy.threshold), 1 / GRAINS);
  for (size_t i = 0; i < count; i++) {
    tw_fuzzy_match match = {holders[i].entry, mean_score(matcher, probe, holders[i].entry, c, value.score)};
    if (match.score >= least && !tw_buffer_append(matches, &match, sizeof match)) return false;
  }
  return true;
}

bool tw_matcher_search(const tw_matcher *matcher, tw_arena *scratch, tw_probe probe, uint32_t first,
                       tw_buffer *matches) {
  uint32_t count = matcher->policy.fuzzy_count;
  finding *findings = TW_NEW_ARRAY(scratch, finding, count);
  if (!findings) return false;
  for (uint32_t c = 0; c < count; c++) findings[c].is_searched = probe.forms[c];
  double bound = matcher->policy.threshold;
  do {
    for (uint32_t c = 0; c < count; c++)
      if (findings[c].is_searched && !search_column(matcher, scratch, probe, first, c, bound, &findings[c]))
        return false;
  } while (leave_crowd(matcher, probe, findings, &bound));
  matches->size = 0;
  for (uint32_t c = 0; c < count; c++)
    for (uint32_t i = 0; i < findings[c].count; i++)
      if (!score_holders(matcher, probe, first, c, findings[c].values[i], matches)) return false;
  if (count > 1) drop_repeats(matches);
  return true;
}

bool tw_matcher_search_best(const tw_matcher *matcher, tw_arena *scratch, tw_probe probe, tw_buffer *matches) {
  if (matcher->policy.fuzzy_count > 1 || matcher->blocks.count > 1)
    return tw_matcher_search(matcher, scratch, probe, 0, matches);
  const tw_fuzzy_index *index = index_for(matcher, matcher->columns, matcher->policy.threshold);
  if (!index) return false;
  tw_fuzzy_match best[2];
  matches->size = 0;
  for (uint32_t i = 0, count = tw_fuzzy_best(index, probe.forms[0], best); i < count; i++)
    if (!score_holders(matcher, probe, 0, 0, best[i], matches)) return false;
  return true;
}
