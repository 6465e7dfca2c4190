/* aggregate and pivot.
 *
 * Any thread STAGES a batch: it evaluates the arguments, and encodes and hashes the keys. In its turn the batch finds
 * its groups and updates their measures, so every group sees its rows in input order, and even a sum of doubles cannot
 * depend on the threads. A group has one CELL of measures, or in a pivot one for each label. The key's columns are not
 * in the group, whose size decides the speed: the row that begins a group goes to a spool, in the same order.
 *
 * COUNT(DISTINCT) keeps a second table, of PAIRS of a cell and a value, and counts the rows whose pair is new.
 *
 * When memory runs short, both tables stop growing. Their groups go on taking rows, while rows of other keys, and pairs
 * that are not known, are deferred (groups_overflow.h). Those come back by key, each group's rows before its pairs, and
 * pass through a LATE table that is emptied whenever its groups are complete. Late groups began after all the others,
 * so they are given last. */
#include "core/steps/aggregate.h"

#include "core/store/groups.h"
#include "core/store/groups_overflow.h"
#include "core/store/spool.h"

/* A staged row has the key's columns, the arguments, and then these. COUNTER is 1 + the measure of a pair, or 0. */
enum { CELL, COUNTER, ORDINAL, ADDED_TO_STAGED };
/* A result has the output's columns, and then these. TOO_LARGE is 1 + the first column that overflowed, or 0. */
enum { TOO_LARGE, RESULT_ORDINAL, ADDED_TO_RESULT };
enum { SLICE_BYTES = 1 << 20 }; /* the most state that is added between two looks at the budget */

static const tw_type NUMBER = {.kind = TW_BIGINT}, STRING = {.kind = TW_STRING};

typedef struct {
  tw_groups groups;
  tw_arena texts;
  tw_spool firsts;
  tw_schema first_schema;
  tw_groups_cursor next_group; /* the first that is not given yet */
  const tw_spool_block *given; /* and the block before its own */
} table;

typedef struct {
  tw_aggregate_options options;
  tw_key key; /* over staged columns */
  tw_schema staged, result;
  uint32_t added_at, cell_count, slice_rows;
  size_t cell_size;
  tw_groups labels, pairs;
  table early, late;
  tw_overflow overflow;
} aggregate;

typedef struct {
  tw_batch batch;
  tw_group_keys keys;
  tw_group_keys *pairs; /* by measure */
  char **cells;         /* by row: its group, and then its cell there */
} staging;

/* Groups that are ready to be given: some of a table's, or else a piece of the late results. */
typedef struct {
  const tw_spool_block *firsts;
  char **groups;
  tw_sorter_piece piece;
} portion;

static const tw_measure *measure_at(const aggregate *self, uint32_t m) { return &self->options.measures[m]; }
static bool is_distinct(const aggregate *self, uint32_t m) {
  return measure_at(self, m)->kind == TW_MEASURE_COUNT_DISTINCT;
}
static tw_vector *argument_of(const aggregate *self, const tw_batch *batch, uint32_t m) {
  return &batch->columns[self->key.count + m];
}
static tw_vector *added(const aggregate *self, const tw_batch *batch, uint32_t which) {
  return &batch->columns[self->added_at + which];
}
static tw_rows slice_of(const aggregate *self, tw_rows rows, uint32_t from) {
  return (tw_rows){rows.index + from, TW_MIN(self->slice_rows, rows.count - from)};
}

/* Staging */

static bool hash_labels(const aggregate *self, tw_work *work, const tw_vector *labels, tw_rows rows,
                        tw_group_keys *keys) {
  tw_key_part part = {.type = STRING, .as = STRING, .ignore_case = self->options.ignore_case};
  return tw_group_keys_hash(work, tw_key_encode(&(tw_key){&part, 1}, work, labels, rows), rows, keys);
}

