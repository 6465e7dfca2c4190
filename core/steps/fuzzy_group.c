/* fuzzy_group: rows wait in a spool while their distinct values become the entries of a matcher.
 *
 * Entries are taken in order. One that no earlier pivot matches becomes a pivot, and claims the later entries that
 * match it better than any pivot so far. The searches run ahead in waves, on all threads, and their results are applied
 * in order, so the groups do not depend on the threads. An entry that is claimed before its wave is never searched for.
 */
#include "core/base/interrupt.h"
#include "core/expr/text.h"
#include "core/steps/fuzzy_steps.h"
#include "core/store/spool.h"

enum { LARGEST_WAVE = 4096, WAVE_MATCHES = 1 << 18 };

typedef struct {
  uint64_t merit, row; /* its claim to survive, and the first row that had it */
  double score;        /* against its pivot, and in the end against its survivor; 0 until it is claimed */
  uint32_t pivot;
  uint32_t survivor; /* in a pivot */
  int64_t group_id;  /* in a pivot, once its first row has gone out */
} entry;

typedef struct {
  tw_fuzzy_group_options options;
  tw_matcher matcher;
  tw_buffer entries;
  tw_spool spool;
  const tw_spool_block *unread;
  uint64_t row_count;
  int64_t group_count;
} fuzzy_group;

typedef struct {
  tw_match_rows prepared;
  tw_records packed;
} arrival;

typedef struct {
  const fuzzy_group *self;
  uint32_t count, entries[LARGEST_WAVE];
  tw_buffer matches[LARGEST_WAVE];
  tw_arena scratch[TW_MOST_THREADS];
} wave;

static entry *entries_of(const fuzzy_group *self) { return (entry *)self->entries.bytes; }
static uint32_t entry_count(const fuzzy_group *self) { return (uint32_t)(self->entries.size / sizeof(entry)); }

static bool prepare(const fuzzy_group *self, tw_work *work, const tw_batch *batch, tw_match_rows *prepared) {
  return tw_match_rows_prepare(&self->options.policy, &self->options.policy.row_key, work, batch, prepared);
}

static tw_flow pack(tw_step *step, tw_call *call) {
  const fuzzy_group *self = step->state;
  arrival *rows = call->state = TW_NEW(call->work.arena, arrival);
  return tw_done_if(rows && prepare(self, &call->work, &call->input, &rows->prepared) &&
                    tw_records_pack(call->work.arena, &self->options.stored, &call->input, NULL, 0, &rows->packed));
}

static uint64_t merit_of(const fuzzy_group *self, const tw_batch *batch, const tw_vector *fuzzy, uint32_t row) {
  uint64_t merit = 0;
  if (self->options.survivor == TW_SURVIVOR_LONGEST)
    for (uint32_t c = 0; c < self->options.policy.fuzzy_count; c++)
      merit += tw_is_null(&fuzzy[c], row) ? 0 : tw_character_count(fuzzy[c].texts[row]);
  if (self->options.survivor == TW_SURVIVOR_MOST_COMPLETE)
    for (uint32_t c = 0; c < self->options.stored.count; c++) merit += !tw_is_null(&batch->columns[c], row);
  return merit;
}

static tw_flow add(tw_step *step, tw_call *call) {
  fuzzy_group *self = step->state;
  const arrival *rows = call->state;
  uint32_t *numbers = TW_TAKE_ARRAY(call->work.arena, uint32_t, call->work.capacity);
  tw_rows fresh;
  if (!numbers || !tw_matcher_add(&self->matcher, &call->work, &rows->prepared, numbers, &fresh, call->error))
    return TW_FAILED;
  TW_EACH_ROW (row, rows->prepared.rows) {
    entry seen = {.merit = merit_of(self, &call->input, rows->prepared.fuzzy, row), .row = self->row_count++};
    if (numbers[row] == entry_count(self) && !tw_buffer_append(&self->entries, &seen, sizeof seen)) return TW_FAILED;
    entry *known = &entries_of(self)[numbers[row]];
    if (seen.merit > known->merit) *known = seen;
    known->merit += self->options.survivor == TW_SURVIVOR_COMMONEST;
  }
  return tw_done_if(tw_spool_add(&self->spool, &rows->packed, call->error));
}

