/* join: reads the whole right side into a table, then pairs the left rows with their partners as they stream by.
 *
 * A batch is paired in rounds of bounded size, so a hot key or wide partners cost no more memory than any others. Where
 * no row of a round has two partners, the input's vectors pass through untouched. A full join marks the keys that it
 * finds, and at the end reads the right side again for the rows whose keys have no mark. */
#include "core/steps/join.h"

#include <inttypes.h>

enum {
  ROUND_BLOCKS = 8,  /* a round adds about this many blocks' worth of bytes to its left rows */
  SPARE_PAIRS = 2048 /* and has room for this many more pairs than the batch has rows */
};

typedef struct {
  tw_join_options options;
  tw_table table;
  const tw_spool_block *unread;
} join;

/* Encodes the keys of `rows`, which are first narrowed to those with no NULL unless `keep_nulls`. */
static const tw_text *keys_of(const tw_key *key, bool keep_nulls, tw_call *call, tw_rows *rows) {
  if (!keep_nulls && !tw_key_without_nulls(key, &call->work, call->input.columns, rows)) return NULL;
  return tw_key_encode(key, &call->work, call->input.columns, *rows);
}

static tw_flow pack(tw_step *step, tw_call *call) {
  const tw_join_options *options = &((const join *)step->state)->options;
  tw_batch batch = call->input;
  bool keep_nulls = options->nulls_match || options->kind == TW_JOIN_FULL;
  const tw_text *keys = keys_of(&options->right_key, keep_nulls, call, &batch.rows);
  call->state = TW_NEW(call->work.arena, tw_table_addition);
  return tw_done_if(keys && call->state &&
                    tw_table_pack(call->work.arena, &options->stored, &batch, keys, call->state));
}

static tw_flow reserve(tw_step *step, tw_call *call) {
  return tw_done_if(tw_table_reserve(&((join *)step->state)->table, call->state, call->error));
}

static tw_flow fill(tw_step *step, tw_call *call) {
  tw_table_fill(&((join *)step->state)->table, call->state);
  return TW_DONE;
}

/* How far a left batch has come. */
typedef struct {
  tw_search search;
  uint32_t begun;   /* how many of its rows */
  bool interrupted; /* the last of those may have more partners */
} progress;

/* One round's result. */
typedef struct {
  uint32_t *rows;        /* the left row of each pair */
  const char **partners; /* and its partner, or NULL */
  uint32_t count, most;
  bool repeats_rows;
  uint32_t *misses, miss_count; /* the rows of an inner join that are in no pair */
} pairing;

static size_t size_of_row(const tw_step *step, const tw_batch *batch, uint32_t row) {
  const tw_schema *schema = &step->outputs[TW_MAIN].schema;
  size_t size = 0;
  for (uint32_t c = 0; c < step->inputs[TW_LEFT_SIDE].count; c++) {
    if (!schema->wanted[c]) continue;
    size += tw_width(schema->columns[c].type);
    if (tw_is_text(schema->columns[c].type) && !tw_is_null(&batch->columns[c], row))
      size += batch->columns[c].texts[row].size;
  }
  return size;
}

static void fail_row(tw_call *call, const tw_batch *batch, uint32_t row, const char *column, tw_text value) {
  tw_error_set_cell(call->error, column, value);
  call->error->position = batch->positions[row];
  call->fails_at = 1 + tw_root_of(batch, row);
}

static void fail_on_second_partner(const join *self, tw_call *call, uint32_t row, const char *first,
                                   const char *second) {
  tw_fail(call->error,
          "the right side has this key more than once, on lines %" PRIu64 " and %" PRIu64 "\n"
          "Set matches = \"first\" to take the first of them, or \"all\" for every pairing.",
          tw_line_of(tw_record_position(first)), tw_line_of(tw_record_position(second)));
  fail_row(call, &call->input, row, self->options.left_key_names,
           tw_key_as_text(&self->options.left_key, call->work.arena, call->input.columns, row));
}