static bool choose_cells(const aggregate *self, tw_call *call, staging *staged) {
  const tw_labels *labels = &self->options.labels;
  tw_work *work = &call->work;
  tw_rows rows = call->input.rows, unlisted;
  tw_vector texts, *cells = added(self, &staged->batch, CELL);
  tw_group_keys keys;
  if (!tw_convert(labels->to_text, work, &call->input.columns[labels->column], rows, &texts) ||
      !hash_labels(self, work, &texts, rows, &keys) || !tw_vector_new(work, NUMBER, cells) ||
      !tw_groups_find(&self->labels, work->arena, keys, rows, staged->cells, &unlisted))
    return false;
  TW_EACH_ROW (row, rows) cells->integers[row] = staged->cells[row] ? tw_load32(staged->cells[row]) : 0;
  work->column = call->step->inputs->columns[labels->column].name;
  TW_EACH_ROW (row, unlisted)
    if (!tw_work_fault(work, row, "not one of the labels", tw_is_null(&texts, row) ? (tw_text){0} : texts.texts[row]))
      return false;
  return true;
}

/* The key under which a row is deferred: its group's, then `counter`, and for a pair the cell and the value. */
static const tw_text *long_keys(const aggregate *self, tw_work *work, tw_batch *batch, uint32_t counter) {
  uint32_t count = self->key.count;
  tw_key_part *parts = TW_TAKE_ARRAY(work->arena, tw_key_part, count + 3);
  if (!parts || !tw_vector_constant(work, NUMBER, &(int64_t){counter}, added(self, batch, COUNTER))) return NULL;
  memcpy(parts, self->key.parts, sizeof *parts * count);
  parts[count++] = (tw_key_part){.column = self->added_at + COUNTER, .type = NUMBER, .as = NUMBER};
  if (counter) {
    tw_type type = measure_at(self, counter - 1)->takes;
    if (self->options.labels.count)
      parts[count++] = (tw_key_part){.column = self->added_at + CELL, .type = NUMBER, .as = NUMBER};
    parts[count++] = (tw_key_part){self->key.count + counter - 1, type, type, .ignore_case = self->options.ignore_case};
  }
  return tw_key_encode(&(tw_key){parts, count}, work, batch->columns, batch->rows);
}

static bool begin_staging(const aggregate *self, tw_work *work, tw_batch batch, staging *staged) {
  *staged = (staging){
      .batch = batch,
      .pairs = TW_NEW_ARRAY(work->arena, tw_group_keys, self->options.measure_count),
      .cells = TW_TAKE_ARRAY(work->arena, char *, work->capacity),
  };
  return staged->pairs && staged->cells;
}

static bool hash_keys(const aggregate *self, tw_work *work, staging *staged) {
  const tw_batch *batch = &staged->batch;
  return tw_group_keys_hash(work, tw_key_encode(&self->key, work, batch->columns, batch->rows), batch->rows,
                            &staged->keys);
}

static tw_flow stage(tw_step *step, tw_call *call) {
  const aggregate *self = step->state;
  tw_work *work = &call->work;
  staging *staged = call->state = TW_NEW(work->arena, staging);
  if (!staged || !begin_staging(self, work, call->input, staged)) return TW_FAILED;
  tw_batch *batch = &staged->batch;
  if (!tw_batch_widen(work->arena, batch, 0, self->staged.count)) return TW_FAILED;
  for (uint32_t i = 0; i < self->key.count; i++)
    batch->columns[i] = call->input.columns[self->options.key.parts[i].column];
  for (uint32_t m = 0; m < self->options.measure_count; m++) {
    const tw_expr *argument = measure_at(self, m)->argument;
    work->column = measure_at(self, m)->name;
    if (argument && !tw_expr_evaluate(argument, work, call->input.columns, batch->rows, argument_of(self, batch, m)))
      return TW_FAILED;
  }
  tw_call_forgive(call, batch->rows);
  if (self->options.labels.count && !choose_cells(self, call, staged)) return TW_FAILED;
  if (!tw_call_divert(call, TW_SIDE, &call->input, &batch->rows)) return TW_FAILED;
  for (uint32_t m = 0; m < self->options.measure_count; m++)
    if (is_distinct(self, m) &&
        !tw_group_keys_hash(work, long_keys(self, work, batch, m + 1), batch->rows, &staged->pairs[m]))
      return TW_FAILED;
  return tw_done_if(hash_keys(self, work, staged));
}

/* Updating */