static bool search(void *context, uint32_t task, uint32_t worker, tw_error *error) {
  wave *ahead = context;
  const tw_matcher *matcher = &ahead->self->matcher;
  tw_probe probe;
  tw_arena_rewind(&ahead->scratch[worker], (tw_arena_mark){0});
  return (tw_probe_of_entry(matcher, &ahead->scratch[worker], ahead->entries[task], &probe) &&
          tw_matcher_search(matcher, &ahead->scratch[worker], probe, ahead->entries[task] + 1,
                            &ahead->matches[task])) ||
         tw_fail_memory(error);
}

/* Returns how many matches the wave had. */
static size_t apply(entry *entries, wave *ahead) {
  size_t total = 0;
  for (uint32_t i = 0; i < ahead->count; i++) {
    uint32_t pivot = ahead->entries[i];
    const tw_fuzzy_match *matches = (const tw_fuzzy_match *)ahead->matches[i].bytes;
    size_t count = ahead->matches[i].size / sizeof *matches;
    total += count;
    if (entries[pivot].score > 0) continue;
    entries[pivot].pivot = entries[pivot].survivor = pivot;
    entries[pivot].score = 1;
    for (size_t k = 0; k < count; k++) {
      entry *member = &entries[matches[k].entry];
      if (matches[k].score <= member->score) continue;
      member->score = matches[k].score;
      member->pivot = pivot;
    }
  }
  return total;
}

/* Waves stay small while they find many matches, since most of their searches are then wasted. */
static bool choose_pivots(fuzzy_group *self, wave *ahead, tw_error *error) {
  const tw_run *run = self->matcher.run;
  entry *entries = entries_of(self);
  for (uint32_t next = 0, size = run->threads; next < entry_count(self);) {
    for (ahead->count = 0; ahead->count < size && next < entry_count(self); next++)
      if (entries[next].score == 0) ahead->entries[ahead->count++] = next;
    bool searched = tw_run_tasks(run, ahead->count, search, ahead, error);
    size = apply(entries, ahead) > WAVE_MATCHES ? TW_MAX(size / 2, run->threads) : TW_MIN(size * 2, LARGEST_WAVE);
    for (uint32_t i = 0; i < ahead->count; i++) tw_buffer_free(&ahead->matches[i]);
    if (!searched) return false;
    if (tw_interrupt_pending()) return tw_fail(error, "interrupted; nothing is published");
  }
  return true;
}

static bool choose_survivors(fuzzy_group *self, tw_arena *scratch) {
  entry *entries = entries_of(self);
  for (uint32_t i = 0; i < entry_count(self); i++) {
    uint32_t *survivor = &entries[entries[i].pivot].survivor;
    const entry *best = &entries[*survivor];
    if (entries[i].merit > best->merit || (entries[i].merit == best->merit && entries[i].row < best->row))
      *survivor = i;
  }
  for (uint32_t i = 0; i < entry_count(self); i++) {
    uint32_t survivor = entries[entries[i].pivot].survivor;
    if (survivor == entries[i].pivot) continue;
    tw_probe probe;
    tw_arena_rewind(scratch, (tw_arena_mark){0});
    if (!tw_probe_of_entry(&self->matcher, scratch, survivor, &probe)) return false;
    entries[i].score = tw_matcher_score(&self->matcher, probe, i);
  }
  return true;
}

static bool input_ended(tw_step *step, tw_error *error) {
  fuzzy_group *self = step->state;
  wave *ahead = tw_alloc_zeroed(sizeof *ahead);
  if (!ahead) return tw_fail_memory(error);
  ahead->self = self;
  self->unread = self->spool.first;
  bool grouped = tw_matcher_index(&self->matcher, error) && choose_pivots(self, ahead, error) &&
                 (choose_survivors(self, &ahead->scratch[0]) || tw_fail_memory(error));
  for (uint32_t i = 0; i < step->run->threads; i++) tw_arena_free(&ahead->scratch[i]);
  tw_free(ahead);
  return grouped;
}

static tw_flow claim(tw_step *step, tw_call *call) {
  fuzzy_group *self = step->state;
  if (!self->unread) return TW_END;
  call->state = (void *)self->unread;
  self->unread = self->unread->next;
  return TW_DONE;
}