/* Pairs a row with `partner` and those after it, while there is room. Returns what is left of the room. */
static int64_t pair_further(tw_call *call, uint32_t row, const char *partner, pairing *pairs, int64_t room) {
  progress *at = call->state;
  size_t row_size = partner ? size_of_row(call->step, &call->input, row) : 0;
  for (at->interrupted = false; partner; partner = tw_search_next(&at->search)) {
    pairs->repeats_rows = true;
    pairs->rows[pairs->count] = row;
    pairs->partners[pairs->count++] = partner;
    room -= (int64_t)(row_size + tw_record_size(partner));
    if ((at->interrupted = room <= 0 || pairs->count >= pairs->most)) break;
  }
  return room;
}

static bool pair_rows(const join *self, tw_call *call, pairing *pairs) {
  progress *at = call->state;
  tw_search *search = &at->search;
  tw_rows rows = call->input.rows;
  tw_join_kind kind = self->options.kind;
  *pairs = (pairing){.most = rows.count + SPARE_PAIRS};
  pairs->rows = TW_TAKE_ARRAY(call->work.arena, uint32_t, pairs->most + 1); /* a row's second pair may overshoot */
  pairs->partners = TW_TAKE_ARRAY(call->work.arena, const char *, pairs->most + 1);
  pairs->misses = TW_TAKE_ARRAY(call->work.arena, uint32_t, rows.count);
  if (!pairs->rows || !pairs->partners || !pairs->misses) return false;
  int64_t room = (int64_t)ROUND_BLOCKS * call->step->run->block_size;
  if (at->interrupted) room = pair_further(call, rows.index[at->begun - 1], tw_search_next(search), pairs, room);
  while (at->begun < rows.count && room > 0 && pairs->count < pairs->most) {
    uint32_t row = rows.index[at->begun++];
    const char *first = tw_search_first(search, row), *second = tw_search_next(search);
    if (second && self->options.one_partner) {
      fail_on_second_partner(self, call, row, first, second);
      break;
    }
    if (kind == TW_JOIN_FULL && first) tw_table_mark(&self->table, first);
    bool is_miss = !first && kind == TW_JOIN_INNER;
    pairs->rows[pairs->count] = pairs->misses[pairs->miss_count] = row;
    pairs->partners[pairs->count] = first;
    pairs->count += !is_miss;
    pairs->miss_count += is_miss;
    if (first) room -= (int64_t)tw_record_size(first);
    if (second) room = pair_further(call, row, second, pairs, room);
  }
  return !search->failed;
}

/* Says why rows are unmatched, where that will be shown. */
static bool give_misses(const join *self, tw_call *call, tw_rows missed) {
  const tw_join_options *options = &self->options;
  if (!missed.count) return true;
  call->outputs[TW_SIDE] = call->input;
  call->outputs[TW_SIDE].rows = missed;
  tw_fate fate = call->step->outputs[TW_SIDE].fate;
  if (fate != TW_FATAL && fate != TW_REJECTS) return true;
  if (fate == TW_FATAL) missed.count = 1;
  call->work.column = options->left_key_names;
  TW_EACH_ROW (row, missed) {
    tw_text key = tw_key_as_text(&options->left_key, call->work.arena, call->input.columns, row);
    if (!tw_work_fault(&call->work, row, options->miss_reason, key)) return false;
  }
  call->outputs[TW_SIDE].faults = call->work.faults;
  return true;
}