static bool add_groups(table *into, tw_arena *arena, const staging *staged, tw_rows rows, tw_error *error) {
  tw_batch firsts = staged->batch;
  tw_records packed;
  if (!tw_groups_add(&into->groups, arena, staged->keys, rows, staged->cells, &firsts.rows)) return false;
  return !firsts.rows.count || (tw_records_pack(arena, &into->first_schema, &firsts, NULL, 0, &packed) &&
                                tw_spool_add(&into->firsts, &packed, error));
}

static void move_to_cells(const aggregate *self, const staging *staged, tw_rows rows) {
  if (!self->options.labels.count) return;
  const int64_t *cells = added(self, &staged->batch, CELL)->integers;
  TW_EACH_ROW (row, rows) staged->cells[row] += (size_t)cells[row] * self->cell_size;
}

/* Updates every measure but the distinct counts. */
static bool update(const aggregate *self, table *into, const staging *staged, tw_rows rows) {
  move_to_cells(self, staged, rows);
  for (uint32_t m = 0; m < self->options.measure_count; m++)
    if (!is_distinct(self, m) &&
        !tw_measure_take(measure_at(self, m), staged->cells, argument_of(self, &staged->batch, m), rows, &into->texts))
      return false;
  return true;
}

static bool count_pairs(const aggregate *self, const staging *staged, uint32_t m, tw_rows fresh) {
  return tw_measure_take(measure_at(self, m), staged->cells, &(tw_vector){0}, fresh, NULL);
}

static bool defer_pairs(aggregate *self, tw_call *call, uint32_t m, tw_rows unknown) {
  const staging *staged = call->state;
  tw_work *work = &call->work;
  tw_batch batch = staged->batch;
  batch.rows = unknown;
  if (!tw_batch_widen(work->arena, &batch, self->staged.count, self->staged.count) ||
      !tw_vector_constant(work, NUMBER, &(int64_t){m + 1}, added(self, &batch, COUNTER)))
    return false;
  for (uint32_t other = 0; other < self->options.measure_count; other++) /* a pair needs no arguments */
    if (!tw_vector_constant(work, measure_at(self, other)->takes, NULL, argument_of(self, &batch, other))) return false;
  return tw_overflow_defer(&self->overflow, work, &self->staged, batch, staged->pairs[m].bytes, call->error);
}

static bool take_pairs(aggregate *self, tw_call *call, uint32_t m, tw_rows rows) {
  const staging *staged = call->state;
  tw_arena *arena = call->work.arena;
  char **found = TW_TAKE_ARRAY(arena, char *, call->work.capacity);
  if (!found || !tw_rows_without_nulls(&call->work, argument_of(self, &staged->batch, m), &rows)) return false;
  if (self->overflow.has_begun)
    return tw_groups_find(&self->pairs, arena, staged->pairs[m], rows, found, &rows) &&
           defer_pairs(self, call, m, rows);
  return tw_groups_add(&self->pairs, arena, staged->pairs[m], rows, found, &rows) && count_pairs(self, staged, m, rows);
}

/* Narrows `rows` to those whose group is in the table, and defers the others. */
static bool defer_strangers(aggregate *self, tw_call *call, tw_rows *rows) {
  const staging *staged = call->state;
  tw_work *work = &call->work;
  tw_batch strangers = staged->batch;
  return tw_groups_find(&self->early.groups, work->arena, staged->keys, *rows, staged->cells, &strangers.rows) &&
         tw_rows_except(work->arena, strangers.rows, rows) &&
         tw_overflow_defer(&self->overflow, work, &self->staged, strangers, long_keys(self, work, &strangers, 0),
                           call->error);
}

static bool must_defer(aggregate *self, uint32_t rows) {
  const table *early = &self->early;
  size_t held = early->groups.size + early->texts.size + early->firsts.arena.size + self->pairs.size;
  size_t more = tw_groups_growth(&early->groups, rows) + (self->pairs.count ? tw_groups_growth(&self->pairs, rows) : 0);
  return tw_overflow_check(&self->overflow, held, more);
}

