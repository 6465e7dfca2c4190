/* lookup: reads the whole reference into a hash table, then adds its columns to the rows as they stream by. A row has
 * at most one match, so the input's vectors pass through untouched, and added text points into the table. */
#include "core/steps/lookup.h"

#include <inttypes.h>

typedef struct {
  tw_lookup_options options;
  tw_table table;
} lookup;

typedef struct {
  tw_records packed;
  tw_table_block *block;
} addition;

/* Narrows `rows` to those whose key can match, and encodes those. */
static const tw_text *keys_of(const lookup *self, const tw_key *key, tw_call *call, tw_rows *rows) {
  if (!self->options.nulls_match && !tw_key_without_nulls(key, &call->work, call->input.columns, rows)) return NULL;
  return tw_key_encode(key, &call->work, call->input.columns, *rows);
}

static tw_flow pack(tw_step *step, tw_call *call) {
  const lookup *self = step->state;
  tw_batch batch = call->input;
  const tw_text *keys = keys_of(self, &self->options.reference_key, call, &batch.rows);
  addition *added = call->state = TW_NEW(call->work.arena, addition);
  return tw_done_if(keys && added &&
                    tw_table_pack(call->work.arena, &self->options.stored, &batch, keys, &added->packed));
}

static tw_flow reserve(tw_step *step, tw_call *call) {
  addition *added = call->state;
  added->block = tw_table_reserve(&((lookup *)step->state)->table, &added->packed);
  return tw_done_if(added->block);
}

static tw_flow fill(tw_step *step, tw_call *call) {
  (void)step;
  addition *added = call->state;
  tw_table_fill(added->block, &added->packed);
  return TW_DONE;
}

/* Says why rows are unmatched, where that will be shown. */
static bool explain_misses(const tw_step *step, tw_call *call, tw_rows missed) {
  const tw_lookup_options *options = &((const lookup *)step->state)->options;
  tw_fate fate = step->outputs[TW_SIDE].fate;
  if (fate != TW_FATAL && fate != TW_REJECTS) return true;
  if (fate == TW_FATAL) missed.count = TW_MIN(missed.count, 1);
  call->work.column = options->key_names;
  TW_EACH_ROW (row, missed) {
    tw_text key = tw_key_as_text(&options->key, call->work.arena, call->input.columns, row);
    if (!tw_work_fault(&call->work, row, options->miss_reason, key)) return false;
  }
  call->outputs[TW_SIDE].faults = call->work.faults;
  return true;
}

static tw_flow look_up(tw_step *step, tw_call *call) {
  const lookup *self = step->state;
  const tw_lookup_options *options = &self->options;
  tw_work *work = &call->work;
  tw_rows all = call->input.rows, keyed = all;
  const tw_text *keys = keys_of(self, &options->key, call, &keyed);
  const char **matches = keys ? tw_table_find(&self->table, work, keys, keyed) : NULL;
  uint32_t *hits = TW_TAKE_ARRAY(work->arena, uint32_t, all.count), hit_count = 0;
  uint32_t *misses = TW_TAKE_ARRAY(work->arena, uint32_t, all.count), miss_count = 0;
  tw_vector *found = TW_NEW_ARRAY(work->arena, tw_vector, options->stored.count);
  if (!matches || !hits || !misses || !found) return TW_FAILED;
  TW_EACH_ROW (row, all) {
    hits[hit_count] = misses[miss_count] = row;
    hit_count += !!matches[row];
    miss_count += !matches[row];
  }
  tw_rows matched = {hits, hit_count}, missed = {misses, miss_count};
  if (!tw_records_unpack(work, &options->stored, matches, matched, options->keeps_unmatched && miss_count, found, NULL))
    return TW_FAILED;

  uint32_t own = step->inputs[1].count, width = step->outputs[TW_MAIN].schema.count;
  tw_batch *output = &call->outputs[TW_MAIN];
  *output = call->input;
  if (!tw_batch_widen(work->arena, output, own, width)) return TW_FAILED;
  for (uint32_t c = own; c < width; c++) output->columns[c] = found[options->sources[c - own]];
  if (options->keeps_unmatched) return TW_DONE;
  output->rows = matched;
  call->outputs[TW_SIDE] = call->input;
  call->outputs[TW_SIDE].rows = missed;
  return tw_done_if(explain_misses(step, call, missed));
}

static bool fail_on_repeat(const tw_step *step, tw_error *error) {
  const lookup *self = step->state;
  tw_fail(error,
          "the reference has this key already, on line %" PRIu64 "\n"
          "Set duplicates = \"first\" or \"last\" to choose among the rows of a key.",
          tw_line_of(tw_record_position(self->table.original)));
  tw_text key = tw_record_key(self->table.repeat);
  tw_error_set_cell(error, self->options.reference_key_names,
                    tw_key_decode_as_text(&self->options.reference_key, &step->run->arena, key));
  error->position = tw_record_position(self->table.repeat);
  return false;
}

static bool input_ended(tw_step *step, tw_error *error) {
  static const tw_phases searching = {.work = look_up};
  lookup *self = step->state;
  if (step->current_input > 0) return true;
  step->accept = &searching;
  step->rows_read = 0; /* the reference's rows are counted where they were read */
  if (!tw_table_index(&self->table, step->run, self->options.repeats, error)) return false;
  return !self->table.repeat || fail_on_repeat(step, error);
}

static void release(void *state) { tw_table_free(&((lookup *)state)->table); }

bool tw_lookup_init(tw_step *step, const tw_lookup_options *options, tw_error *error) {
  static const tw_phases building = {pack, reserve, fill, false};
  lookup *self = tw_step_new_state(step, sizeof *self, release, error);
  if (!self) return false;
  self->options = *options;
  step->accept = &building;
  step->input_ended = input_ended;
  return true;
}
