#include "adapters/database/loader.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "adapters/database/refusals.h"
#include "core/base/interrupt.h"
#include "core/store/spool.h"

enum {
  FIRST_CHUNK = 1 << 16, /* bytes; chunks double, so a load that is full of bad rows shows it while they are small */
  LARGEST_CHUNK = 1 << 23,
  PATIENCE = 64, /* refusals by the database before the rest is staged */
};

typedef struct {
  uint64_t ordinal;
  const char *record;
} chunk_row;

typedef struct {
  uint64_t ordinal, arrival;
  const char *column, *reason;
} verdict;

typedef struct {
  const tw_load_plan *plan;
  const tw_db_driver *driver;
  atomic_bool is_staging;
  uint64_t rows, refused_by_database;

  tw_arena chunk; /* holds what `texts` and `members` point to */
  tw_buffer texts, members;
  size_t chunk_size, chunk_limit;

  tw_spool staged; /* the records of every row from `first_staged` on */
  uint64_t first_staged;
  tw_buffer verdicts;
  tw_arena reasons;

  tw_refusals refusals;
} loader;

/* A batch on its way from `work` to its turn. */
typedef struct {
  tw_vector *columns; /* with room for the ordinals */
  tw_rows good;
  tw_text *encoded;
  tw_records records;
} typed_batch;

static bool drop_faulty(tw_work *work, tw_rows *rows) {
  if (!work->faults) return true;
  uint32_t *good = TW_TAKE_ARRAY(work->arena, uint32_t, rows->count), count = 0;
  if (!good) return false;
  TW_EACH_ROW (row, *rows)
    if (!work->faults[row].reason) good[count++] = row;
  *rows = (tw_rows){good, count};
  return true;
}

static bool encode(const loader *self, const tw_db_table *table, tw_work *work, typed_batch *batch) {
  work->column = NULL;
  return !batch->good.count || self->driver->encode(table, work, batch->columns, batch->good, batch->encoded);
}

static tw_flow type_and_encode(tw_step *step, tw_call *call) {
  loader *self = step->state;
  const tw_typing *typing = &self->plan->typing;
  tw_work *work = &call->work;
  typed_batch *batch = call->state = TW_NEW(work->arena, typed_batch);
  if (!batch) return TW_FAILED;
  batch->columns = TW_NEW_ARRAY(work->arena, tw_vector, typing->count + 1);
  batch->encoded = TW_TAKE_ARRAY(work->arena, tw_text, work->capacity);
  batch->good = call->input.rows;
  if (!batch->columns || !batch->encoded) return TW_FAILED;
  for (uint32_t i = 0; i < typing->count; i++) {
    const tw_typed_column *typed = &typing->columns[i];
    const tw_vector *raw = &call->input.columns[typed->column];
    work->column = step->inputs[0].columns[typed->column].name;
    batch->columns[i] = *raw;
    if (typed->conversion && !tw_convert(typed->conversion, work, raw, batch->good, &batch->columns[i]))
      return TW_FAILED;
  }
  return tw_done_if(drop_faulty(work, &batch->good) &&
                    (self->is_staging || encode(self, &self->plan->direct, work, batch)) &&
                    tw_records_pack(work->arena, &self->refusals.schema, &call->input, NULL, 0, &batch->records));
}

static bool first_refusal_is_fatal(const tw_step *step) { return step->outputs[TW_SIDE].fate == TW_FATAL; }

static bool refuse(tw_step *step, chunk_row row, tw_fault fault, tw_error *error) {
  loader *self = step->state;
  if (!first_refusal_is_fatal(step)) return tw_refusals_add(&self->refusals, row.ordinal, row.record, fault, error);
  tw_fail(error, "%s", fault.reason);
  tw_error_set_cell(error, fault.column, fault.value);
  error->step = step->number;
  error->output = TW_SIDE;
  error->position = tw_record_position(row.record);
  return false;
}

static bool execute(tw_db *db, const char *sql, tw_error *error) {
  uint64_t changed;
  return !sql || db->driver->execute(db, &(tw_db_statement){.sql = sql}, &changed, error) == TW_DB_DONE;
}

/* Loads all of these rows or none, and leaves the savepoint set after those that are in. */
static tw_db_outcome attempt(loader *self, const tw_text *rows, size_t count, tw_error *reason, tw_error *error) {
  const tw_load_plan *plan = self->plan;
  tw_db_outcome outcome =
      self->driver->load(plan->db, self->is_staging ? &plan->staging : &plan->direct, rows, count, reason);
  if (outcome == TW_DB_DONE && execute(plan->db, plan->release_savepoint, error) &&
      execute(plan->db, plan->set_savepoint, error))
    return outcome;
  if (outcome == TW_DB_REFUSED && execute(plan->db, plan->undo_savepoint, error)) return outcome;
  if (outcome != TW_DB_DONE) tw_fail(error, "%s", reason->reason);
  return TW_DB_FAILED;
}