static bool take_slice(aggregate *self, tw_call *call, tw_rows rows) {
  tw_rows present = rows;
  bool ok = must_defer(self, rows.count) ? defer_strangers(self, call, &present)
                                         : add_groups(&self->early, call->work.arena, call->state, rows, call->error);
  ok = ok && update(self, &self->early, call->state, present);
  for (uint32_t m = 0; ok && m < self->options.measure_count; m++)
    ok = !is_distinct(self, m) || take_pairs(self, call, m, rows);
  return ok;
}

static tw_flow take(tw_step *step, tw_call *call) {
  aggregate *self = step->state;
  tw_rows rows = ((const staging *)call->state)->batch.rows;
  tw_arena_mark mark = tw_arena_here(call->work.arena);
  for (uint32_t from = 0; from < rows.count; from += self->slice_rows) {
    if (!take_slice(self, call, slice_of(self, rows, from))) return TW_FAILED;
    tw_arena_rewind(call->work.arena, mark);
  }
  return TW_DONE;
}

/* Giving */

static const tw_spool_block *next_block(const table *from) {
  return from->given ? from->given->next : from->firsts.first;
}

static bool claim_groups(table *from, tw_arena *arena, portion *claimed) {
  from->given = claimed->firsts = next_block(from);
  claimed->groups = TW_TAKE_ARRAY(arena, char *, claimed->firsts->records.count);
  if (claimed->groups)
    tw_groups_next(&from->groups, &from->next_group, claimed->firsts->records.count, claimed->groups);
  return claimed->groups;
}

static bool results_of(const aggregate *self, const table *from, tw_work *work, const portion *claimed, tw_batch *batch,
                       tw_error *error) {
  tw_records packed;
  if (!tw_spool_load(&from->firsts, claimed->firsts, work->arena, &packed, error)) return false;
  const char **records = tw_records_list(work->arena, &packed);
  if (!records || !tw_records_to_batch(work, &from->first_schema, records, packed.count, batch)) return false;
  tw_vector ordinals = *added(self, batch, ORDINAL);
  uint32_t column = self->key.count;
  if (!tw_batch_widen(work->arena, batch, column, self->result.count)) return false;
  tw_vector *extra = &batch->columns[self->result.count - ADDED_TO_RESULT];
  extra[RESULT_ORDINAL] = ordinals;
  if (!tw_vector_constant(work, NUMBER, &(int64_t){0}, &extra[TOO_LARGE])) return false;
  for (uint32_t cell = 0; cell < self->cell_count; cell++)
    for (uint32_t m = 0; m < self->options.measure_count; m++, column++)
      if (!tw_measure_give(measure_at(self, m), work, claimed->groups, cell * self->cell_size, &batch->columns[column],
                           extra[TOO_LARGE].integers, column + 1))
        return false;
  return true;
}

static tw_flow claim(tw_step *step, tw_call *call) {
  aggregate *self = step->state;
  portion *claimed = call->state = TW_NEW(call->work.arena, portion);
  if (!claimed) return TW_FAILED;
  if (!next_block(&self->early)) return tw_overflow_claim(&self->overflow, call, &claimed->piece);
  return tw_done_if(claim_groups(&self->early, call->work.arena, claimed));
}

static void stop_at_overflow(const aggregate *self, tw_call *call, tw_batch *batch) {
  const int64_t *too_large = batch->columns[self->result.count - ADDED_TO_RESULT + TOO_LARGE].integers;
  uint32_t row = 0;
  while (row < batch->rows.count && !too_large[row]) row++;
  if (row == batch->rows.count) return;
  const tw_column *column = &self->result.columns[too_large[row] - 1];
  tw_fail(call->error, "the sum for this row's group is too large for a %s%s", tw_name_of_type(column->type).text,
          column->type.kind == TW_DOUBLE ? ""
                                         : "\nConvert the values to a decimal with more whole digits, or a double.");
  tw_error_set_cell(call->error, column->name, (tw_text){0});
  call->error->position = batch->positions[row];
  call->fails_at = row + 1;
  batch->rows.count = row;
}