/* Fills a full join's shared keys from one side's columns. A value that the shared type cannot hold fails the run. */
static bool share_keys(const join *self, tw_call *call, tw_join_side side, const tw_vector *columns) {
  tw_batch *output = &call->outputs[TW_MAIN];
  for (uint32_t i = 0; i < self->options.shared_key_count; i++) {
    const tw_shared_key *key = &self->options.shared_keys[i];
    tw_vector from = columns[key->columns[side]], *to = &output->columns[key->columns[TW_LEFT_SIDE]];
    *to = from;
    call->work.column = call->step->outputs[TW_MAIN].schema.columns[key->columns[TW_LEFT_SIDE]].name;
    if (key->conversions[side] && !tw_convert(key->conversions[side], &call->work, &from, output->rows, to))
      return false;
  }
  if (!self->options.shared_key_count || !call->work.faults) return true;
  TW_EACH_ROW (row, output->rows) {
    const tw_fault *fault = &call->work.faults[row];
    if (!fault->reason) continue;
    tw_fail(call->error, "%s\nConvert the keys of both sides to one type before the join.", fault->reason);
    fail_row(call, output, row, fault->column, fault->value);
    break;
  }
  return true;
}

/* Completes the main output, which has the left side's columns, with those of the right. */
static bool add_right_columns(const join *self, tw_call *call, const tw_vector *right) {
  uint32_t own = call->step->inputs[TW_LEFT_SIDE].count, width = call->step->outputs[TW_MAIN].schema.count;
  tw_batch *output = &call->outputs[TW_MAIN];
  if (!tw_batch_widen(call->work.arena, output, own, width)) return false;
  for (uint32_t c = own; c < width; c++) output->columns[c] = right[self->options.sources[c - own]];
  return true;
}

static bool give_pairs(const join *self, tw_call *call, const pairing *pairs) {
  tw_work *work = &call->work;
  tw_batch *output = &call->outputs[TW_MAIN];
  if (pairs->repeats_rows) {
    tw_schema left = call->step->inputs[TW_LEFT_SIDE];
    left.wanted = call->step->outputs[TW_MAIN].schema.wanted;
    if (!tw_batch_gather(work, &left, &call->input, pairs->rows, pairs->count, output)) return false;
  } else {
    *output = call->input;
    output->rows = (tw_rows){pairs->rows, pairs->count};
  }
  const char **partners = TW_TAKE_ARRAY(work->arena, const char *, work->capacity);
  uint32_t *paired = TW_TAKE_ARRAY(work->arena, uint32_t, pairs->count), count = 0;
  tw_vector *right = TW_NEW_ARRAY(work->arena, tw_vector, self->options.stored.count);
  if (!partners || !paired || !right) return false;
  TW_EACH_ROW (row, output->rows) {
    partners[row] = pairs->partners[row_at];
    paired[count] = row;
    count += !!partners[row];
  }
  return tw_records_unpack(work, &self->options.stored, partners, (tw_rows){paired, count}, count < pairs->count, right,
                           NULL) &&
         add_right_columns(self, call, right) && share_keys(self, call, TW_LEFT_SIDE, output->columns);
}

static bool start_batch(const join *self, tw_call *call) {
  tw_rows keyed = call->input.rows;
  const tw_text *keys = keys_of(&self->options.left_key, self->options.nulls_match, call, &keyed);
  progress *at = call->state = TW_NEW(call->work.arena, progress);
  return keys && at && tw_search_start(&at->search, &self->table, &call->work, keys, keyed, call->error);
}

static tw_flow pair_batch(tw_step *step, tw_call *call) {
  const join *self = step->state;
  pairing pairs;
  if ((!call->state && !start_batch(self, call)) || !pair_rows(self, call, &pairs) ||
      !give_misses(self, call, (tw_rows){pairs.misses, pairs.miss_count}) || !give_pairs(self, call, &pairs))
    return TW_FAILED;
  const progress *at = call->state;
  if (pairs.miss_count && step->outputs[TW_SIDE].fate == TW_FATAL) return TW_DONE;
  return at->interrupted || at->begun < call->input.rows.count ? TW_MORE : TW_DONE;
}

static tw_flow claim_right_block(tw_step *step, tw_call *call) {
  join *self = step->state;
  if (!self->unread) return TW_END;
  call->state = (void *)self->unread;
  self->unread = self->unread->next;
  return TW_DONE;
}