/* Halves a refused run until one row is left. After that row, runs begin as long as the gap before it, and double. */
static bool load_runs(tw_step *step, const tw_text *texts, const chunk_row *members, size_t count, tw_error *error) {
  loader *self = step->state;
  size_t done = 0, length = count, suspects_end = 0, gap = 0;
  tw_error reason = {0};
  while (done < count) {
    if (tw_interrupt_pending()) return tw_fail(error, "interrupted; nothing is published");
    length = done < suspects_end ? (suspects_end - done + 1) / 2 : TW_MIN(length, count - done);
    tw_db_outcome outcome = attempt(self, texts + done, length, &reason, error);
    if (outcome == TW_DB_FAILED) return false;
    if (outcome == TW_DB_DONE) {
      step->tallies[self->is_staging ? TW_TALLY_STAGED : TW_TALLY_LOADED] += length;
      done += length;
      gap += length;
      length *= 2;
    } else if (length > 1) {
      suspects_end = done + length;
    } else {
      if (!refuse(step, members[done], (tw_fault){.reason = reason.reason}, error)) return false;
      self->refused_by_database++;
      suspects_end = ++done;
      length = gap / 2 + 1;
      gap = 0;
    }
  }
  return true;
}

static bool load_chunk(tw_step *step, tw_error *error) {
  loader *self = step->state;
  size_t count = self->texts.size / sizeof(tw_text);
  if (!count) return true;
  if (!execute(self->plan->db, self->plan->set_savepoint, error) ||
      !load_runs(step, (const tw_text *)self->texts.bytes, (const chunk_row *)self->members.bytes, count, error) ||
      !execute(self->plan->db, self->plan->release_savepoint, error))
    return false;
  self->texts.size = self->members.size = 0;
  return true;
}

/* Only in its turn are a batch's ordinals known: they start at `first`. */
static bool stage(loader *self, tw_call *call, typed_batch *batch, uint64_t first) {
  tw_vector *ordinals = &batch->columns[self->plan->typing.count];
  if (!tw_vector_new(&call->work, (tw_type){.kind = TW_BIGINT}, ordinals)) return false;
  TW_EACH_ROW (row, call->input.rows) ordinals->integers[row] = (int64_t)(first + row_at);
  return encode(self, &self->plan->staging, &call->work, batch) &&
         tw_spool_add(&self->staged, &batch->records, call->error);
}

/* Moves rows from the start of `left`, whose records are at `*records`, to the chunk until it is full. */
static bool gather(tw_step *step, tw_call *call, tw_rows *left, const char **records) {
  loader *self = step->state;
  const typed_batch *batch = call->state;
  const tw_fault *faults = call->work.faults;
  tw_rows taken = {left->index, 0};
  size_t size = 0, records_size = 0;
  while (taken.count < left->count && self->chunk_size + size + records_size < self->chunk_limit) {
    uint32_t row = left->index[taken.count++];
    if (!faults || !faults[row].reason) size += batch->encoded[row].size;
    records_size += tw_record_size(*records + records_size);
  }
  char *next = tw_arena_take(&self->chunk, size);
  const char *record = tw_arena_copy(&self->chunk, *records, records_size);
  tw_text *text = (tw_text *)tw_buffer_reserve(&self->texts, taken.count * sizeof *text);
  chunk_row *member = (chunk_row *)tw_buffer_reserve(&self->members, taken.count * sizeof *member);
  if (!next || !record || !text || !member) return false;
  *left = (tw_rows){left->index + taken.count, left->count - taken.count};
  *records += records_size;
  self->chunk_size += size + records_size;
  TW_EACH_ROW (row, taken) {
    *member = (chunk_row){self->rows++, record};
    record += tw_record_size(record);
    if (faults && faults[row].reason) {
      /* The database may refuse an earlier row, and the first is the one to report. */
      if (first_refusal_is_fatal(step) && !load_chunk(step, call->error)) return false;
      if (!refuse(step, *member, faults[row], call->error)) return false;
      continue;
    }
    *text++ = (tw_text){next, batch->encoded[row].size};
    next = mempcpy(next, batch->encoded[row].bytes, batch->encoded[row].size);
    member++;
    self->texts.size += sizeof *text;
    self->members.size += sizeof *member;
  }
  return true;
}

/* Where a chunk ends, and so where staging starts, depends on the rows alone and not on their batches. The database
 * then gets the same statements, and gives the same reasons and identities, whatever the block size. */