static tw_flow give(tw_step *step, tw_call *call) {
  const aggregate *self = step->state;
  const portion *claimed = call->state;
  tw_batch *batch = &call->outputs[TW_MAIN];
  bool ok = claimed->firsts ? results_of(self, &self->early, &call->work, claimed, batch, call->error)
                            : tw_overflow_give(&call->work, &self->result, claimed->piece, batch);
  if (ok) stop_at_overflow(self, call, batch);
  return tw_done_if(ok);
}

/* Settling what was deferred */

static void empty(table *full) {
  tw_groups_free(&full->groups);
  tw_arena_free(&full->texts);
  tw_spool_free(&full->firsts);
  full->next_group = (tw_groups_cursor){0};
  full->given = NULL;
}

static bool keep_late_groups(aggregate *self, tw_error *error) {
  tw_arena arena = {0};
  bool ok = true;
  while (ok && next_block(&self->late)) {
    tw_work work = {.arena = &arena};
    portion claimed;
    tw_batch batch;
    ok = claim_groups(&self->late, &arena, &claimed) && results_of(self, &self->late, &work, &claimed, &batch, error) &&
         tw_overflow_keep(&self->overflow, &work, &self->result, &batch, error);
  }
  tw_arena_free(&arena);
  empty(&self->late);
  tw_spool_start(&self->late.firsts, self->overflow.run);
  return ok;
}

static bool settle_rows(aggregate *self, tw_arena *arena, const staging *staged, const bool *repeats, tw_rows all,
                        tw_error *error) {
  const int64_t *counters = added(self, &staged->batch, COUNTER)->integers;
  uint32_t *index = TW_TAKE_ARRAY(arena, uint32_t, all.count), count = 0;
  if (!index) return false;
  TW_EACH_ROW (row, all)
    if (!counters[row]) index[count++] = row;
  tw_rows rows = {index, count}, pairs = all, late;
  if (!add_groups(&self->late, arena, staged, rows, error) || !update(self, &self->late, staged, rows) ||
      !tw_rows_except(arena, rows, &pairs) ||
      !tw_groups_find(&self->early.groups, arena, staged->keys, pairs, staged->cells, &late) ||
      !tw_groups_find(&self->late.groups, arena, staged->keys, late, staged->cells, &late))
    return false;
  move_to_cells(self, staged, pairs);
  TW_EACH_ROW (row, pairs)
    if (!repeats[row] && !count_pairs(self, staged, (uint32_t)counters[row] - 1, (tw_rows){&row, 1})) return false;
  return true;
}

/* Only a slice's first rows can belong to a late group that has begun. Any other row shows that all are complete. */
static bool settle(void *context, tw_work *work, tw_batch batch, const bool *repeats, tw_error *error) {
  aggregate *self = context;
  staging staged;
  if (!begin_staging(self, work, batch, &staged) || !hash_keys(self, work, &staged)) return false;
  for (uint32_t from = 0; from < batch.rows.count; from += self->slice_rows) {
    tw_rows going_on = slice_of(self, batch.rows, from), others;
    if (!tw_groups_find(&self->late.groups, work->arena, staged.keys, going_on, staged.cells, &others)) return false;
    going_on.count -= others.count;
    if (!settle_rows(self, work->arena, &staged, repeats, going_on, error)) return false;
    if (others.count &&
        !(keep_late_groups(self, error) && settle_rows(self, work->arena, &staged, repeats, others, error)))
      return false;
  }
  return true;
}

/* With no key there is one group, even of no rows. */
static bool add_empty_group(aggregate *self, tw_arena *arena, tw_error *error) {
  tw_work work = {.arena = arena};
  tw_batch batch;
  staging staged;
  if (!tw_batch_new(&work, self->staged.count, 1, &batch)) return false;
  batch.positions[0] = 0;
  return begin_staging(self, &work, batch, &staged) && hash_keys(self, &work, &staged) &&
         add_groups(&self->early, arena, &staged, batch.rows, error);
}

static bool input_ended(tw_step *step, tw_error *error) {
  aggregate *self = step->state;
  error->reason[0] = '\0';
  tw_groups_free(&self->pairs);
  bool ok = (self->key.count || self->early.groups.count || add_empty_group(self, &step->run->arena, error)) &&
            tw_overflow_replay(&self->overflow, &self->staged, settle, self, error) && keep_late_groups(self, error) &&
            tw_overflow_finish(&self->overflow, error);
  return ok || (!error->reason[0] && tw_fail_memory(error));
}