/* Lists the records of a block whose keys no left row had. */
static bool find_unmarked(const join *self, tw_call *call, const char ***unmarked, uint32_t *count) {
  tw_work *work = &call->work;
  tw_records block;
  if (!tw_spool_load(&self->table.blocks, call->state, work->arena, &block, call->error)) return false;
  work->capacity = block.count;
  const char **records = *unmarked = TW_TAKE_ARRAY(work->arena, const char *, block.count);
  tw_text *keys = TW_TAKE_ARRAY(work->arena, tw_text, block.count);
  tw_rows rows = tw_all_rows(work->arena, block.count);
  if (!records || !keys || !rows.index) return false;
  const char *record = block.bytes + TW_TABLE_GAP;
  for (uint32_t row = 0; row < block.count; row++, record = tw_table_record_after(record)) {
    records[row] = record;
    keys[row] = tw_record_key(record);
  }
  tw_search search;
  if (!tw_search_start(&search, &self->table, work, keys, rows, call->error)) return false;
  tw_arena_mark mark = tw_arena_here(work->arena);
  for (uint32_t row = *count = 0; row < block.count; row++) {
    const char *first = tw_search_first(&search, row);
    if (!first) return false;
    if (!tw_table_is_marked(&self->table, first)) records[(*count)++] = records[row];
    tw_arena_rewind(work->arena, mark);
  }
  return true;
}

static tw_flow give_right_only_rows(tw_step *step, tw_call *call) {
  const join *self = step->state;
  const tw_schema *schema = &step->outputs[TW_MAIN].schema;
  tw_batch *output = &call->outputs[TW_MAIN], right;
  const char **records;
  uint32_t count, own = step->inputs[TW_LEFT_SIDE].count;
  if (!find_unmarked(self, call, &records, &count) ||
      !tw_records_to_batch(&call->work, &self->options.stored, records, count, &right))
    return TW_FAILED;
  *output = right;
  if (!tw_batch_widen(call->work.arena, output, 0, own)) return TW_FAILED;
  for (uint32_t c = 0; c < own; c++)
    if (schema->wanted[c] && !tw_vector_constant(&call->work, schema->columns[c].type, NULL, &output->columns[c]))
      return TW_FAILED;
  return tw_done_if(add_right_columns(self, call, right.columns) &&
                    share_keys(self, call, TW_RIGHT_SIDE, right.columns));
}

static bool fail_on_repeat(const tw_step *step, tw_error *error) {
  const join *self = step->state;
  tw_repeat repeat = self->table.repeat;
  tw_fail(error,
          "the reference has this key already, on line %" PRIu64 "\n"
          "Set duplicates = \"first\" or \"last\" to choose among the rows of a key.",
          tw_line_of(tw_record_position(repeat.original)));
  tw_error_set_cell(error, self->options.right_key_names,
                    tw_key_decode_as_text(&self->options.right_key, &step->run->arena, tw_record_key(repeat.record)));
  error->position = tw_record_position(repeat.record);
  return false;
}

static bool input_ended(tw_step *step, tw_error *error) {
  static const tw_phases searching = {.work = pair_batch};
  join *self = step->state;
  if (step->current_input != TW_RIGHT_SIDE) return true;
  step->accept = &searching;
  step->rows_read = 0; /* the right side's rows are counted where they were read */
  self->unread = self->table.blocks.first;
  return tw_table_index(&self->table, error) && (!self->table.repeat.record || fail_on_repeat(step, error));
}

static void release(void *state) { tw_table_free(&((join *)state)->table); }

bool tw_join_init(tw_step *step, const tw_join_options *options, tw_error *error) {
  static const tw_phases building = {pack, reserve, fill, false};
  static const tw_source right_only = {claim_right_block, {.work = give_right_only_rows}};
  join *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  self->options = *options;
  tw_table_start(&self->table, step->run, options->repeats, options->kind == TW_JOIN_FULL);
  step->accept = &building;
  step->input_ended = input_ended;
  if (options->kind == TW_JOIN_FULL) step->source = &right_only;
  return true;
}