static tw_flow take_turn(tw_step *step, tw_call *call) {
  loader *self = step->state;
  typed_batch *batch = call->state;
  const char *records = batch->records.bytes;
  uint64_t first = self->rows;
  bool is_staged = false;
  for (tw_rows left = call->input.rows; left.count;) {
    if (self->is_staging && !is_staged) {
      if (!self->staged.first) self->first_staged = first;
      if (!(is_staged = stage(self, call, batch, first))) return TW_FAILED;
    }
    if (!gather(step, call, &left, &records)) return TW_FAILED;
    if (self->chunk_size < self->chunk_limit) break;
    if (!load_chunk(step, call->error)) return TW_FAILED;
    tw_arena_rewind(&self->chunk, (tw_arena_mark){0});
    self->chunk_size = 0;
    self->chunk_limit = TW_MIN(self->chunk_limit * 2, (size_t)LARGEST_CHUNK);
    if (self->plan->staging.name && self->refused_by_database >= PATIENCE) self->is_staging = true;
  }
  return TW_DONE;
}

bool tw_loader_refuse(tw_step *step, uint64_t ordinal, const char *column, const char *reason) {
  loader *self = step->state;
  verdict new = {ordinal, self->verdicts.size, NULL, tw_arena_string(&self->reasons, reason)};
  if (column && !(new.column = tw_arena_string(&self->reasons, column))) return false;
  return new.reason &&tw_buffer_append(&self->verdicts, &new, sizeof new);
}

static int compare_verdicts(const void *a, const void *b) {
  const verdict *x = a, *y = b;
  if (x->ordinal != y->ordinal) return x->ordinal < y->ordinal ? -1 : 1;
  return (x->arrival > y->arrival) - (x->arrival < y->arrival);
}

/* Finds the record of each row that has a verdict. */
static bool carry_out_verdicts(tw_step *step, tw_error *error) {
  loader *self = step->state;
  size_t count = self->verdicts.size / sizeof(verdict);
  if (!count) return true;
  qsort(self->verdicts.bytes, count, sizeof(verdict), compare_verdicts);
  const verdict *next = (const verdict *)self->verdicts.bytes, *end = next + count;
  uint64_t ordinal = self->first_staged;
  for (const tw_spool_block *block = self->staged.first; block && next < end; block = block->next) {
    tw_records records;
    tw_arena_rewind(&self->chunk, (tw_arena_mark){0});
    if (!tw_spool_load(&self->staged, block, &self->chunk, &records, error)) return false;
    const char *record = records.bytes;
    for (uint32_t i = 0; i < records.count && next < end; i++, ordinal++, record += tw_record_size(record)) {
      if (next->ordinal != ordinal) continue;
      tw_fault fault = {.reason = next->reason, .column = next->column};
      if (!tw_refusals_add(&self->refusals, ordinal, record, fault, error)) return false;
      while (next < end && next->ordinal == ordinal) next++;
    }
  }
  return true;
}

bool tw_loader_conclude(tw_step *step, tw_error *error) {
  return carry_out_verdicts(step, error) && tw_sorter_finish(((loader *)step->state)->refusals.sorter, error);
}

uint64_t tw_loader_rows(const tw_step *step) { return ((const loader *)step->state)->rows; }

static tw_flow claim(tw_step *step, tw_call *call) {
  return tw_refusals_claim(&((loader *)step->state)->refusals, call);
}

static tw_flow give(tw_step *step, tw_call *call) { return tw_refusals_give(&((loader *)step->state)->refusals, call); }

static void release(void *state) {
  loader *self = state;
  tw_arena_free(&self->chunk);
  tw_arena_free(&self->reasons);
  tw_buffer_free(&self->texts);
  tw_buffer_free(&self->members);
  tw_buffer_free(&self->verdicts);
  tw_spool_free(&self->staged);
  tw_refusals_free(&self->refusals);
}

void tw_loader_aim(tw_step *step, const tw_load_plan *plan) {
  loader *self = step->state;
  self->plan = plan;
  self->driver = plan->is_statement ? &tw_row_by_row : plan->db->driver;
  self->is_staging = !plan->direct.name;
}

bool tw_loader_init(tw_step *step, tw_error *error) {
  static const tw_phases phases = {.work = type_and_encode, .in_turn = take_turn};
  static const tw_source source = {claim, {.work = give}};
  loader *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  tw_spool_start(&self->staged, step->run);
  self->chunk_limit = FIRST_CHUNK;
  step->accept = &phases;
  step->input_ended = load_chunk;
  step->source = &source;
  step->wants_it_all = true;
  return tw_refusals_start(&self->refusals, step) || tw_fail_memory(error);
}