/* Starting */

static void release(void *state) {
  aggregate *self = state;
  tw_groups_free(&self->labels);
  tw_groups_free(&self->pairs);
  empty(&self->early);
  empty(&self->late);
  tw_overflow_free(&self->overflow);
}

static bool index_labels(aggregate *self, tw_arena *arena) {
  const tw_labels *labels = &self->options.labels;
  tw_work work = {.arena = arena, .capacity = labels->count};
  tw_rows rows = tw_all_rows(arena, labels->count), fresh;
  char **found = TW_TAKE_ARRAY(arena, char *, labels->count);
  tw_group_keys keys;
  self->labels.state_size = sizeof(uint32_t);
  if (!rows.index || !found || !hash_labels(self, &work, &(tw_vector){.texts = labels->list}, rows, &keys) ||
      !tw_groups_add(&self->labels, arena, keys, rows, found, &fresh))
    return false;
  TW_EACH_ROW (row, fresh) tw_store32(found[row], row);
  return true;
}

static bool lay_out(aggregate *self, tw_arena *arena, const tw_schema *output) {
  const tw_aggregate_options *options = &self->options;
  uint32_t key_count = options->key.count, width = self->added_at = key_count + options->measure_count;
  tw_key_part *parts = TW_NEW_ARRAY(arena, tw_key_part, key_count);
  tw_column *columns = TW_NEW_ARRAY(arena, tw_column, width);
  bool *wanted = TW_NEW_ARRAY(arena, bool, width);
  if (!parts || !columns || !wanted) return false;
  for (uint32_t i = 0; i < key_count; i++) {
    parts[i] = options->key.parts[i];
    parts[i].column = i;
    columns[i].type = parts[i].type;
    wanted[i] = true;
  }
  self->key = (tw_key){parts, key_count};
  for (uint32_t m = 0; m < options->measure_count; m++) {
    tw_measure *measure = &options->measures[m];
    measure->offset = self->cell_size;
    self->cell_size += tw_measure_state_size(measure);
    columns[key_count + m].type = measure->takes;
    wanted[key_count + m] = measure->argument && !is_distinct(self, m);
  }
  self->cell_count = TW_MAX(options->labels.count, 1);
  self->slice_rows = (uint32_t)(SLICE_BYTES / (self->cell_size * self->cell_count + 1) + 1);
  if (!tw_overflow_schema(arena, &(tw_schema){columns, wanted, width}, ADDED_TO_STAGED, &self->staged)) return false;
  ((bool *)self->staged.wanted)[width + CELL] = options->labels.count;
  return tw_overflow_schema(arena, output, ADDED_TO_RESULT, &self->result);
}

static bool start_table(aggregate *self, tw_run *run, table *started) {
  bool *wanted = TW_NEW_ARRAY(&run->arena, bool, self->staged.count);
  if (!wanted) return false;
  memcpy(wanted, self->result.wanted, self->key.count);
  wanted[self->added_at + ORDINAL] = started == &self->late;
  started->first_schema = (tw_schema){self->staged.columns, wanted, self->staged.count};
  started->groups.state_size = self->cell_size * self->cell_count;
  return true;
}

bool tw_aggregate_init(tw_step *step, const tw_aggregate_options *options, tw_error *error) {
  static const tw_phases phases = {.work = stage, .in_turn = take};
  static const tw_source source = {claim, {.work = give}};
  tw_run *run = step->run;
  aggregate *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  self->options = *options;
  self->overflow.run = run;
  tw_spool_start(&self->early.firsts, run);
  tw_spool_start(&self->late.firsts, run);
  step->accept = &phases;
  step->input_ended = input_ended;
  step->source = &source;
  step->wants_it_all = true;
  return (lay_out(self, &run->arena, &step->outputs[TW_MAIN].schema) && start_table(self, run, &self->early) &&
          start_table(self, run, &self->late) && index_labels(self, &run->arena)) ||
         tw_fail_memory(error);
}