/* A row that can match nothing is a group of one, and keeps its own values. */
static bool fill_clean(const fuzzy_group *self, tw_work *work, const tw_batch *output, const uint32_t *numbers,
                       const tw_vector *own, uint32_t column, tw_vector *clean) {
  const entry *entries = entries_of(self);
  if (!tw_vector_own_nulls(work, clean, own)) return false;
  TW_EACH_ROW (row, output->rows) {
    if (numbers[row] == TW_NO_ENTRY) {
      if (!clean->nulls[row]) clean->texts[row] = own->texts[row];
      continue;
    }
    clean->texts[row] = tw_matcher_value(&self->matcher, entries[entries[numbers[row]].pivot].survivor, column);
    clean->nulls[row] = !clean->texts[row].bytes;
  }
  return true;
}

/* Leaves the batch, and each row's entry, for `number`. */
typedef struct {
  tw_batch batch;
  const uint32_t *numbers;
} departure;

static tw_flow unpack(tw_step *step, tw_call *call) {
  const fuzzy_group *self = step->state;
  const tw_schema *schema = &step->outputs[TW_MAIN].schema;
  tw_work *work = &call->work;
  uint32_t own = self->options.stored.count;
  tw_records packed;
  tw_match_rows prepared;
  if (!tw_spool_load(&self->spool, call->state, work->arena, &packed, call->error)) return TW_FAILED;
  const char **records = tw_records_list(work->arena, &packed);
  departure *rows = call->state = TW_NEW(work->arena, departure);
  if (!records || !rows || !tw_records_to_batch(work, &self->options.stored, records, packed.count, &rows->batch) ||
      !prepare(self, work, &rows->batch, &prepared) || !tw_batch_widen(work->arena, &rows->batch, own, schema->count))
    return TW_FAILED;
  const uint32_t *numbers = rows->numbers = tw_matcher_find_entries(&self->matcher, work, &prepared);
  if (!numbers) return TW_FAILED;
  tw_vector *added = rows->batch.columns + own;
  for (uint32_t c = own; c < schema->count; c++)
    if (!tw_vector_new(work, schema->columns[c].type, &added[c - own])) return TW_FAILED;
  TW_EACH_ROW (row, rows->batch.rows)
    added[1].doubles[row] = numbers[row] == TW_NO_ENTRY ? 1 : tw_match_rounded(entries_of(self)[numbers[row]].score);
  for (uint32_t c = 0; c < self->options.policy.fuzzy_count; c++)
    if (!fill_clean(self, work, &rows->batch, numbers, &prepared.fuzzy[c], c, &added[2 + c])) return TW_FAILED;
  return TW_DONE;
}

static tw_flow number(tw_step *step, tw_call *call) {
  fuzzy_group *self = step->state;
  const departure *rows = call->state;
  entry *entries = entries_of(self);
  int64_t *ids = rows->batch.columns[self->options.stored.count].integers;
  TW_EACH_ROW (row, rows->batch.rows) {
    int64_t alone = 0;
    int64_t *id = rows->numbers[row] == TW_NO_ENTRY ? &alone : &entries[entries[rows->numbers[row]].pivot].group_id;
    if (!*id) *id = ++self->group_count;
    ids[row] = *id;
  }
  call->outputs[TW_MAIN] = rows->batch;
  return TW_DONE;
}

static void release(void *state) {
  fuzzy_group *self = state;
  tw_matcher_free(&self->matcher);
  tw_buffer_free(&self->entries);
  tw_spool_free(&self->spool);
}

bool tw_fuzzy_group_init(tw_step *step, const tw_fuzzy_group_options *options, tw_error *error) {
  static const tw_phases phases = {.work = pack, .in_turn = add};
  static const tw_source source = {claim, {.work = unpack, .in_turn = number}};
  fuzzy_group *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  self->options = *options;
  tw_spool_start(&self->spool, step->run);
  step->accept = &phases;
  step->input_ended = input_ended;
  step->source = &source;
  return tw_matcher_start(&self->matcher, step->run, &options->policy) || tw_fail_memory(error);
}
